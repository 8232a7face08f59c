/* SPDX-License-Identifier: GPL-2.0 */
/* Showing where a mistake is in what was typed. */
#ifndef SPOOR_COMMON_POINT_H
#define SPOOR_COMMON_POINT_H

#include "tools/common/message.h"

/* Adds to @error the part of @text about @place, with a mark under that. Returns -1. */
int point_at(struct spoor_error *error, const char *text, const char *place);

#endif
