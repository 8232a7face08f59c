/* SPDX-License-Identifier: GPL-2.0 */
/* Each analysis sees the events of the window in turn, and then writes one section. */
#ifndef SPOOR_REPORT_ANALYSIS_H
#define SPOOR_REPORT_ANALYSIS_H

#include "tools/model/machine.h"
#include "tools/report/document.h"

/* Limits that keep memory from growing with the trace; docs/reading.md lists them. */
#define MAX_WORST	  100
#define MAX_ENDED_THREADS 2000
#define MAX_PATH_MEMORY	  (4 << 20)
#define MAX_REQUESTS	  65536
#define RECENT_RUNS	  1024

struct report {
	struct machine *machine;
	int64_t begin, end;
	int64_t last; /* the end, or the last event if none follows: stopping a recording takes time */
	struct timeline *timeline;
};

struct analysis {
	const char *key, *title;
	const char *events[3]; /* patterns, each of which something recorded must match */
	const char *needs;     /* the options that record them */
	const char *if_lossy;  /* what losses do to its figures */
	bool looks_back;       /* is also given the events before the window */
	void (*step)(struct report *report, const struct event *event);
	void (*finish)(struct report *report, struct section *section);
};

extern const struct analysis cpu_analysis, calls_analysis, files_analysis, wakeups_analysis,
	interrupts_analysis, block_analysis, events_analysis;

static inline bool has_role(const struct event *event, enum role role)
{
	return event->type == EVENT_RECORD && event->kind->role == role;
}

/* What a thread has used. It outlives the thread, if it is among the largest. */
struct account {
	int tid, pid;
	char name[THREAD_NAME_SIZE];
	bool in_scope;
	uint64_t cpu_ns, runs, preemptions, ready_ns;
	uint64_t wakeups, latency_ns, worst_latency_ns;

	/* Of the present wait for a CPU; a time of 0 is none */
	int64_t preempted, woken, woken_date;
	int waker_cpu, waker_tid;
	char waker_name[16];
	bool running;
};

struct account *account_of(struct thread *thread);
void accounts_begin(struct machine *machine);
/* The accounts of threads in scope, with NULL after the last, for the caller to free. */
struct account **accounts_sorted(int (*compare)(const struct account *, const struct account *));
/* A sentence on those that were not kept, or NULL. */
const char *accounts_note(void);

/* Fills @holders with who had a CPU from @since to its latest switch. */
void cpu_holders(int cpu, int64_t since, struct holder holders[MAX_HOLDERS]);

/* The largest of something, in order. An item begins with a uint64_t, which is its size. */
struct worst {
	void *items[MAX_WORST];
	size_t count;
};

/*
 * Returns NULL if @size is not among the largest. Otherwise returns an item to fill in: all zeroes
 * but for its size, or one that has just been pushed out.
 */
void *worst_add(struct worst *worst, uint64_t size, size_t item_size);

/* An error's name, or its number. Lasts to the next call. */
const char *error_text(const struct report *report, int64_t result);

#endif
