// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "tools/explain/limits.h"

/* A CPU leaves its deepest sleep well within this. */
#define IDLE_EXIT_NS 2000000

#define LARGER_RINGS "--subbuf-size 2M"

static const struct limit_note limits[NR_LIMITS] = {
	[LIMIT_HISTORY] = { "history", "The trace does not reach back that far on every CPU.",
			    LARGER_RINGS },
	[LIMIT_LOSS] = { "loss", "Events were lost.", LARGER_RINGS },
	[LIMIT_CPUS] = { "cpus", "Some CPUs were not recorded, since -C left them out." },
	[LIMIT_TID] = { "tid", "The events do not say which thread made them.", "-x tid" },
	[LIMIT_SCOPE] = { "scope", "The path leaves the threads that were followed.", "-a" },
	[LIMIT_SWITCHES] = { "switches", "The trace does not have every switch between threads.",
			     "-e 'sched:*'" },
	[LIMIT_UNSEEN] = { "unseen", "No event shows what a thread was doing or waiting for.",
			   "-a -e 'sched:*'" },
	[LIMIT_DEPTH] = { "depth", "The chain of waits is too long to follow further." },
	[LIMIT_UNFINISHED] = { "unfinished", "A wait had not ended when the trace did." },
	[LIMIT_WAKEUPS] = { "wakeups", "The trace does not show who woke a thread.",
			    "-e sched_waking" },
	[LIMIT_DOUBT] = { "waker",
			  "A wake-up may have come from an interrupt, and not from the thread that was running.",
			  "-w 1ms" },
	[LIMIT_INTERRUPT] = { "interrupt", "The trace does not show which interrupt woke a thread.",
			      "-a -w 10ms -e 'irq:*,block:*'" },
	[LIMIT_MACHINE] = { "machine",
			    "The path leaves this machine. Only a trace of the peer can show more." },
	[LIMIT_SENDER] = { "sender", "The trace does not show who sent a packet.",
			   "-a -e 'irq:*'" },
	[LIMIT_IDLE_CPU] = { "idle_cpu",
			     "A thread was runnable beside an idle CPU, as under a cgroup's CPU limit.",
			     "-w 10ms" },
	[LIMIT_SAMPLES] = { "samples", "The trace has no samples to show which code ran.",
			    "-F 99" },
	[LIMIT_STACKS] = { "stacks", "The trace has no stacks to show where threads waited.",
			   "-w 10ms" },
};

static void add_up(uint64_t ns[NR_LIMITS], const struct segment *segment)
{
	enum segment_kind kind = segment->key.kind;

	for (size_t i = 0; i < segment->nr_children; i++)
		add_up(ns, segment->children[i]);
	if (!is_cause(segment))
		return;
	if (segment->key.limit)
		ns[segment->key.limit] += segment->ns;
	else if (kind == SEGMENT_IDLE_CPU && segment->longest > IDLE_EXIT_NS)
		ns[LIMIT_IDLE_CPU] += segment->ns;
	else if (kind == SEGMENT_RUNNING)
		ns[LIMIT_SAMPLES] += segment->ns;
	else if (kind == SEGMENT_BLOCKED)
		ns[LIMIT_STACKS] += segment->ns;
}

static int by_time(const void *left, const void *right)
{
	const struct limit_note *a = left, *b = right;

	return DESCENDING(a->ns, b->ns);
}

size_t limits_find(struct limit_note notes[NR_LIMITS], const struct path *path)
{
	const struct machine *machine = path->history->machine;
	uint64_t ns[NR_LIMITS] = {};
	size_t count = 0;

	add_up(ns, &path->root);
	if (machine_records(machine, "sample"))
		ns[LIMIT_SAMPLES] = 0;
	if (machine_records(machine, "wait")) {
		ns[LIMIT_STACKS] = 0;
		ns[LIMIT_IDLE_CPU] = 0;
	}
	for (enum limit limit = LIMIT_NONE + 1; limit < NR_LIMITS; limit++) {
		notes[count] = limits[limit];
		notes[count].ns = ns[limit];
		count += !!ns[limit];
	}
	qsort(notes, count, sizeof(*notes), by_time);
	return count;
}
