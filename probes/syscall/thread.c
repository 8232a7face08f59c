// SPDX-License-Identifier: GPL-2.0
/*
 * What a system call's entry leaves for its exit.
 *
 * A module has no room in a task, and a probe cannot allocate. A filter's
 * verdict must be exact however many threads sleep in calls, so it is a bit in
 * a bitmap, which has one for every pid. A timed source has a table of
 * beginnings instead. Anything more is rare and short-lived, and is a *note* in a
 * small hash table.
 */
#include <linux/mutex.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "thread.h"

struct syscall_bucket syscall_buckets[1 << SYSCALL_BUCKET_BITS];
static struct syscall_note notes[1 << SYSCALL_BUCKET_BITS][SYSCALL_BUCKET_SIZE];

static LIST_HEAD(all_verdicts);
static DEFINE_MUTEX(verdicts_lock);

static int own_slot(const struct syscall_bucket *bucket)
{
	unsigned long used;

	for (used = READ_ONCE(bucket->used); used; used &= used - 1) {
		if (READ_ONCE(bucket->owners[__ffs(used)]) == current)
			return __ffs(used);
	}
	return -1;
}

/* The current thread's note, to be filled; NULL if too many threads have one. */
struct syscall_note *syscall_note_make(void)
{
	u32 hash = syscall_bucket_index();
	struct syscall_bucket *bucket = &syscall_buckets[hash];
	int slot = own_slot(bucket);

	if (slot >= 0)
		return &notes[hash][slot];

	for (slot = 0; slot < SYSCALL_BUCKET_SIZE; slot++) {
		/* Pairs with clear_bit_unlock(): the last owner is done with the slot. */
		if (!test_and_set_bit_lock(slot, &bucket->used)) {
			WRITE_ONCE(bucket->owners[slot], current);
			return &notes[hash][slot];
		}
	}
	return NULL;
}

/* Move the current thread's note to @note, and say whether there was one. */
bool syscall_note_take(struct syscall_note *note)
{
	u32 hash = syscall_bucket_index();
	struct syscall_bucket *bucket = &syscall_buckets[hash];
	int slot = own_slot(bucket);

	if (likely(slot < 0))
		return false;

	*note = notes[hash][slot];
	WRITE_ONCE(bucket->owners[slot], NULL);
	clear_bit_unlock(slot, &bucket->used);
	return true;
}

/**
 * syscall_notes_clear() - forget the notes of calls whose exits went unseen
 */
void syscall_notes_clear(void)
{
	memset(syscall_buckets, 0, sizeof(syscall_buckets));
}

static struct syscall_verdicts *make_verdicts(const struct spoor_channel *channel, bool timed)
{
	struct syscall_verdicts *verdicts = kzalloc(sizeof(*verdicts), GFP_KERNEL_ACCOUNT);

	if (!verdicts)
		return NULL;

	if (timed)
		thread_table_create(&verdicts->starts, sizeof(struct syscall_start));
	else
		verdicts->passed = spoor_alloc_pid_bitmap();
	if (!verdicts->starts.slots && !verdicts->passed) {
		kfree(verdicts);
		return NULL;
	}
	verdicts->channel = channel;
	list_add_tail(&verdicts->list, &all_verdicts);
	return verdicts;
}

static bool taken(const struct syscall_verdicts *verdicts, const struct syscall_source *source)
{
	while (source && source->verdicts != verdicts)
		source = source->next;
	return source;
}

/**
 * syscall_verdicts_get() - find or make the verdicts for a source
 * @source: which has a filter or is timed. A thread is in one call at a time, so
 *	sources on different calls can share; those of a channel also end
 *	together, and leave nothing behind for others.
 * @others: the sources on the same call
 *
 * Return: the verdicts, or NULL if there is no memory.
 */
struct syscall_verdicts *syscall_verdicts_get(const struct syscall_source *source,
					      const struct syscall_source *others)
{
	const struct spoor_channel *channel = source->source.events->channel;
	struct syscall_verdicts *verdicts;

	mutex_lock(&verdicts_lock);
	list_for_each_entry(verdicts, &all_verdicts, list) {
		if (verdicts->channel == channel && !verdicts->passed == source->plan.timed &&
		    !taken(verdicts, others))
			goto out;
	}
	verdicts = make_verdicts(channel, source->plan.timed);
out:
	if (verdicts)
		verdicts->users++;
	mutex_unlock(&verdicts_lock);
	return verdicts;
}

/**
 * syscall_verdicts_put() - let go of verdicts, once no probe can be using the source
 * @verdicts: from syscall_verdicts_get()
 */
void syscall_verdicts_put(struct syscall_verdicts *verdicts)
{
	mutex_lock(&verdicts_lock);
	if (!--verdicts->users) {
		list_del(&verdicts->list);
		vfree(verdicts->passed);
		thread_table_destroy(&verdicts->starts);
		kfree(verdicts);
	}
	mutex_unlock(&verdicts_lock);
}
