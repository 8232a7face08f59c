/* SPDX-License-Identifier: GPL-2.0 */
/* What "spoor print" writes on standard output for an event, @gap nanoseconds after the last. */
#ifndef SPOOR_PRINT_LINE_H
#define SPOOR_PRINT_LINE_H

#include "tools/model/machine.h"

void line_put_heading(const struct event *event, bool color);
void line_put_step(int64_t step);
void line_put_text(const struct event *event, uint64_t gap, bool color);
void line_put_json(const struct event *event, uint64_t gap);

/* A whole call of a system call or a function, for --calls. */
struct call_line {
	const char *name;
	const char *arguments; /* as the functions below wrote them; NULL without the entry */
	const struct thread *thread;
	bool returned; /* the event is its exit; else that only gives the line its time and CPU */
	bool blocked;  /* it is still under way, and will have another line if it returns */
};

void line_put_arguments_text(const struct event *entry, bool color);
void line_put_arguments_json(const struct event *entry);
void line_put_call_text(const struct event *event, const struct call_line *call, uint64_t gap,
			bool color);
void line_put_call_json(const struct event *event, const struct call_line *call, uint64_t gap);

#endif
