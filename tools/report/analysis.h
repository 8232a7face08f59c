/* SPDX-License-Identifier: GPL-2.0 */
/* Each analysis sees the events of the window in turn, and then writes one section. */
#ifndef SPOOR_REPORT_ANALYSIS_H
#define SPOOR_REPORT_ANALYSIS_H

#include "tools/model/machine.h"
#include "tools/model/thread_choice.h"
#include "tools/report/document.h"

/* Limits that keep memory from growing with the trace; docs/reading.md lists them. */
#define MAX_WORST	  100
#define MAX_ENDED_THREADS 2000
#define MAX_PATH_MEMORY	  (4 << 20)
#define MAX_TABLE_MEMORY  (32 << 20)
#define RECENT_RUNS	  1024

struct report {
	struct machine *machine;
	const struct thread_choice *threads;
	int64_t begin, end;
	int64_t origin; /* the beginning of the first interval */
	int64_t trace_begin;
	int64_t last; /* the end; or the last event, if the trace does not say when it stopped */
	int64_t from; /* the beginning; or ALWAYS, if that is the trace's own */
	struct timeline *timeline; /* or NULL */
	uint64_t holes[NR_HOLES];  /* the channels that have had each in the window */
	uint64_t earlier_holes;	   /* those that had one between the trace's beginning and that */
	unsigned int analyses;	   /* a bit for each that runs */
	uint64_t events, dropped, overwritten;
	bool lossy;
	bool in_intervals; /* the window is one of several, each of which follows the last */
	bool goes_on;	   /* another will follow */
	bool others_ran;   /* threads that are not known to be followed */
	bool cut_short;	   /* it came from a pipe that ended too soon */
};

#define WAKEUP_EVENTS "sched_wak@(ing|eup)"

struct analysis {
	const char *key, *title;
	const char *events[3]; /* patterns, each of which something recorded must match */
	const char *needs;     /* the options that record them */
	const char *uses;      /* a pattern for all the events that its figures rest on */
	const char *if_unsure; /* what it does to its figures if some of those are missing */
	bool (*takes)(const struct kind *kind); /* says which records it is given; or NULL */
	bool is_optional;  /* without its events it is left out, unless it is asked for */
	bool all_threads;  /* it is given those of the threads that are not selected too */
	bool looks_back;   /* it is also given those before the window */
	bool reaches_back; /* its figures rest on those, if only through the model */
	void (*step)(struct report *report, const struct event *event);
	void (*finish)(struct report *report, struct section *section);
	/* Forgets its figures, and keeps what is under way. NULL if it cannot go by intervals. */
	void (*reset)(struct report *report);
};

extern const struct analysis cpu_analysis, calls_analysis, files_analysis, wakeups_analysis,
	processes_analysis, io_analysis, interrupts_analysis, block_analysis, events_analysis,
	profile_analysis, waits_analysis, functions_analysis;

/* These are told of what the model derives; see struct observer. */
void cpu_add_run(void *report, const struct run *run);
void wakeups_add_wait(void *report, struct thread *thread, const struct event *event, bool unsure);
void accounts_end_thread(const struct report *report, struct thread *thread);
void waits_end_thread(struct thread *thread);

/* Adds the waits that are under way at the end to their threads' accounts. */
void wakeups_add_open_waits(const struct report *report);

/* Adds a run's CPU time to its thread's process. */
void processes_add_run(struct thread *thread, uint64_t ns, int64_t end);

/* Is given whatever is not a record. */
void events_add_loss(const struct event *event);

/* Adds a caveat for each reason why events that an analysis uses may be missing. */
void explain_missing(const struct report *report, const struct analysis *analysis,
		     struct section *section);

/* Whether the switches show who ran. If they do not, a caveat says so. */
bool check_switches(const struct report *report, struct section *section);

/* Whether a thread's runs and waits are to be counted. */
static inline bool is_counted(const struct report *report, const struct thread *thread)
{
	return thread && thread->tid && is_in_scope(report->machine, thread) &&
	       choice_takes(report->threads, thread);
}

/* How much of a stretch of time lies in this interval or an earlier one. */
static inline uint64_t time_since_origin(const struct report *report, int64_t from, int64_t to)
{
	from = MAX(from, report->origin);
	to = MIN(to, report->end);
	return from < to ? to - from : 0;
}

/* How much of it lies in the window. */
static inline uint64_t time_within(const struct report *report, int64_t from, int64_t to)
{
	return time_since_origin(report, MAX(from, report->begin), to);
}

/* What a thread has used. It outlives the thread, if it is among the largest. */
struct account {
	int tid, pid;
	char name[THREAD_NAME_SIZE];
	bool in_scope;
	uint64_t cpu_ns, runs, preemptions, waiting_ns;
	uint64_t wakeups, latency_ns, worst_latency_ns;
	int64_t waited_until; /* earlier intervals have its waiting up to then */

	struct process *process; /* once that is known */
	struct process *creator; /* whose thread made this one, if that was seen */
	int64_t born, born_date; /* or 0 */
	bool own_cgroup;	 /* it was not made in its creator's */
	struct io_state *io;	 /* is freed with the account */
};

/* A run counts in the interval in which it begins, and its time in each that it touches. */
static inline bool has_cpu_figures(const struct account *account)
{
	return account->runs || account->cpu_ns || account->waiting_ns || account->preemptions;
}

static inline struct account *account_of(struct thread *thread)
{
	if (!thread->account)
		thread->account = xcalloc(1, sizeof(*thread->account));
	return thread->account;
}

/* The accounts of threads in scope, with NULL after the last, for the caller to free. */
struct account **accounts_sorted(const struct machine *machine,
				 int (*compare)(const struct account *, const struct account *));
/* A sentence on those that were not kept, or NULL. */
const char *accounts_note(void);
/* Empties those of the living, and forgets the others. */
void accounts_reset(const struct machine *machine);

/* Fills @holders with who had a CPU from @since to its latest switch, at @until. */
void cpu_holders(int cpu, int64_t since, int64_t until, struct holder holders[MAX_HOLDERS]);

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
/* @release frees what an item points to, and may be NULL. */
void worst_clear(struct worst *worst, void (*release)(void *item));

/* An error's name, or its number. Lasts to the next call. */
const char *error_text(const struct report *report, int64_t result);

#endif
