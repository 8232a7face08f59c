// SPDX-License-Identifier: GPL-2.0
#include <stdio_ext.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/common/format.h"
#include "tools/print/line.h"
#include "tools/print/print.h"

/* Of @last, only the times and the machine may be used. */
static void print_event(const struct print_request *request, const struct event *event,
			const struct event *last)
{
	int64_t gap = last->machine && !last->undated ? event->date - last->date : 0, step = 0;

	if (event->machine == last->machine) {
		step = gap - (event->time - last->time);
		gap -= step;
	}
	if (request->json) {
		line_put_json(event, MAX(gap, 0));
		return;
	}
	if (step)
		line_put_step(step);
	if (step || !last->machine || event->undated != last->undated)
		line_put_heading(event, request->color);
	line_put_text(event, MAX(gap, 0), request->color);
}

static void print_events(const struct print_request *request, struct input *input)
{
	bool goes_back = input->stepped && input->nr_sources > 1;
	const struct event *event;
	struct event last = {};

	while (!ferror(stdout) && (event = input_next(input))) {
		int64_t position = input_position(input, event);

		if (event->type == EVENT_MISSING)
			position = MIN(MAX(position, request->window.from), request->window.to);
		if (event->undated && (request->window.from_text || request->window.to_text))
			die("'%s' has no clock, so --from and --to cannot select from it",
			    event->trace->part->path);
		if (position > request->window.to && !goes_back)
			break;
		if (position < request->window.from || position > request->window.to ||
		    !selection_takes(&request->selection, event))
			continue;
		print_event(request, event, &last);
		last = *event;
	}
}

static void flush_lines(void)
{
	fflush(stdout);
}

int print_traces(struct print_request *request, char *const paths[])
{
	static char buffer[64 << 10];
	static struct input input;
	struct stat output;
	int status;

	input_open(&input, paths, false);
	window_resolve(&request->window, "print", &input);
	input_skip_to(&input, request->window.from);
	rules_resolve(&request->selection.events, &input);
	/* On a terminal or in a pager, the lines are their own sign of progress. */
	input.show_progress &= !fstat(STDOUT_FILENO, &output) && S_ISREG(output.st_mode);
	if (!isatty(STDOUT_FILENO))
		setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));
	__fsetlocking(stdout, FSETLOCKING_BYCALLER);

	input.before_wait = flush_lines;
	print_events(request, &input);
	status = finish_reading();
	input_close(&input);
	return input.cut_short ? EXIT_FAILURE : status;
}
