/* SPDX-License-Identifier: GPL-2.0 */
/* "spoor report": one pass over a recording, which every analysis sees. */
#ifndef SPOOR_REPORT_REPORT_H
#define SPOOR_REPORT_REPORT_H

#include "tools/common/output_form.h"
#include "tools/model/thread_choice.h"
#include "tools/model/window.h"
#include "tools/report/document.h"

#define DEFAULT_TOP 10

struct report_request {
	enum output_form form;
	const char *output, *color; /* the values of -o and --color, or NULL */
	unsigned int sections;	    /* a bit for each analysis, or 0 for all */
	uint64_t top;
	uint64_t interval; /* in nanoseconds, or 0 for one report on the whole */
	struct thread_choice threads;
	struct window window;
};

/* Returns false if no section has that key, or if it cannot go by the request's intervals. */
bool report_add_section(struct report_request *request, const char *key);

/* Takes the value of --top. A bad one ends the program. */
void report_set_top(struct report_request *request, const char *command, const char *value);

/* @paths ends with NULL. Returns the exit status. */
int report_trace(struct report_request *request, char *const paths[]);

/**
 * report_read_interval() - read on in a live recording
 * @request: with an interval, and its sections
 * @input: which is closed, and no longer paused, after the last interval
 * @pause: how much of the recording to read at most, in nanoseconds
 * @document: is replaced when an interval ends
 *
 * Return: whether one has ended.
 */
bool report_read_interval(const struct report_request *request, struct input *input, int64_t pause,
			  struct document *document);

#endif
