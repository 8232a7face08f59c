// SPDX-License-Identifier: GPL-2.0
/*
 * While a thread is blocked, the path lies in the thread that woke it, from the beginning of that wait
 * to the wake-up. While it is runnable, the path lies in whichever threads had its CPU.
 */
#include <stdlib.h>

#include "tools/explain/path.h"

/* Waiters for one futex may hand it on through many threads, with no segment for each. */
#define MAX_RECURSION 2000

/* A stretch of time that is to be accounted for below a segment. */
struct slice {
	struct segment *parent;
	int64_t from, to;
	int recursion;
};

static void follow_thread(struct path *path, struct slice slice, struct lane *lane);

static struct slice clip(struct slice part, int64_t from, int64_t to)
{
	part.from = MAX(part.from, from);
	part.to = MAX(MIN(part.to, to), part.from);
	return part;
}

static struct slice below(struct slice slice, struct segment *segment)
{
	slice.parent = segment;
	slice.recursion++;
	return slice;
}

/* @span may be NULL. */
static struct segment *add_time(struct path *path, struct slice slice, struct segment_key key,
				const struct span *span)
{
	struct segment *parent = slice.parent, *segment;
	uint64_t ns = slice.to - slice.from;
	int cpu = span ? span->cpu : NO_CPU;

	key.parent = parent;
	segment = table_get(&path->segments, &key, sizeof(key), sizeof(*segment));
	if (!segment->count++) {
		segment->key = key;
		segment->depth = parent->depth + 1;
		segment->cpu = cpu;
		*APPEND(parent->children, parent->nr_children) = segment;
	}
	segment->ns += ns;
	segment->cpu = segment->cpu == cpu ? cpu : NO_CPU;
	if (ns > segment->longest) {
		segment->longest = ns;
		segment->name = span && span->name ? span->name : key.lane->name;
		segment->pause = span && span->state ? span->pause : NULL;
	}
	return segment;
}

static struct segment *add_end(struct path *path, struct slice slice, struct segment_key key,
			       const struct span *span)
{
	struct segment *segment;

	if (slice.from == slice.to)
		return NULL;
	segment = add_time(path, slice, key, span);
	*APPEND(path->stretches, path->nr_stretches) = (struct stretch){ slice.from, slice.to,
									 segment };
	return segment;
}

static enum limit find_limit(const struct history *history, struct slice slice, bool in_scope)
{
	static const enum limit limits[NR_HOLES] = {
		[HOLE_LOSS] = LIMIT_LOSS,
		[HOLE_UNCOVERED] = LIMIT_HISTORY,
		[HOLE_UNRECORDED] = LIMIT_CPUS,
	};
	enum limit limit = LIMIT_UNSEEN;

	if (history->lacks_tids && !has_all_switches(history->machine))
		return LIMIT_TID;
	if (!in_scope)
		return LIMIT_SCOPE;
	if (!has_all_switches(history->machine))
		return LIMIT_SWITCHES;
	if (slice.from < history->trace_begin)
		return LIMIT_HISTORY;
	/* A hole just after it also leaves a thread's state unsure. */
	for (size_t i = 0; i < history->holes.count; i++) {
		const struct span *hole = &history->holes.items[i];

		if (hole->from <= slice.to && hole->to >= slice.from)
			limit = MIN(limit, limits[hole->hole]);
	}
	return limit;
}

static void add_unknown(struct path *path, struct slice slice, struct lane *lane, bool in_scope)
{
	if (slice.from < slice.to)
		add_end(path, slice,
			(struct segment_key){ .lane = lane,
					      .kind = SEGMENT_UNKNOWN,
					      .limit = find_limit(path->history, slice, in_scope) },
			NULL);
}

static void add_work(struct path *path, struct slice slice, struct lane *lane,
		     const struct span *run)
{
	struct segment_key key = { .lane = lane, .kind = SEGMENT_RUNNING };
	struct segment *segment;

	/* Of several threads in a row that are not followed, only the last is seen. */
	key.limit = lane->in_scope ? LIMIT_NONE : LIMIT_SCOPE;
	segment = add_end(path, slice, key, run);
	if (!segment)
		return;
	for_each_span(call, &lane->calls, slice.from, slice.to) {
		struct slice within = clip(slice, call->from, call->to);
		uint64_t *ns = table_get(&segment->calls, call->name, strlen(call->name),
					 sizeof(*ns));

		*ns += within.to - within.from;
	}
}

static void add_samples(struct path *path, struct slice slice, struct lane *lane)
{
	struct segment_key key = { slice.parent, lane, .kind = SEGMENT_RUNNING };
	struct segment *segment = table_find(&path->segments, &key, sizeof(key));

	/* A sample is taken in an interrupt, so it lies just outside the thread's own time. */
	for_each_span(sample, &lane->samples, slice.from, slice.to)
		if (segment && sample->stack)
			*APPEND(segment->samples.items, segment->samples.count) = *sample;
}

static void add_run(struct path *path, struct slice slice, struct lane *lane,
		    const struct span *run)
{
	const struct spans *interrupts = &history_cpu(path->history, run->cpu)->interrupts;
	int64_t time = slice.from;

	for_each_span(interrupt, interrupts, slice.from, slice.to) {
		struct slice within = clip(slice, MAX(interrupt->from, time), interrupt->to);

		add_work(path, clip(slice, time, within.from), lane, run);
		add_end(path, within,
			(struct segment_key){ .lane = lane,
					      .kind = SEGMENT_INTERRUPTED,
					      .interrupt = interrupt->name },
			run);
		time = within.to;
	}
	add_work(path, clip(slice, time, slice.to), lane, run);
	add_samples(path, slice, lane);
}

static void follow_cpu(struct path *path, struct slice slice, struct lane *waiter, int cpu)
{
	const struct spans *holders = &history_cpu(path->history, cpu)->holders;
	struct segment_key idle = { .lane = waiter, .kind = SEGMENT_IDLE_CPU };
	int64_t time = slice.from;

	for_each_span(run, holders, slice.from, slice.to) {
		struct slice within = clip(slice, MAX(run->from, time), run->to);

		add_unknown(path, clip(slice, time, within.from), waiter, true);
		if (!run->holder || (path->history->machine->scoped && !run->holder->tid))
			add_unknown(path, within, waiter, false);
		else if (!run->holder->tid)
			add_end(path, within, idle, &(struct span){ .cpu = cpu });
		else
			add_run(path, within, run->holder, run);
		time = within.to;
	}
	add_unknown(path, clip(slice, time, slice.to), waiter, true);
}

/* The CPU in whose queue the thread was at @time, and until when. */
static int find_queue(const struct lane *lane, int64_t time, int64_t *until)
{
	const struct spans *queues = &lane->queues;
	const struct span *next = spans_first_after(queues, time + 1);
	size_t count = next ? (size_t)(next - queues->items) : queues->count;

	*until = next ? next->from : NEVER;
	return count ? queues->items[count - 1].cpu : NO_CPU;
}

static void add_runnable(struct path *path, struct slice slice, struct lane *lane,
			 const struct span *span)
{
	struct segment_key key = { .lane = lane, .kind = SEGMENT_RUNNABLE, .cause = CAUSE_CPU };
	struct span queued = *span;
	int64_t until;

	if (span->pause->throttled) {
		key.kind = SEGMENT_THROTTLED;
		key.cause = CAUSE_THROTTLED;
		add_end(path, slice, key, span);
		return;
	}
	for (; slice.from < slice.to; slice.from = until) {
		struct slice within;
		int cpu = find_queue(lane, slice.from, &until);

		within = clip(slice, slice.from, until);
		queued.cpu = cpu == NO_CPU && until >= span->to ? span->pause->cpu : cpu;
		within = below(within, add_time(path, within, key, &queued));
		/* It ran on another CPU than it was queued on, so it was moved unseen. */
		if (queued.cpu == NO_CPU || (until >= span->to && span->to <= path->history->to &&
					     !span->pause->open && queued.cpu != span->pause->cpu))
			add_unknown(path, within, lane, true);
		else
			follow_cpu(path, within, lane, queued.cpu);
	}
}

static enum limit limit_of_waker(const struct history *history, struct slice slice,
				 const struct span *span)
{
	const struct pause *pause = span->pause;
	const struct waker *waker = &pause->waker;

	switch (waker->kind) {
	case WAKER_UNSEEN:
		if (pause->open)
			return LIMIT_UNFINISHED;
		return machine_records(history->machine, "sched_waking") ?
			       find_limit(history, slice, true) :
			       LIMIT_WAKEUPS;
	case WAKER_THREAD:
		if (slice.parent->depth >= MAX_PATH_DEPTH || slice.recursion >= MAX_RECURSION)
			return LIMIT_DEPTH;
		return waker->doubt ? LIMIT_DOUBT : LIMIT_NONE;
	case WAKER_NETWORK:
		return LIMIT_MACHINE;
	case WAKER_INTERRUPT:
		if (waker->by_packet)
			return LIMIT_SENDER;
		if (waker->interrupt)
			return LIMIT_NONE;
		return history->machine->scoped ? LIMIT_SCOPE : LIMIT_INTERRUPT;
	default:
		return LIMIT_NONE;
	}
}

/* A thread that waits for the same futex as the one that it will wake is only ahead in its queue. */
static bool waits_for_same_futex(const struct segment_key *key, const struct segment_key *parent)
{
	return key->cause == CAUSE_LOCK && parent->cause == CAUSE_LOCK && key->subject &&
	       key->subject == parent->subject && key->lane->pid &&
	       key->lane->pid == parent->lane->pid && !key->limit;
}

static void add_blocked(struct path *path, struct slice slice, struct lane *lane,
			const struct span *span)
{
	const struct pause *pause = span->pause;
	const struct waker *waker = &pause->waker;
	struct segment_key key = {
		.lane = lane,
		.call = pause->call,
		.subject = pause->subject,
		.interrupt = waker->kind == WAKER_INTERRUPT ? waker->interrupt : NULL,
		.kind = SEGMENT_BLOCKED,
		.cause = pause->cause,
		.limit = limit_of_waker(path->history, slice, span),
		.waker = waker->kind,
		.waker_tid = waker->kind == WAKER_THREAD ? waker->tid : 0,
		.device = waker->kind == WAKER_DISK ? waker->device : 0,
	};
	struct lane *next;

	/* Whoever thaws a file system or continues a process may have had nothing to do with it before. */
	if (key.waker_tid <= 0 || key.limit == LIMIT_DEPTH || key.cause == CAUSE_FROZEN ||
	    key.cause == CAUSE_STOPPED) {
		add_end(path, slice, key, span);
		return;
	}
	next = history_lane(path->history, waker->tid);
	next->name = *next->name ? next->name : waker->name;
	*APPEND(path->handovers, path->nr_handovers) = (struct handover){ span->to, next, lane };
	follow_thread(path,
		      below(slice, waits_for_same_futex(&key, &slice.parent->key) ?
					   slice.parent :
					   add_time(path, slice, key, span)),
		      next);
}

static void add_gap(struct path *path, struct slice slice, struct lane *lane)
{
	struct slice before = clip(slice, slice.from, lane->born);

	if (before.from < before.to && slice.parent->depth < MAX_PATH_DEPTH) {
		struct segment_key key = { .lane = lane, .kind = SEGMENT_UNBORN };

		*APPEND(path->handovers,
			path->nr_handovers) = (struct handover){ lane->born, lane->parent, lane };
		follow_thread(path, below(before, add_time(path, before, key, NULL)), lane->parent);
		slice.from = before.to;
	}
	add_unknown(path, slice, lane, lane->in_scope);
}

static void follow_thread(struct path *path, struct slice slice, struct lane *lane)
{
	int64_t time = slice.from;

	for_each_span(span, &lane->states, slice.from, slice.to) {
		struct slice within = clip(slice, span->from, span->to);

		add_gap(path, clip(slice, time, within.from), lane);
		time = within.to;
		if (within.from == within.to)
			continue;
		if (span->state == THREAD_RUNNING)
			add_run(path, within, lane, span);
		else if (span->state == THREAD_RUNNABLE)
			add_runnable(path, within, lane, span);
		else
			add_blocked(path, within, lane, span);
	}
	add_gap(path, clip(slice, time, slice.to), lane);
}

static int by_time(const void *left, const void *right)
{
	const struct segment *a = *(void *const *)left, *b = *(void *const *)right;

	return DESCENDING(a->ns, b->ns);
}

static void sort_segments(struct segment *segment)
{
	if (segment->nr_children)
		qsort(segment->children, segment->nr_children, sizeof(void *), by_time);
	for (size_t i = 0; i < segment->nr_children; i++)
		sort_segments(segment->children[i]);
}

bool is_cause(const struct segment *segment)
{
	for (const struct segment *above = segment->key.parent; above; above = above->key.parent)
		if (above->key.limit == LIMIT_DOUBT)
			return false;
	return !segment->nr_children || segment->key.limit == LIMIT_DOUBT;
}

/* The segments that end in one thing, such as one disk, by whichever way they come to it. */
struct group {
	uint64_t ns;
	const struct segment *longest;
};

static void add_to_groups(struct path *path, struct table *groups, const struct segment *segment)
{
	struct segment_key key = segment->key;
	struct group *group;

	for (size_t i = 0; i < segment->nr_children; i++)
		add_to_groups(path, groups, segment->children[i]);
	if (!is_cause(segment))
		return;
	key.parent = NULL;
	key.call = NULL;
	key.subject = NULL;
	if (key.device || key.cause == CAUSE_FROZEN || key.kind == SEGMENT_UNKNOWN)
		key.lane = NULL;
	if (key.device)
		key.cause = CAUSE_DISK;
	group = table_get(groups, &key, sizeof(key), sizeof(*group));
	group->ns += segment->ns;
	if (!group->longest || segment->ns > group->longest->ns)
		group->longest = segment;
	if (group->ns > path->main_ns) {
		path->main_ns = group->ns;
		path->main = group->longest;
	}
}

bool leads_to_main(const struct path *path, const struct segment *segment)
{
	const struct segment *each = path->main;

	while (each && each != segment)
		each = each->key.parent;
	return each;
}

void path_trace(struct path *path, struct history *history, const struct stall *stall)
{
	struct lane *lane = history_lane(history, stall->tid);
	struct table groups = {};

	lane->name = *lane->name ? lane->name : stall->name;
	path->history = history;
	path->root.key.lane = lane;
	path->root.name = *stall->name ? stall->name : lane->name;
	path->root.ns = stall_duration(stall);
	follow_thread(path, (struct slice){ &path->root, stall->from, stall->to }, lane);
	sort_segments(&path->root);
	add_to_groups(path, &groups, &path->root);
	table_clear(&groups, NULL);
}
