// SPDX-License-Identifier: GPL-2.0
#include <stdio_ext.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/common/format.h"
#include "tools/print/print.h"

/* What is kept of a call's entry until its exit, when the entry's trace may have been closed. */
struct held_entry {
	const char *name; /* NULL once its line is out */
	char *arguments;
	int cpu;
	bool selected; /* even if it never returns */
	unsigned char outcomes[];
};

struct printing {
	struct print_request *request;
	struct event now; /* only the times and the machine of the latest event in the window */
	unsigned char *outcomes;
};

static void put_unfinished(struct printing *printing, const struct thread *thread)
{
	struct held_entry *held = thread->call.held;

	if (!held || !held->name)
		return;
	printing->now.cpu = held->cpu;
	if (held->selected && printing->now.machine)
		printer_put_call(&printing->request->printer, &printing->now,
				 &(struct call_line){ held->name, held->arguments, thread });
	held->name = NULL;
}

static void release_entry(void *printing, struct thread *thread)
{
	put_unfinished(printing, thread);
	if (thread->call.held)
		free(thread->call.held->arguments);
	free(thread->call.held);
	thread->call.held = NULL;
}

static bool passes(const struct printing *printing, const struct event *event,
		   unsigned char *outcomes)
{
	const struct condition *condition = &printing->request->condition;

	return !condition->expr || condition_passes(condition, event, outcomes);
}

static void take_entry(struct printing *printing, const struct event *event, bool inside)
{
	struct print_request *request = printing->request;
	struct held_entry *held;

	release_entry(printing, event->thread);
	held = xcalloc(1, sizeof(*held) + request->condition.nr_tests);
	event->thread->call.held = held;
	held->cpu = event->cpu;
	held->selected = passes(printing, event, held->outcomes) &&
			 selection_takes(&request->selection, event);
	if (!request->calls) {
		if (held->selected && inside)
			printer_put_event(&request->printer, event);
		return;
	}
	held->name = event->kind->call;
	held->arguments = xstrdup(printer_arguments(&request->printer, event));
	if (event->kind->call_role == CALL_EXIT)
		put_unfinished(printing, event->thread);
}

static struct held_entry *entry_of(const struct event *event)
{
	return event->call && !event->call->unsure ? event->call->held : NULL;
}

static void take_record(struct printing *printing, const struct event *event, bool inside)
{
	struct print_request *request = printing->request;
	struct held_entry *held = entry_of(event);
	bool is_line = request->calls && event->kind->call;
	bool is_exit = event->kind->role == ROLE_CALL_EXIT;

	if (held)
		memcpy(printing->outcomes, held->outcomes, request->condition.nr_tests);
	else
		memset(printing->outcomes, OUTCOME_NONE, request->condition.nr_tests);
	if (is_line && !held && has_tid(event))
		put_unfinished(printing, event->thread);
	inside = inside && selection_takes(&request->selection, event) &&
		 passes(printing, event, printing->outcomes);
	if (inside && !is_line)
		printer_put_event(&request->printer, event);
	else if (inside && !event->first_return)
		printer_put_call(&request->printer, event,
				 &(struct call_line){
					 held ? held->name : event->kind->call,
					 is_exit ? (held ? held->arguments : NULL) :
						   printer_arguments(&request->printer, event),
					 event->thread, is_exit });
	if (held)
		held->name = NULL;
}

static void take_event(struct printing *printing, const struct event *event, bool inside)
{
	struct print_request *request = printing->request;

	if (event->type != EVENT_RECORD || (!request->calls && !request->condition.expr)) {
		if (inside && selection_takes(&request->selection, event))
			printer_put_event(&request->printer, event);
		return;
	}
	if (inside)
		printing->now = *event;
	if (event->echo && event->kind->call)
		return;
	if (event->kind->role == ROLE_CALL_ENTRY && has_tid(event))
		take_entry(printing, event, inside);
	else
		take_record(printing, event, inside);
}

static void release_entries(struct printing *printing, const struct machine *machine)
{
	struct thread **all = threads_list(&machine->threads);

	for (struct thread **each = all; *each; each++)
		release_entry(printing, *each);
	free(all);
}

static void print_events(struct print_request *request, struct input *input)
{
	struct printing printing = { request,
				     .outcomes = xcalloc(request->condition.nr_tests + 1, 1) };
	bool goes_back = input->stepped && input->nr_sources > 1;
	const struct event *event;

	for (size_t i = 0; i < input->nr_sources; i++)
		input->sources[i].machine.observer = (struct observer){ .thread_end = release_entry,
									.data = &printing };
	while (!ferror(stdout) && (event = input_next(input))) {
		int64_t position = input_position(input, event);

		if (event->type == EVENT_MISSING)
			position = MIN(MAX(position, request->window.from), request->window.to);
		if (event->undated && (request->window.from_text || request->window.to_text))
			die("'%s' has no clock, so --from and --to cannot select from it",
			    event->trace->part->path);
		if (position > request->window.to && !goes_back)
			break;
		take_event(&printing, event,
			   position >= request->window.from && position <= request->window.to);
	}
	for (size_t i = 0; i < input->nr_sources; i++)
		release_entries(&printing, &input->sources[i].machine);
	free(printing.outcomes);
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
	condition_check(&request->condition, &input);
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
