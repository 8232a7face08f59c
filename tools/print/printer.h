/* SPDX-License-Identifier: GPL-2.0 */
/* The lines of "spoor print" in their order: the gap before each, and the headings between them. */
#ifndef SPOOR_PRINT_PRINTER_H
#define SPOOR_PRINT_PRINTER_H

#include "tools/print/line.h"

struct printer {
	bool json, color;
	struct event last; /* of the line above; only its times and its machine may be used */
};

void printer_put_event(struct printer *printer, const struct event *event);
void printer_put_call(struct printer *printer, const struct event *event,
		      const struct call_line *call);

/* The arguments of a call, as its line will show them. They last until the next call. */
const char *printer_arguments(const struct printer *printer, const struct event *entry);

#endif
