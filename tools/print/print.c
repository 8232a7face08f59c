// SPDX-License-Identifier: GPL-2.0
#include <stdio_ext.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/queue.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/common/format.h"
#include "tools/print/function_lines.h"
#include "tools/print/print.h"
#include "tools/print/wanted.h"

/* In a live recording, a call is shown as unfinished once it has lasted this long. */
#define BLOCKED_AFTER (NSEC_PER_SEC / 10)
#define CHECK_PERIOD  (NSEC_PER_SEC / 100)

/* What is kept of a call's entry until its exit, when the entry's trace may have been closed. */
struct held_entry {
	TAILQ_ENTRY(held_entry) link;
	const char *name; /* NULL once its line is out */
	char *arguments;
	int cpu, tid;
	bool selected; /* even if it never returns */
	bool timed;    /* it is in the list of those that may come to be shown as unfinished */
	size_t nr_outcomes;
	unsigned char outcomes[];
};

TAILQ_HEAD(held_entries, held_entry);

struct printing {
	struct print_request *request;
	struct event now; /* only the times and the machine of the latest event in the window */
	unsigned char *outcomes;
	size_t nr_outcomes;
	struct held_entries timed; /* the oldest first */
	struct function_lines functions;
};

static void stop_timing(struct printing *printing, struct held_entry *held)
{
	if (held->timed)
		TAILQ_REMOVE(&printing->timed, held, link);
	held->timed = false;
}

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
	if (!thread->call.held)
		return;
	stop_timing(printing, thread->call.held);
	free(thread->call.held->arguments);
	free(thread->call.held);
	thread->call.held = NULL;
}

static const struct condition *condition_of(const struct printing *printing,
					    const struct event *event)
{
	const struct print_request *request = printing->request;

	return request->live ? &wanted_of(event->kind)->condition : &request->condition;
}

static bool passes(const struct printing *printing, const struct event *event,
		   unsigned char *outcomes)
{
	const struct condition *condition = condition_of(printing, event);

	return !condition->expr || condition_passes(condition, event, outcomes);
}

static void take_entry(struct printing *printing, const struct event *event, bool inside)
{
	struct print_request *request = printing->request;
	struct held_entry *held;

	release_entry(printing, event->thread);
	held = xcalloc(1, sizeof(*held) + condition_of(printing, event)->nr_tests);
	event->thread->call.held = held;
	held->cpu = event->cpu;
	held->tid = event->thread->tid;
	held->nr_outcomes = condition_of(printing, event)->nr_tests;
	held->selected = passes(printing, event, held->outcomes) &&
			 selection_takes(&request->selection, event);
	if (!request->calls) {
		if (held->selected && inside)
			printer_put_event(&request->printer, event);
		return;
	}
	held->name = event->kind->call;
	held->arguments = xstrdup(printer_arguments(&request->printer, event));
	if (request->live && wanted_of(event->kind)->undecided)
		held->selected = false;
	held->timed = request->live && held->selected;
	if (held->timed)
		TAILQ_INSERT_TAIL(&printing->timed, held, link);
	if (event->kind->call_role == CALL_EXIT)
		put_unfinished(printing, event->thread);
}

static struct held_entry *entry_of(const struct event *event)
{
	return event->call && !event->call->unsure ? event->call->held : NULL;
}

/* An exit goes on from what its entry has made of the filter. */
static void begin_outcomes(struct printing *printing, const struct event *event,
			   const struct held_entry *held)
{
	size_t count = condition_of(printing, event)->nr_tests;

	if (!count)
		return;
	if (count > printing->nr_outcomes) {
		printing->outcomes = xreallocarray(printing->outcomes, count, 1);
		printing->nr_outcomes = count;
	}
	if (held && held->nr_outcomes == count)
		memcpy(printing->outcomes, held->outcomes, count);
	else
		memset(printing->outcomes, OUTCOME_NONE, count);
}

static void take_record(struct printing *printing, const struct event *event, bool inside)
{
	struct print_request *request = printing->request;
	struct held_entry *held = entry_of(event);
	bool is_line = request->calls && event->kind->call;
	bool is_exit = event->kind->role == ROLE_CALL_EXIT;

	begin_outcomes(printing, event, held);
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

	if (request->live && event->type == EVENT_RECORD &&
	    (wanted_of(event->kind)->none || is_own_event(event)))
		return;
	if (event->type != EVENT_RECORD ||
	    (!request->calls && !condition_of(printing, event)->expr)) {
		if (inside && selection_takes(&request->selection, event))
			printer_put_event(&request->printer, event);
		return;
	}
	if (inside)
		printing->now = *event;
	if (event->echo && (event->kind->call || event->kind->function))
		return;
	if (event->kind->function_event >= FUNCTION_ENTRY)
		function_lines_take(&printing->functions, event, inside);
	else if (event->kind->role == ROLE_CALL_ENTRY && has_tid(event))
		take_entry(printing, event, inside);
	else
		take_record(printing, event, inside);
}

/* After a loss, nothing shows that a call has not returned. */
static bool is_under_way(const struct machine *machine, const struct thread *thread)
{
	const struct call *call = &thread->call;

	return call->name && call->held->name && !strstr(call->name, "sigreturn") &&
	       call->time >= whole_since(&machine->coverage, call->channel);
}

static void put_blocked_calls(struct printing *printing, struct input *input)
{
	struct machine *machine = &input->sources->machine;
	struct held_entry *held;

	printing->now = (struct event){ .clock = input->pause_at - machine->epoch_offset,
					.time = input->pause_at,
					.date = input_date(input, input->pause_at),
					.machine = machine };
	function_lines_put_open(&printing->functions, &printing->now,
				input->pause_at - BLOCKED_AFTER, true);
	while ((held = TAILQ_FIRST(&printing->timed))) {
		const struct thread *thread = threads_find(&machine->threads, held->tid);

		if (thread && thread->call.held == held && is_under_way(machine, thread)) {
			if (input->pause_at - thread->call.time < (int64_t)BLOCKED_AFTER)
				break;
			printing->now.cpu = held->cpu;
			printer_put_call(&printing->request->printer, &printing->now,
					 &(struct call_line){ held->name, held->arguments, thread,
							      .blocked = true });
			held->selected = false;
		}
		stop_timing(printing, held);
	}
}

/* A live recording pauses often, so that time is seen to pass when nothing happens. */
static const struct event *next_event(struct printing *printing, struct input *input)
{
	const struct event *event;

	while (!(event = input_next(input)) && input->paused && !output_error() &&
	       !is_output_closed()) {
		input->pause_at = MAX(input->pause_at, input->begin);
		put_blocked_calls(printing, input);
		input->pause_at += CHECK_PERIOD;
	}
	return event;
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
	struct printing printing = { request, .timed = TAILQ_HEAD_INITIALIZER(printing.timed),
				     .functions.request = request };
	bool goes_back = input->stepped && input->nr_sources > 1;
	const struct event *event;

	for (size_t i = 0; i < input->nr_sources; i++)
		input->sources[i].machine.observer = (struct observer){ .thread_end = release_entry,
									.data = &printing };
	while (!output_error() && (event = next_event(&printing, input))) {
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
	function_lines_put_open(&printing.functions, &printing.now, NEVER, false);
	function_lines_clear(&printing.functions);
	free(printing.outcomes);
}

static void flush_lines(void)
{
	flush_output();
}

static int print_input(struct print_request *request, struct input *input)
{
	static char buffer[64 << 10];
	int status;

	if (request->live || !isatty(STDOUT_FILENO))
		setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));
	__fsetlocking(stdout, FSETLOCKING_BYCALLER);

	input->before_wait = flush_lines;
	print_events(request, input);
	status = finish_reading();
	input_close(input);
	return input->cut_short ? EXIT_FAILURE : status;
}

int print_traces(struct print_request *request, char *const paths[])
{
	static struct input input;
	struct stat output;

	input_open(&input, paths, false);
	window_resolve(&request->window, "print", &input);
	input_skip_to(&input, request->window.from);
	rules_resolve(&request->selection.events, &input);
	condition_check(&request->condition, &input);
	/* On a terminal or in a pager, the lines are their own sign of progress. */
	input.show_progress &= !fstat(STDOUT_FILENO, &output) && S_ISREG(output.st_mode);
	return print_input(request, &input);
}

int print_live(struct print_request *request, int fd)
{
	static struct input input;

	request->live = true;
	input_open_live(&input, fd);
	window_resolve(&request->window, "watch", &input);
	return print_input(request, &input);
}
