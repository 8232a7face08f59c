/* SPDX-License-Identifier: GPL-2.0 */
/* What is particular to the events of a probed function. */
#ifndef SPOOR_DECODE_FUNCTION_KIND_H
#define SPOOR_DECODE_FUNCTION_KIND_H

#include "tools/decode/event.h"

/* @part is the value of the word "function". */
void function_kind_begin(struct kind *kind, const char *part);
/* Once all else is known of the kind. */
void function_kind_finish(struct kind *kind);

#endif
