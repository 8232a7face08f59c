/* SPDX-License-Identifier: GPL-2.0 */
/* What is known of the traced machine at each event: its threads, their calls, and who runs where. */
#ifndef SPOOR_MODEL_MACHINE_H
#define SPOOR_MODEL_MACHINE_H

#include "tools/decode/trace.h"

#define THREAD_NAME_SIZE 64

/* A system call that has begun. */
struct call {
	const char *name; /* as in struct kind; NULL if there is none */
	int number;	  /* or -1 */
	bool compat;
	int64_t time, date;
	int cpu;
	int fd; /* or -1 */
	bool has_path;
	char *path;
	size_t path_room;
	bool unsure; /* at its exit: events were lost since, so it may be that of a later call */
};

struct thread {
	int tid;
	int pid;		     /* or 0 */
	char name[THREAD_NAME_SIZE]; /* or "" */
	bool followed;		     /* known to be in the scope of the recording */
	bool shares_parent;	     /* its latest clone() makes a thread, not a process */
	struct call call;
	struct account *account; /* the report's */
};

struct cpu {
	struct thread idle;
	struct thread dead; /* the ids and name of one that its latest switch has ended */
	int tid;	    /* that runs there, or -1 */
	bool losing;
	int64_t whole_since; /* the end of its latest loss */
	uint64_t last_digest, last_channel;
};

struct machine {
	/* From the trace's environment; "" where it says nothing */
	char *hostname, *release, *version, *architecture, *command;
	enum abi abi;
	int64_t epoch_offset;
	unsigned char boot_id[BOOT_ID_SIZE];
	bool scoped; /* only some tasks were followed */

	struct table declared; /* struct declared, by the event's name */
	struct table threads;  /* struct thread, by tid */
	struct table devices;  /* char *, by dev_t */
	struct cpu **cpus;
	int nr_cpus;

	void (*on_thread_end)(struct thread *thread); /* may be NULL */
	struct thread *ending;
	struct call ended_call;
	bool has_switches, has_forks, has_repeats;
};

/* Takes what a part of its recording has to say, before that part's events. */
void machine_learn(struct machine *machine, const struct trace *trace);

/* Follows an event, and fills in its thread, target, call and echo. */
void machine_step(struct machine *machine, struct event *event);

/* Whether any event that matches a pattern of fnmatch(), with extensions, was to be recorded. */
bool machine_records(const struct machine *machine, const char *pattern);

/* Whether a CPU has lost no event from @time to now. */
bool machine_is_whole(struct machine *machine, int cpu, int64_t time);

/* Whether all of a thread's switches and wake-ups are in the trace. */
static inline bool is_in_scope(const struct machine *machine, const struct thread *thread)
{
	return !machine->scoped || thread->followed;
}

#endif
