// SPDX-License-Identifier: GPL-2.0
#include "tools/print/line_buffer.h"
#include "tools/print/printer.h"

/* Returns the gap. */
static uint64_t begin_line(struct printer *printer, const struct event *event)
{
	const struct event *last = &printer->last;
	int64_t gap = last->machine && !last->undated ? event->date - last->date : 0, step = 0;

	if (event->machine == last->machine) {
		step = gap - (event->time - last->time);
		gap -= step;
	}
	if (!printer->json && step)
		line_put_step(step);
	if (!printer->json && (step || !last->machine || event->undated != last->undated))
		line_put_heading(event, printer->color);
	printer->last = *event;
	return MAX(gap, 0);
}

void printer_put_event(struct printer *printer, const struct event *event)
{
	if (printer->json)
		line_put_json(event, begin_line(printer, event));
	else
		line_put_text(event, begin_line(printer, event), printer->color);
}

void printer_put_call(struct printer *printer, const struct event *event,
		      const struct call_line *call)
{
	if (printer->json)
		line_put_call_json(event, call, begin_line(printer, event));
	else
		line_put_call_text(event, call, begin_line(printer, event), printer->color);
}

const char *printer_arguments(const struct printer *printer, const struct event *entry)
{
	static struct scratch arguments;

	line_buffer.diversion = scratch_begin(&arguments);
	if (printer->json)
		line_put_arguments_json(entry);
	else
		line_put_arguments_text(entry, printer->color);
	line_flush();
	line_buffer.diversion = NULL;
	return scratch_end(&arguments);
}
