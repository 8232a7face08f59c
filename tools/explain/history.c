// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "tools/common/format.h"
#include "tools/explain/history.h"
#include "tools/model/file_name.h"
#include "tools/model/interrupt.h"
#include "tools/model/requests.h"

#define FIRST_NORMAL_PRIORITY 100

const struct span *spans_first_after(const struct spans *spans, int64_t time)
{
	size_t low = 0, high = spans->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (spans->items[middle].to > time)
			high = middle;
		else
			low = middle + 1;
	}
	return low < spans->count ? &spans->items[low] : NULL;
}

static const char *keep_text(struct history *history, const char *text)
{
	return text ? table_intern(&history->texts, text, strlen(text)) : NULL;
}

static bool overlaps(const struct history *history, int64_t from, int64_t to)
{
	return from < to && from < history->to && to > history->from;
}

static void add_span(struct history *history, struct spans *spans, struct span span)
{
	if (!overlaps(history, span.from, span.to))
		return;
	if (++history->nr_spans > MAX_SPANS)
		die("more than %s things happened in those %s; choose a shorter time with -t, --from and --to",
		    COUNT(MAX_SPANS), DURATION(history->to - history->from));
	span.name = keep_text(history, span.name);
	*APPEND(spans->items, spans->count) = span;
}

struct lane *history_lane(struct history *history, int tid)
{
	struct lane *lane = table_get(&history->lanes, &tid, sizeof(tid), sizeof(*lane));

	if (!lane->name)
		*lane = (struct lane){ tid, .name = "", .in_scope = !history->machine->scoped };
	return lane;
}

void history_note_thread(struct history *history, const struct thread *thread)
{
	struct lane *lane = table_find(&history->lanes, &thread->tid, sizeof(thread->tid));

	if (!lane) {
		/* The path may still come to it, as the waker of another. */
		if (history->machine->scoped && thread->followed)
			history_lane(history, thread->tid)->in_scope = true;
		return;
	}
	lane->pid = thread->pid ?: lane->pid;
	lane->in_scope |= is_in_scope(history->machine, thread);
	if (!*lane->name)
		lane->name = keep_text(history, thread->name);
}

static struct lane *lane_of(struct history *history, const struct thread *thread)
{
	struct lane *lane = history_lane(history, thread->tid);

	if (strcmp(lane->name, thread->name))
		lane->name = keep_text(history, thread->name);
	history_note_thread(history, thread);
	return lane;
}

struct cpu_history *history_cpu(struct history *history, int cpu)
{
	while (history->nr_cpus <= MAX(cpu, 0))
		APPEND(history->cpus, history->nr_cpus)->level = 0;
	return &history->cpus[MAX(cpu, 0)];
}

static const struct call_node *keep_stack(struct history *history, const struct stack *stack)
{
	if (!stack || !stack->count)
		return NULL;
	return call_tree_add(&history->stacks, call_tree_root(&history->stacks, ""), stack, 1);
}

void history_add_period(struct history *history, const struct off_cpu *period)
{
	struct span span = { period->out, period->woken, period->thread->name, THREAD_BLOCKED };
	struct spans *states;
	struct pause *pause;

	if (!overlaps(history, period->out, period->in))
		return;
	pause = xcalloc(1, sizeof(*pause));
	*pause = (struct pause){
		.cause = period->cause,
		.open = period->open,
		.throttled = period->throttled,
		.cpu = period->cpu,
		.waker = period->waker,
		.call = period->call_name,
		.subject = keep_text(history, off_cpu_subject(period)),
		.stack = keep_stack(history, period->stack),
	};
	states = &lane_of(history, period->thread)->states;
	span.pause = pause;
	add_span(history, states, span);
	span.from = period->woken;
	span.to = period->in;
	span.state = THREAD_RUNNABLE;
	add_span(history, states, span);
}

void history_add_run(struct history *history, const struct run *run)
{
	const struct thread *thread = run->thread;
	struct span span = { run->from, run->to, thread ? thread->name : NULL, .cpu = run->cpu };

	if (!overlaps(history, run->from, run->to) || !has_all_switches(history->machine))
		return;
	span.holder = thread ? lane_of(history, thread) : NULL;
	add_span(history, &history_cpu(history, run->cpu)->holders, span);
	if (thread && thread->tid && is_in_scope(history->machine, thread))
		add_span(history, &span.holder->states, span);
}

void history_add_hole(struct history *history, const struct stream_coverage *stream, enum hole hole,
		      int64_t from, int64_t to)
{
	if (history->machine->switches & 1ULL << stream->channel)
		add_span(history, &history->holes,
			 (struct span){ from, MAX(to, from + 1), .hole = hole });
}

/* Of those before the stall, only the last matters. */
static void add_queue(struct history *history, const struct event *event, int tid, int cpu)
{
	int64_t time = MAX(event->time, history->from);
	struct spans *queues;

	if (tid <= 0 || cpu < 0 || cpu >= MAX_CPUS || time >= history->to)
		return;
	queues = &history_lane(history, tid)->queues;
	if (queues->count && queues->items[queues->count - 1].from == time)
		queues->items[queues->count - 1].cpu = cpu;
	else
		add_span(history, queues, (struct span){ time, time + 1, .cpu = cpu });
}

static void note_priority(struct history *history, const struct event *event,
			  const struct thread *thread, const struct field *priority)
{
	history_lane(history, thread->tid)->is_real_time =
		priority && field_number(event, priority) < FIRST_NORMAL_PRIORITY;
}

/* A thread may change its policy while it runs, so its switch after the stall counts too. */
static void on_switch(struct history *history, const struct event *event)
{
	struct cpu_history *cpu = history_cpu(history, event->cpu);

	cpu->interrupt.name = NULL;
	if (!event->target || cpu->is_past_end)
		return;
	note_priority(history, event, event->thread, event->kind->keyed[KEY(prev_prio)]);
	cpu->is_past_end = event->time > history->to;
	if (cpu->is_past_end)
		return;
	add_queue(history, event, event->thread->tid, event->cpu);
	note_priority(history, event, event->target, event->kind->keyed[KEY(next_prio)]);
}

static void on_interrupt(struct history *history, const struct event *event)
{
	struct cpu_history *cpu = history_cpu(history, event->cpu);
	int level = interrupt_level(event->kind);

	if (!event->kind->declared->unfiltered || (cpu->interrupt.name && level != cpu->level))
		return;
	if (!is_interrupt_exit(event->kind)) {
		cpu->interrupt = (struct span){ event->time, .name = interrupt_name(event) };
		cpu->level = level;
		return;
	}
	cpu->interrupt.to = event->time;
	if (cpu->interrupt.name &&
	    cpu->interrupt.from >=
		    whole_on_cpu_since(&event->machine->coverage, channel_of(event), event->cpu))
		add_span(history, &cpu->interrupts, cpu->interrupt);
	cpu->interrupt.name = NULL;
}

static void on_request(struct history *history, const struct event *event)
{
	struct request_key key = request_key_of(event);
	struct request *request = requests_find(&key);
	int64_t issued = request ? request->time : NEVER;
	struct slowest_request *slowest;

	if (request)
		requests_remove(&key, request);
	if (event->kind->role == ROLE_BLOCK_ISSUE) {
		requests_add(&key, &(struct request){ event->time });
	} else if (overlaps(history, issued, event->time) && !event->machine->scoped &&
		   issued >= whole_since(&event->machine->coverage, channel_of(event))) {
		slowest = table_get(&history->disks, &key.device, sizeof(key.device),
				    sizeof(*slowest));
		if (slowest->ns < (uint64_t)(event->time - issued))
			*slowest = (struct slowest_request){ event->time - issued, key.operation };
	}
}

static void on_call_exit(struct history *history, const struct event *event)
{
	const struct call *call = event->call;

	if (call && !call->unsure && !call->late && overlaps(history, call->time, event->time))
		add_span(history, &lane_of(history, event->thread)->calls,
			 (struct span){ call->time, event->time, call->name,
					.subject = keep_text(history, call_subject(call)) });
}

static void on_birth(struct history *history, const struct event *event)
{
	struct lane *child;

	if (!event->target || !has_tid(event) || !overlaps(history, event->time, event->time + 1))
		return;
	child = lane_of(history, event->target);
	child->born = event->time;
	child->parent = lane_of(history, event->thread);
}

static void on_cgroup(struct history *history, const struct event *event)
{
	struct text path = event_text(event, KEY(path));
	int pid = event_number(event, KEY(pid));
	const char **known = table_get(&history->cgroups, &pid, sizeof(pid), sizeof(*known));

	*known = table_intern(&history->texts, path.bytes, path.length);
}

void history_follow(struct history *history, const struct event *event)
{
	enum role role = event->kind->role;

	history->lacks_tids |= !event->kind->tid && !event->kind->any_task;
	if (role == ROLE_SWITCH)
		on_switch(history, event);
	else if (role == ROLE_WAKEUP && event->target && event->target->wait.cause == WAIT_WOKEN)
		add_queue(history, event, event->target->tid, event_number(event, KEY(target_cpu)));
	else if (role == ROLE_NONE && event->kind->keyed[KEY(dest_cpu)] &&
		 !strcmp(event->kind->name, "sched_migrate_task"))
		add_queue(history, event, event_number(event, KEY(pid)),
			  event_number(event, KEY(dest_cpu)));
	else if (is_interrupt(event->kind))
		on_interrupt(history, event);
	else if (role == ROLE_BLOCK_ISSUE || role == ROLE_BLOCK_COMPLETE)
		on_request(history, event);
	else if (role == ROLE_CALL_EXIT && has_tid(event))
		on_call_exit(history, event);
	else if (role == ROLE_FORK || role == ROLE_NEW_TASK)
		on_birth(history, event);
	else if (role == ROLE_STATE_CGROUP)
		on_cgroup(history, event);
	else if (role == ROLE_SAMPLE && has_tid(event) &&
		 overlaps(history, event->time, event->time + 1))
		add_span(history, &lane_of(history, event->thread)->samples,
			 (struct span){ event->time, event->time + 1,
					.stack = keep_stack(history, stack_of(event)) });
}

static int by_beginning(const void *left, const void *right)
{
	const struct span *a = left, *b = right;

	return DESCENDING(b->from, a->from) ?: DESCENDING(b->to, a->to);
}

/* A wait that the kernel timed may overlap its neighbours by a moment. */
static void put_in_order(struct spans *spans)
{
	if (spans->count)
		qsort(spans->items, spans->count, sizeof(*spans->items), by_beginning);
	for (size_t i = 1; i < spans->count; i++) {
		spans->items[i].from = MAX(spans->items[i].from, spans->items[i - 1].to);
		spans->items[i].to = MAX(spans->items[i].to, spans->items[i].from);
	}
}

void history_finish(struct history *history, int64_t trace_begin, int64_t trace_end)
{
	struct thread **threads = threads_list(&history->machine->threads);
	struct lane **lanes = table_values(&history->lanes, NULL);

	history->trace_begin = trace_begin;
	history->trace_end = trace_end;
	for (struct thread **each = threads; *each; each++)
		history_note_thread(history, *each);
	for (struct lane **each = lanes; *each; each++) {
		const char **cgroup = table_find(&history->cgroups, &(*each)->pid, sizeof(int));

		(*each)->cgroup = cgroup ? *cgroup : NULL;
		put_in_order(&(*each)->states);
	}
	free(lanes);
	free(threads);
}
