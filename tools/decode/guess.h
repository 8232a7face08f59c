/* SPDX-License-Identifier: GPL-2.0 */
/* In a trace whose metadata gives no roles, fields can be told only by their names. */
#ifndef SPOOR_DECODE_GUESS_H
#define SPOOR_DECODE_GUESS_H

#include "tools/decode/event.h"

void guess_roles(struct kind *kind);

#endif
