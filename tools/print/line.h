/* SPDX-License-Identifier: GPL-2.0 */
/* What "spoor print" writes on standard output for an event, @gap nanoseconds after the last. */
#ifndef SPOOR_PRINT_LINE_H
#define SPOOR_PRINT_LINE_H

#include "tools/model/machine.h"

void line_put_heading(const struct event *event, bool color);
void line_put_step(int64_t step);
void line_put_text(const struct event *event, uint64_t gap, bool color);
void line_put_json(const struct event *event, uint64_t gap);

#endif
