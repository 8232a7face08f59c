/* SPDX-License-Identifier: GPL-2.0 */
/* Who ran where and when, at the resolution of a screen, however long the trace is. */
#ifndef SPOOR_REPORT_TIMELINE_H
#define SPOOR_REPORT_TIMELINE_H

#include <stdint.h>
#include <stdio.h>

#include "tools/decode/event.h"

struct timeline *timeline_new(int64_t begin, int64_t end, int64_t begin_date);

/* Times lie between the beginning and the end. A tid of 0 is idle time, which only shows the CPU. */
void timeline_add_run(struct timeline *timeline, int cpu, int tid, int64_t from, int64_t to);
void timeline_add_loss(struct timeline *timeline, int cpu, int64_t from, int64_t to);
void timeline_add_mark(struct timeline *timeline, const struct event *event);

/* Gives a thread the next colour, while they last. */
void timeline_add_color(struct timeline *timeline, int tid, const char *name);

void timeline_put_html(FILE *out, const struct timeline *timeline);

#endif
