/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_SYSCALL_THREAD_H
#define SPOOR_SYSCALL_THREAD_H

#include <linux/hash.h>

#include "probes/thread_table.h"
#include "syscall.h"

/**
 * struct syscall_note - what an entry leaves for its exit, in the few cases that need it
 * @state: as the entry saw it
 * @call: the one that was entered, which the exit may not name
 * @pid: the thread's id then, which an exec can change
 * @exec_id: tells whether there was an exec since
 */
struct syscall_note {
	struct syscall_state state;
	const struct syscall *call;
	pid_t pid;
	u32 exec_id;
};

#define SYSCALL_BUCKET_BITS 9
#define SYSCALL_BUCKET_SIZE 7

/* A thread touches no note but its own, so @used is all that threads contend for. */
struct syscall_bucket {
	unsigned long used;
	const struct task_struct *owners[SYSCALL_BUCKET_SIZE];
} ____cacheline_aligned;

extern struct syscall_bucket syscall_buckets[1 << SYSCALL_BUCKET_BITS];

static __always_inline u32 syscall_bucket_index(void)
{
	return hash_32((unsigned long)current, SYSCALL_BUCKET_BITS);
}

static __always_inline bool syscall_note_possible(void)
{
	return READ_ONCE(syscall_buckets[syscall_bucket_index()].used);
}

struct syscall_note *syscall_note_make(void);
bool syscall_note_take(struct syscall_note *note);
void syscall_notes_clear(void);

/**
 * struct syscall_start - the beginning of a thread's present call, for a timed source
 * @slot: in the table
 * @time: on the clock of the records
 * @id: of that source's entry
 * @room: as in struct syscall_state, if the call returns an address
 */
struct syscall_start {
	struct thread_slot slot;
	u64 time;
	u16 id;
	u8 room;
};

/**
 * struct syscall_verdicts - for each thread, what its exit needs to know of a filter
 * @passed: a bit for each pid, set if its present call has passed; NULL for timed sources
 * @starts: for those instead, of struct syscall_start
 * @channel: whose sources share it, one of each call
 * @users: how many those are
 * @list: of them all
 */
struct syscall_verdicts {
	unsigned long *passed;
	struct thread_table starts;
	const struct spoor_channel *channel;
	unsigned int users;
	struct list_head list;
};

struct syscall_verdicts *syscall_verdicts_get(const struct syscall_source *source,
					      const struct syscall_source *others);
void syscall_verdicts_put(struct syscall_verdicts *verdicts);

/* Only a thread itself changes its bit, so a look can save the atomic operation. */
static inline bool syscall_verdicts_swap(struct syscall_verdicts *verdicts, pid_t pid, bool passed)
{
	bool old = test_bit(pid, verdicts->passed);

	if (old != passed)
		change_bit(pid, verdicts->passed);
	return old;
}

#endif
