/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What is known of the traced machine at each event: its threads, their calls, and who runs where.
 * replay.c keeps it up to date. It holds only what the events and their coverage prove, so whatever
 * is derived from it is right, or absent, or marked as unsure.
 */
#ifndef SPOOR_MODEL_MACHINE_H
#define SPOOR_MODEL_MACHINE_H

#include "tools/model/statement.h"
#include "tools/model/thread.h"

#define MAX_ECHOES  4
#define MAX_EXITING 1024

/* One of a CPU's latest events of a kind that several channels record. */
struct echo {
	const struct declared *declared;
	uint64_t digest, channels;
	int tid;
};

struct cpu {
	int number;
	struct thread *current; /* or NULL */
	int64_t since;		/* the present run began; NEVER while switches may be missed */
	bool switched;		/* a switch began it, and so @current is sure */
	int left;		/* the thread that its latest switch took off, or 0 */

	struct thread idle;
	struct thread dead;	 /* the ids and name of one that its latest switch has ended */
	struct thread anonymous; /* what the context of its latest event says, if that has no tid */
	struct echo echoes[MAX_ECHOES];
};

/* A time during which no switch on a CPU was missed, and none was recorded. */
struct run {
	int cpu;
	int64_t from, to; /* the first may be ALWAYS */
	/* One that is out of scope may have had only some of that time. NULL is any such thread. */
	struct thread *thread;
	bool open; /* it has not ended, and is told of again if the replay goes on */
};

/* Is told of what the model derives. Any member may be NULL. */
struct observer {
	void (*run)(void *data, const struct run *run);
	/* The thread's wait ends with @event, a switch. If it is unsure, it may have ended before. */
	void (*wait)(void *data, struct thread *thread, const struct event *event, bool unsure);
	void (*hole)(void *data, const struct stream_coverage *stream, enum hole hole, int64_t from,
		     int64_t to);
	void (*thread_end)(void *data, struct thread *thread);
	void *data;
	/* A pipe has told when its recording ends, before any later event is given. */
	void (*end)(void *data, int64_t time);
};

struct machine {
	/* From the trace's environment; "" where it says nothing */
	char *hostname, *release, *version, *architecture, *command;
	enum abi abi;
	int64_t epoch_offset;
	unsigned char boot_id[BOOT_ID_SIZE];
	bool stated;	   /* it says what it was meant to hold, its filters included */
	bool scoped;	   /* only some tasks were followed */
	bool by_cgroup;	   /* and they can be moved into that scope and out of it */
	bool in_namespace; /* the recorder ran in a PID namespace of its own */
	bool has_state;	   /* it has told of the threads that were there at the start */
	int command_pid;   /* is followed from its exec on; or 0 */
	int recorder_pid;  /* if its calls were left out; or 0 */

	struct table excluded; /* by process id: a bool, whether its children are excluded too */

	struct table declared; /* struct declared, by the event's name */
	struct coverage coverage;
	struct missing_files missing;
	/* The channels that have every one of these events */
	uint64_t switches, wakeups, forks, execs, renames, namespace_calls;

	struct threads threads;
	struct table devices; /* char *, by dev_t */
	struct file_model files;
	struct vpid_link *vpid_links;
	uint64_t vpid_serial;
	struct cpu **cpus;
	int nr_cpus;
	struct observer observer;

	uint64_t nr_chained; /* switches that took off the thread that the one before had put on */
	uint64_t nr_unchained; /* those that did not, though no loss was counted */
	uint64_t nr_cut_runs;  /* runs of followed threads whose beginning was not recorded */
	uint64_t nr_forgotten; /* threads beyond MAX_THREADS */

	struct thread *ending; /* stays until the next event, since this one points to it */
	struct call ended_call;
	int executing;		  /* the latest thread that began an exec and leads no process */
	int exiting[MAX_EXITING]; /* the latest threads that are marked so */
	uint64_t nr_exiting;
};

struct cpu *machine_add_cpu(struct machine *machine, int number);

/* An event without a CPU counts as the first one's. */
static inline struct cpu *machine_cpu(struct machine *machine, int number)
{
	if ((unsigned int)number < (unsigned int)machine->nr_cpus)
		return machine->cpus[number];
	return machine_add_cpu(machine, MAX(number, 0));
}

/* The thread that an event mentions, which is made if it is new. NULL for a negative id. */
static inline struct thread *machine_thread(const struct event *event, int tid)
{
	struct machine *machine = event->machine;
	struct thread *thread;

	if (tid <= 0)
		return tid ? NULL : &machine_cpu(machine, event->cpu)->idle;
	thread = threads_find(&machine->threads, tid) ?: threads_add(&machine->threads, tid);
	thread->last_seen = event->time;
	return thread;
}

/* The same for a thread whose id and name are fields of the event. */
static inline struct thread *machine_named_thread(const struct event *event, enum key tid,
						  enum key name)
{
	struct thread *thread = machine_thread(event, event_number(event, tid));

	if (thread)
		thread_set_name(thread, event_text(event, name));
	return thread;
}

/* Notes that a thread is in scope at @time. */
void machine_follow(const struct machine *machine, struct thread *thread, int64_t time);

/* Whether any event that is like() a pattern was to be recorded. */
static inline bool machine_records(const struct machine *machine, const char *pattern)
{
	return declared_channels(&machine->declared, pattern);
}

/* Whether all of a thread's switches and wake-ups are in the trace. */
static inline bool is_in_scope(const struct machine *machine, const struct thread *thread)
{
	return !machine->scoped || thread->followed;
}

/* Whether a live recording has left the process out, as one that carries its output. */
static inline bool is_excluded_process(const struct machine *machine, int pid)
{
	return machine->excluded.count && table_find(&machine->excluded, &pid, sizeof(pid));
}

static inline bool is_excluded(const struct machine *machine, const struct thread *thread)
{
	return thread && is_excluded_process(machine, thread->pid ?: thread->tid);
}

static inline bool is_recorder(const struct machine *machine, const struct thread *thread)
{
	return (machine->recorder_pid && (thread->pid ?: thread->tid) == machine->recorder_pid);
}

/* Whether the event is known to be that of one thread, and not of the idle task. */
static inline bool has_tid(const struct event *event)
{
	return event->thread && event->thread->tid > 0;
}

static inline uint64_t channel_of(const struct event *event)
{
	return 1ULL << channel_index(event->kind->channel);
}

/*
 * Whether the switches look filtered, in a trace that does not state its filters. An exec by a
 * thread that leads no process also breaks their chain, but seldom.
 */
static inline bool switches_look_filtered(const struct machine *machine)
{
	return !machine->stated && machine->nr_unchained * 100 > machine->nr_chained;
}

static inline bool has_all_switches(const struct machine *machine)
{
	return machine->switches && !switches_look_filtered(machine);
}

#endif
