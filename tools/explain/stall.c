// SPDX-License-Identifier: GPL-2.0
/*
 * A stall is a call with no idle waiting in it, or else one wait that is not idle. Some of those are
 * long by their nature, as a shell's wait for its child is, and are taken only if nothing else is.
 */
#include <stdlib.h>

#include "tools/common/message.h"
#include "tools/decode/trace.h"
#include "tools/explain/stall.h"
#include "tools/model/function_call.h"
#include "tools/waits/off_cpu.h"

#define NOTABLE_NS 10000000

enum rank {
	RANK_STALL,
	RANK_EXPECTED,
	RANK_BUSY, /* from one idle wait to the next */
	NR_RANKS,
	RANK_IDLE = NR_RANKS
};

struct trigger {
	uint64_t clock, distance; /* the second is from that to the nearest event that fits */
	char *event;
	struct stall stall;
	bool timed;  /* the kernel has measured its duration */
	bool chosen; /* its thread is among those that -t and -p select */
};

/* Of one thread */
struct progress {
	enum rank call_rank;
	bool call_waited;
	int64_t busy_since; /* or 0 */
};

struct search {
	const struct thread_choice *threads;
	int64_t from, to;
	const struct machine *machine;
	struct off_cpu_tracker tracker;
	struct table progress; /* by tid */
	struct stall best[NR_RANKS];
	struct stall first; /* has only a thread: the first that was chosen */

	const char *function;
	struct open_calls open_calls;
	struct stall slowest_function;

	const struct part *part;
	struct trigger *triggers, *trigger; /* the second is that of @part, or NULL */
	size_t nr_triggers;
};

static struct progress *progress_of(struct search *search, const struct thread *thread)
{
	return table_get(&search->progress, &thread->tid, sizeof(thread->tid),
			 sizeof(struct progress));
}

static void set_stall(struct stall *stall, const struct thread *thread, int64_t from, int64_t to)
{
	free(stall->subject);
	*stall = (struct stall){ .from = from, .to = to, .tid = thread->tid, .pid = thread->pid };
	memcpy(stall->name, thread->name, sizeof(stall->name));
}

static void set_call(struct stall *stall, const struct event *event)
{
	struct off_cpu call = { .call_name = event->kind->call, .call = event->call };
	const char *subject;

	if (event->call && !event->call->unsure)
		call.arguments = *off_cpu_arguments(event->thread);
	subject = off_cpu_subject(&call);
	stall->call = call.call_name;
	stall->subject = subject ? xstrdup(subject) : NULL;
	stall->command = call.arguments.command;
}

/* It takes over @arguments. */
static void set_function(struct stall *stall, const struct event *event, char *arguments)
{
	set_stall(stall, event->thread, function_began(event), function_ended(event));
	stall->call = event->kind->function;
	stall->subject = arguments;
	stall->is_function = true;
}

static uint64_t time_within(const struct search *search, int64_t from, int64_t to)
{
	from = MAX(from, search->from);
	to = MIN(to, search->to);
	return from < to ? to - from : 0;
}

/* Return: the stall, if it is the longest of its rank so far. */
static struct stall *offer(struct search *search, enum rank rank, const struct thread *thread,
			   int64_t from, int64_t to)
{
	struct stall *best;

	if (rank == RANK_IDLE || !choice_takes(search->threads, thread))
		return NULL;
	if (!search->threads->narrowed && is_recorder(search->machine, thread))
		return NULL;
	if (!search->threads->narrowed && is_kernel_thread(thread))
		rank = MAX(rank, RANK_EXPECTED);
	best = &search->best[rank];
	if (time_within(search, from, to) <= time_within(search, best->from, best->to))
		return NULL;
	set_stall(best, thread, from, to);
	best->is_busy = rank == RANK_BUSY;
	return best;
}

/* A reader that waits through all of a trace is seldom what anybody is looking for. */
static enum rank rank_of(const struct off_cpu *period)
{
	bool is_endless = (period->cut || period->open) && period->state != STATE_UNINTERRUPTIBLE &&
			  period->cause != CAUSE_LOCK;

	if (period->idle)
		return RANK_IDLE;
	return period->state && (period->cause == CAUSE_CHILD || is_endless) ? RANK_EXPECTED :
									       RANK_STALL;
}

static void take_period(void *data, const struct off_cpu *period)
{
	struct search *search = data;
	struct progress *progress = progress_of(search, period->thread);
	enum rank rank = rank_of(period);

	offer(search, rank, period->thread, period->out, period->in);
	offer(search, RANK_STALL, period->thread, period->woken, period->in);
	progress->call_rank = MAX(progress->call_rank, rank);
	progress->call_waited = true;
	if (rank != RANK_IDLE)
		return;
	if (progress->busy_since && !period->cut)
		offer(search, RANK_BUSY, period->thread, progress->busy_since, period->out);
	progress->busy_since = period->woken;
}

static void end_call(struct search *search, const struct event *event)
{
	struct progress *progress = progress_of(search, event->thread);
	const struct machine *machine = event->machine;
	const struct call *call = event->call;
	struct stall *stall = NULL;

	/* Where switches may be missing, so may an idle wait. */
	if (call && !call->unsure && !call->late &&
	    (progress->call_waited ||
	     call->time >= whole_since(&machine->coverage, machine->switches)))
		stall = offer(search, progress->call_rank, event->thread, call->time, event->time);
	if (stall)
		set_call(stall, event);
}

static void reset_call(struct search *search, const struct event *event)
{
	struct progress *progress = progress_of(search, event->thread);

	/* An entry that a filter held back comes after the waits of its call. */
	if (event->kind->role == ROLE_CALL_ENTRY && event->kind->declared->filter)
		return;
	progress->call_rank = RANK_STALL;
	progress->call_waited = false;
}

static void learn_trigger(struct search *search, const struct event *event)
{
	const struct schema *schema = &event->trace->schema;
	uint64_t clock = schema_number(schema, "trigger_time");
	int64_t end = clock + event->machine->epoch_offset;

	search->part = event->trace->part;
	search->trigger = NULL;
	for (size_t i = 0; i < search->nr_triggers; i++)
		if (search->triggers[i].clock == clock)
			search->trigger = &search->triggers[i];
	if (!clock || search->trigger)
		return;
	search->trigger = APPEND(search->triggers, search->nr_triggers);
	*search->trigger = (struct trigger){
		.clock = clock,
		.distance = UINT64_MAX,
		.event = xstrdup(schema_text(schema, "trigger_event")),
		.stall.from = end - MIN((uint64_t)schema_number(schema, "trigger_duration"), clock),
		.stall.to = end,
		.stall.tid = schema_number(schema, "trigger_tid"),
		.timed = schema_has(schema, "trigger_duration"),
		.chosen = !search->threads->narrowed,
	};
}

/* The snapshot's notes say when the trigger fired. Its event knows the thread and the call. */
static void match_trigger(struct search *search, const struct event *event, const char *arguments)
{
	struct trigger *trigger = search->trigger;
	uint64_t distance = MAX(event->clock, trigger->clock) - MIN(event->clock, trigger->clock);
	uint64_t duration = stall_duration(&trigger->stall);
	int64_t end = event->time;

	if (event->thread->tid != trigger->stall.tid || distance >= trigger->distance ||
	    strcmp(event->kind->name, trigger->event))
		return;
	if (event->kind->role == ROLE_WAIT)
		end -= MIN((uint64_t)event_number(event, KEY(delay)), event->clock);
	if (event->call && !event->call->unsure && !event->call->late && !trigger->timed)
		duration = end - event->call->time;
	trigger->distance = distance;
	trigger->chosen = choice_takes(search->threads, event->thread);
	set_stall(&trigger->stall, event->thread, end - duration, end);
	if (event->kind->role == ROLE_CALL_EXIT)
		set_call(&trigger->stall, event);
	else if (event->kind->function_event == FUNCTION_RETURN && !left_by_tail_call(event))
		set_function(&trigger->stall, event, arguments ? xstrdup(arguments) : NULL);
}

static bool is_slowest_function(const struct search *search, const struct event *event)
{
	const struct stall *slowest = &search->slowest_function;

	return event->kind->function_event == FUNCTION_RETURN && !left_by_tail_call(event) &&
	       (!search->function || !strcmp(search->function, event->kind->function) ||
		!fnmatch(search->function, event->kind->function, 0)) &&
	       choice_takes(search->threads, event->thread) &&
	       time_within(search, function_began(event), function_ended(event)) >
		       time_within(search, slowest->from, slowest->to);
}

static void follow(struct search *search, const struct event *event)
{
	char *arguments;

	if (event->trace->part != search->part)
		learn_trigger(search, event);
	off_cpu_follow(&search->tracker, event);
	if (!has_tid(event) || is_state(event->kind))
		return;
	if (search->threads->narrowed && !search->first.tid &&
	    choice_takes(search->threads, event->thread))
		set_stall(&search->first, event->thread, 0, 0);
	arguments = open_calls_follow(&search->open_calls, event);
	if (search->trigger)
		match_trigger(search, event, arguments);
	if (is_slowest_function(search, event))
		set_function(&search->slowest_function, event, arguments);
	else
		free(arguments);
	if (event->kind->role == ROLE_CALL_EXIT)
		end_call(search, event);
	if (event->kind->call)
		reset_call(search, event);
}

static void end_thread(void *data, struct thread *thread)
{
	struct search *search = data;

	off_cpu_end_thread(&search->tracker, thread);
	table_remove(&search->progress, progress_of(search, thread));
}

static struct stall *longest_trigger(struct search *search)
{
	struct stall *longest = NULL;

	for (size_t i = 0; i < search->nr_triggers; i++) {
		struct stall *stall = &search->triggers[i].stall;

		if (search->triggers[i].chosen && stall->tid > 0 &&
		    time_within(search, stall->from, stall->to) &&
		    (!longest || stall_duration(stall) > stall_duration(longest)))
			longest = stall;
	}
	if (longest)
		longest->choice = STALL_TRIGGER;
	return longest;
}

static struct stall *worst_stall(struct search *search)
{
	struct stall *worst = &search->best[RANK_STALL], *busy = &search->best[RANK_BUSY];

	/* A server that computes between two polls makes no slow call, and yet its clients wait. */
	if (search->threads->narrowed && stall_duration(busy) > 2 * stall_duration(worst))
		worst = busy;
	if (stall_duration(worst) >= NOTABLE_NS)
		return worst;
	for (enum rank rank = 0; rank < NR_RANKS; rank++)
		if (stall_duration(&search->best[rank]) > stall_duration(worst))
			worst = &search->best[rank];
	return worst->tid ? worst : NULL;
}

/* Whoever has probed a function wants to know of its calls, unless they are all quick. */
static const struct stall *find(struct search *search)
{
	struct stall *call = &search->slowest_function, *worst = worst_stall(search);

	call->choice = STALL_FUNCTION;
	if (search->function && !call->tid)
		die("no whole call of '%s' is there to explain; 'spoor report --only functions' lists those that are",
		    search->function);
	if (search->function)
		return call;
	if (call->tid &&
	    (stall_duration(call) >= NOTABLE_NS || !worst || stall_duration(worst) < NOTABLE_NS))
		worst = call;
	return longest_trigger(search) ?: worst;
}

static void choose(struct stall *stall, struct search *search, bool has_window)
{
	const struct stall *found = find(search);
	bool narrowed = search->threads->narrowed;

	if (!found && !search->first.tid && search->tracker.has_threadless_waits &&
	    !has_all_switches(search->machine))
		die("the waits in this trace do not say which thread made them; record with -x tid");
	if (!found && !search->first.tid)
		die(narrowed ?
			    "no such thread runs in this trace; 'spoor report --only cpu --top all' lists those that do" :
			    "no thread stalled%s; name one with -t to see what it did",
		    has_window ? " in that time" : "");
	*stall = found ? *found : search->first;
	if (found && (search->function || !(narrowed && has_window)))
		return;
	stall->choice = STALL_GIVEN;
	stall->from = search->from;
	stall->to = search->to;
	stall->call = NULL;
	stall->is_function = false;
	stall->is_busy = false;
	if (stall->from >= stall->to)
		die("there is no time between --from and --to");
}

void stall_find(struct stall *stall, struct input *input, const struct thread_choice *threads,
		const struct window *window, const char *function)
{
	struct machine *machine = &input->sources->machine;
	static struct search search;
	const struct event *event;

	search.machine = machine;
	search.threads = threads;
	search.function = function;
	search.from = MAX(window->from, input->begin);
	search.to = MIN(window->to, input->end);
	search.tracker = (struct off_cpu_tracker){ take_period, &search };
	machine->observer = (struct observer){ .thread_end = end_thread, .data = &search };
	while ((event = input_next(input)))
		if (event->type == EVENT_RECORD && !event->echo)
			follow(&search, event);
	off_cpu_finish(&search.tracker, machine, input->end);
	open_calls_clear(&search.open_calls);
	choose(stall, &search, window->from_text || window->to_text);
}
