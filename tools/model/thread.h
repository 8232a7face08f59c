/* SPDX-License-Identifier: GPL-2.0 */
/* What is known of one thread, and the set of those that are known. */
#ifndef SPOOR_MODEL_THREAD_H
#define SPOOR_MODEL_THREAD_H

#include "tools/decode/value.h"
#include "tools/model/declared.h"
#include "tools/model/file_model.h"
#include "tools/model/task.h"

#define THREAD_NAME_SIZE 64
#define KERNEL_NAME_SIZE 16

/* Beyond this many, the half that has been quiet for longest is forgotten. */
#define MAX_THREADS (1 << 17)

/* Of a thread of which the context gives only the process or the name. */
#define NO_TID (-1)

/* A system call that has begun. */
struct call {
	const char *name; /* as in struct kind; NULL if there is none */
	const struct declared *entry;
	int64_t time, date;
	int64_t held_back; /* a timed entry was written so much later; its exit corrects both */
	uint64_t channel;  /* as a set */
	int cpu, tid;	   /* of the entry; an exec may leave under another id */
	int number;	   /* or -1 */
	int fd;		   /* or -1 */
	const struct file *file; /* behind that descriptor when the call began, or NULL */
	struct call_files files;
	int selector; /* the argument that says what its result is, such as fcntl's command */
	bool compat;
	bool has_path, path_cut;
	bool unread; /* the entry could not read one of its texts */
	char *path;
	size_t path_room;
	struct held_entry *held; /* print's */

	/* These are known at its exit. */
	bool unsure; /* events may be missing since, so the exit may be that of a later call */
	bool late;   /* the entry was written at the exit, and does not tell when the call began */
};

enum wait_cause {
	WAIT_NONE,
	WAIT_PREEMPTED,
	WAIT_WOKEN,
};

/* The time for which a thread is ready to run, and has no CPU. */
struct wait {
	enum wait_cause cause;
	bool was_off; /* it is known not to have been running when the wait began */
	int64_t since, date;
	uint64_t wakeups; /* a bit for each kind of event that has told of this wake-up */
	int waker_tid;	  /* or NO_TID */
	char waker_name[KERNEL_NAME_SIZE];
};

enum sharing {
	SHARING_UNKNOWN,
	SHARING_NONE,
	SHARING_PROCESS,
};

/* What vpid.c knows of a thread. */
struct thread_ids {
	uint64_t namespace;  /* equal for threads that are known to share one; or 0 */
	int64_t plain_since; /* its birth, unless it has since asked for other namespaces; or 0 */
	uint64_t serial;
	struct vpid_link *link; /* its latest */
	bool cloning;		/* it is in a call that makes a thread */
	uint64_t clone_flags;	/* of that call */
	int child;		/* that the call has made, or 0 */
};

struct thread {
	int tid;
	int pid;		     /* or 0 */
	struct thread *next;	     /* with the same hash */
	int64_t last_seen;	     /* 0 if only the state has told of it */
	char name[THREAD_NAME_SIZE]; /* or "" */

	bool followed;		/* known to be in the scope of the recording */
	bool newborn;		/* it has been made, and has not yet been seen to run */
	bool exiting;		/* it has called exit(), and no switch will tell of its end */
	bool may_be_running;	/* it was when the state was read, and has not been seen since */
	enum sharing clone;	/* what its latest clone() makes */
	int64_t followed_since; /* ALWAYS unless it may have come into the scope meanwhile */
	int64_t off_since;	/* it was taken off a CPU, or made; or 0 */
	struct cpu *cpu;	/* that it is known to be on, or NULL */
	struct wait wait;
	struct call call;
	struct thread_ids ids;
	struct fd_table *tables[NR_TABLE_KINDS]; /* each may be NULL */
	struct waiter *waiter;			 /* off_cpu.c's */
	struct account *account;		 /* the report's */
};

/* All zeroes is an empty set. */
struct threads {
	struct thread **buckets;
	size_t nr_buckets, count;
};

static inline struct thread *threads_find(const struct threads *threads, int tid)
{
	struct thread *thread = threads->count ? threads->buckets[tid & (threads->nr_buckets - 1)] :
						 NULL;

	while (thread && thread->tid != tid)
		thread = thread->next;
	return thread;
}

struct thread *threads_add(struct threads *threads, int tid);
/* Frees the thread. */
void threads_remove(struct threads *threads, struct thread *thread);
/* All of them, the quietest first, with NULL after the last. The caller frees the array. */
struct thread **threads_list(const struct threads *threads);

/* Whether the thread is in an exec that was entered under the id @tid. */
static inline bool is_in_exec_of(const struct thread *thread, int tid)
{
	return thread->call.name && thread->call.tid == tid &&
	       starts_with(thread->call.name, "execve");
}

static inline void threads_swap_calls(struct thread *a, struct thread *b)
{
	struct call call = a->call;

	a->call = b->call;
	b->call = call;
}

/* An empty name changes nothing. */
static inline void thread_set_name(struct thread *thread, struct text name)
{
	size_t length = name.length < THREAD_NAME_SIZE ? name.length : THREAD_NAME_SIZE - 1;

	if (length)
		*(char *)mempcpy(thread->name, name.bytes, length) = 0;
}

/* Names it as an exec of @path does, and returns false if the path does not tell the name. */
bool thread_name_after(struct thread *thread, struct text path);

#endif
