/* SPDX-License-Identifier: GPL-2.0 */
/* "spoor print": the selected events of any traces, a line for each. */
#ifndef SPOOR_PRINT_PRINT_H
#define SPOOR_PRINT_PRINT_H

#include "tools/model/window.h"
#include "tools/print/condition.h"
#include "tools/print/printer.h"
#include "tools/print/selection.h"

struct print_request {
	struct selection selection;
	struct window window;
	struct condition condition;
	struct printer printer;
	bool calls; /* an entry and its exit share a line */
	bool live;  /* only what the recorder was asked for; blocked calls are shown as such */
};

/* @paths ends with NULL. Returns the exit status. */
int print_traces(struct print_request *request, char *const paths[]);

/* The same for the frames of a live recording. */
int print_live(struct print_request *request, int fd);

#endif
