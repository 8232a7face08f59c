/* SPDX-License-Identifier: GPL-2.0 */
/* What every thread and CPU did during a stall. Its texts last until the program ends. */
#ifndef SPOOR_EXPLAIN_HISTORY_H
#define SPOOR_EXPLAIN_HISTORY_H

#include "tools/stack/call_tree.h"
#include "tools/waits/off_cpu.h"

/* Of all kinds together, which is about a gigabyte. */
#define MAX_SPANS 8000000

/* What is kept of a struct off_cpu. */
struct pause {
	enum cause cause;
	bool open, throttled;
	int cpu;
	struct waker waker;
	const char *call, *subject;    /* each may be NULL */
	const struct call_node *stack; /* or NULL */
};

enum thread_state {
	THREAD_RUNNING,
	THREAD_RUNNABLE,
	THREAD_BLOCKED,
};

/* Which members count depends on the list that it is in. */
struct span {
	int64_t from, to;
	const char *name; /* of the thread, the call or the interrupt */
	enum thread_state state;
	int cpu;
	union {
		const struct pause *pause;     /* of a thread that does not run */
		const char *subject;	       /* of a call, or NULL */
		const struct call_node *stack; /* of a sample */
		struct lane *holder;	       /* of a CPU; NULL is a thread that is not followed */
		enum hole hole;
	};
};

/* In the order of time */
struct spans {
	struct span *items;
	size_t count;
};

/* Visits those that overlap the time from @begin to @end. */
#define for_each_span(each, spans, begin, end)                            \
	for (const struct span *(each) = spans_first_after(spans, begin); \
	     (each) && (each) < (spans)->items + (spans)->count && (each)->from < (end); (each)++)

const struct span *spans_first_after(const struct spans *spans, int64_t time);

/* One thread. The idle tasks share the one whose tid is 0. */
struct lane {
	int tid, pid;
	const char *name, *cgroup; /* the second may be NULL */
	bool in_scope, is_real_time;
	int64_t born; /* or 0 */
	struct lane *parent;
	struct spans states, calls, samples;
	struct spans queues; /* the moments at which it was put in a CPU's queue */
};

struct cpu_history {
	struct spans holders, interrupts;
	struct span interrupt; /* the outermost that is under way, if it has a name */
	int level;
	bool is_past_end; /* it has switched since the stall */
};

struct slowest_request {
	uint64_t ns;
	int operation;
};

/* Set the first three members, and zero the rest. */
struct history {
	const struct machine *machine;
	int64_t from, to;
	int64_t trace_begin, trace_end;

	struct table lanes; /* by tid */
	struct cpu_history *cpus;
	int nr_cpus;
	struct spans holes;   /* in no order */
	struct table disks;   /* struct slowest_request, by dev_t */
	struct table cgroups; /* char *, by pid */
	struct call_tree stacks;
	struct table texts;
	size_t nr_spans;
	bool lacks_tids; /* only the switches can tell which thread made some of the events */
};

/* Makes the lane if it is new. */
struct lane *history_lane(struct history *history, int tid);
struct cpu_history *history_cpu(struct history *history, int cpu);

void history_follow(struct history *history, const struct event *event);
void history_add_period(struct history *history, const struct off_cpu *period);
void history_add_run(struct history *history, const struct run *run);
void history_add_hole(struct history *history, const struct stream_coverage *stream, enum hole hole,
		      int64_t from, int64_t to);
/* Brings what is known of a thread up to date, before the model forgets it. */
void history_note_thread(struct history *history, const struct thread *thread);
void history_finish(struct history *history, int64_t trace_begin, int64_t trace_end);

#endif
