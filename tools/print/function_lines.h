/* SPDX-License-Identifier: GPL-2.0 */
/* The lines of probed functions, where an entry and its return have to be brought together. */
#ifndef SPOOR_PRINT_FUNCTION_LINES_H
#define SPOOR_PRINT_FUNCTION_LINES_H

#include "tools/model/function_call.h"
#include "tools/print/print.h"

/* Set the request, and zero the rest. */
struct function_lines {
	struct print_request *request;
	struct open_calls hidden; /* those that get a line only if they return */
	struct open_calls owed;	  /* those that get one in any case */
};

/* Takes an entry or a return, which is to be shown only if it is @inside the window. */
void function_lines_take(struct function_lines *lines, const struct event *event, bool inside);

/* Shows the calls that began before @time as not having returned, at the place of @now. */
void function_lines_put_open(struct function_lines *lines, struct event *now, int64_t time,
			     bool goes_on);

void function_lines_clear(struct function_lines *lines);

#endif
