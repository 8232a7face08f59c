/* SPDX-License-Identifier: GPL-2.0 */
/* "spoor explain": one pass over a recording finds the stall, and a second keeps what led to it. */
#ifndef SPOOR_EXPLAIN_EXPLAIN_H
#define SPOOR_EXPLAIN_EXPLAIN_H

#include "tools/common/output_form.h"
#include "tools/model/thread_choice.h"
#include "tools/model/window.h"

struct explain_request {
	enum output_form form;
	const char *output; /* or NULL */
	bool color;
	struct thread_choice threads;
	struct window window;
	const char *function; /* whose slowest call is wanted, or NULL */
};

/* @paths ends with NULL. Returns the exit status. */
int explain_trace(struct explain_request *request, char *const paths[]);

#endif
