/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_CATALOG_DYNAMIC_H
#define SPOOR_CATALOG_DYNAMIC_H

#include "tools/common/message.h"

/* Adds to @error what kind of event @name is, and what to record instead. */
void explain_dynamic_event(int tracefs, const char *name, struct spoor_error *error);

#endif
