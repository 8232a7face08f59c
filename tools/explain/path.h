/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The critical path of a stall, as a tree. A segment is all the time that one thread spent in one
 * way. If it was waiting, its children are what the threads that it waited for did meanwhile, and
 * they add up to it exactly.
 */
#ifndef SPOOR_EXPLAIN_PATH_H
#define SPOOR_EXPLAIN_PATH_H

#include "tools/explain/history.h"
#include "tools/explain/stall.h"

#define MAX_PATH_DEPTH 100

enum segment_kind {
	SEGMENT_RUNNING,
	SEGMENT_INTERRUPTED,
	SEGMENT_BLOCKED,
	SEGMENT_RUNNABLE,
	SEGMENT_THROTTLED,
	SEGMENT_UNBORN,
	SEGMENT_IDLE_CPU, /* only below SEGMENT_RUNNABLE */
	SEGMENT_UNKNOWN,
};

/* Why a trace shows no more. */
enum limit {
	LIMIT_NONE,
	LIMIT_HISTORY,
	LIMIT_LOSS,
	LIMIT_CPUS,
	LIMIT_TID,
	LIMIT_SCOPE,
	LIMIT_SWITCHES,
	LIMIT_UNSEEN,
	LIMIT_DEPTH,
	LIMIT_UNFINISHED,
	LIMIT_WAKEUPS,
	LIMIT_DOUBT,
	LIMIT_INTERRUPT,
	LIMIT_MACHINE,
	LIMIT_SENDER,
	LIMIT_IDLE_CPU,
	LIMIT_SAMPLES,
	LIMIT_STACKS,
	NR_LIMITS
};

/* Time that agrees in all of this goes to one segment. It has no padding. */
struct segment_key {
	struct segment *parent;
	struct lane *lane;
	const char *call, *subject, *interrupt; /* each may be NULL */
	enum segment_kind kind;
	enum cause cause;
	enum limit limit;
	enum waker_kind waker;
	int waker_tid;
	uint32_t device;
};

struct segment {
	struct segment_key key;
	const char *name; /* of its thread */
	uint64_t ns, count;
	int depth; /* is 0 in the root, which stands for the whole stall */
	int cpu;   /* that it ran on or waited for, or NO_CPU if there were several */
	struct segment **children; /* the longest first */
	size_t nr_children;

	const struct pause *pause; /* the longest, or NULL */
	uint64_t longest;
	struct spans samples;
	struct table calls; /* uint64_t, by name: the time that it ran in each */
};

/* A stretch of the path that belongs to a segment with no children. */
struct stretch {
	int64_t from, to;
	const struct segment *segment;
};

/* The path passes from one thread to another. */
struct handover {
	int64_t time;
	const struct lane *from, *to;
};

/* All zeroes is a valid start. */
struct path {
	struct history *history;
	struct segment root;
	struct table segments;
	struct stretch *stretches;
	size_t nr_stretches;
	struct handover *handovers;
	size_t nr_handovers;

	const struct segment *main; /* the longest of those that end in the main cause */
	uint64_t main_ns;	    /* of them all */
};

void path_trace(struct path *path, struct history *history, const struct stall *stall);

/* Whether a segment is a thread that had the CPU for which another was waiting. */
static inline bool is_holder(const struct segment *segment)
{
	return segment->key.parent && segment->key.parent->key.kind == SEGMENT_RUNNABLE;
}

/* Whether a segment is sure, and nothing below it is. These add up to the whole stall. */
bool is_cause(const struct segment *segment);

/* Whether @segment is the main cause, or leads to it. */
bool leads_to_main(const struct path *path, const struct segment *segment);

#endif
