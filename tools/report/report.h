/* SPDX-License-Identifier: GPL-2.0 */
/* "spoor report": one pass over a recording, which every analysis sees. */
#ifndef SPOOR_REPORT_REPORT_H
#define SPOOR_REPORT_REPORT_H

#include "tools/common/output_form.h"
#include "tools/model/thread_choice.h"
#include "tools/model/window.h"

struct report_request {
	enum output_form form;
	const char *output, *color; /* the values of -o and --color, or NULL */
	unsigned int sections;	    /* a bit for each analysis, or 0 for all */
	uint64_t top;
	struct thread_choice threads;
	struct window window;
};

/* Returns false if no section has that key. */
bool report_add_section(struct report_request *request, const char *key);

/* @paths ends with NULL. Returns the exit status. */
int report_trace(struct report_request *request, char *const paths[]);

#endif
