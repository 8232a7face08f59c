/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A module has no room in a task, and a probe cannot allocate. So what probes
 * remember of a thread has a slot in a fixed hash table, beside which they keep
 * an array of their own. Only one context at a time may claim for a task.
 */
#ifndef SPOOR_THREAD_TABLE_H
#define SPOOR_THREAD_TABLE_H

#include <linux/atomic.h>
#include <linux/hash.h>
#include <linux/sched.h>

#define THREAD_TABLE_WAYS 16

/**
 * struct thread_table - slots for tasks
 * @owners: of each slot, or NULL. They are compared, and never followed.
 * @values: one for each slot; a new owner finds what the last one left
 * @shift: takes a hash down to the number of a bucket
 */
struct thread_table {
	const struct task_struct **owners;
	void *values;
	unsigned int shift;
};

int thread_table_create(struct thread_table *table, size_t value_size);
void thread_table_destroy(struct thread_table *table);

static __always_inline long thread_table_bucket(const struct thread_table *table,
						const struct task_struct *task)
{
	return ((unsigned long)task * GOLDEN_RATIO_64 >> table->shift) * THREAD_TABLE_WAYS;
}

/* Return: the task's slot, or -1. */
static __always_inline long thread_table_find(const struct thread_table *table,
					      const struct task_struct *task)
{
	long slot = thread_table_bucket(table, task);

	do {
		if (likely(READ_ONCE(table->owners[slot]) == task))
			return slot;
	} while (++slot % THREAD_TABLE_WAYS);
	return -1;
}

/* Return: a slot for a task that should have none, or -1 if its bucket is full. */
static __always_inline long thread_table_claim(struct thread_table *table,
					       const struct task_struct *task)
{
	long slot = thread_table_bucket(table, task);

	do {
		const struct task_struct *owner = READ_ONCE(table->owners[slot]);

		/* Pairs with thread_table_release(): the last owner is done with the value. */
		if (owner ? owner == task : !cmpxchg_acquire(&table->owners[slot], NULL, task))
			return slot;
	} while (++slot % THREAD_TABLE_WAYS);
	return -1;
}

static __always_inline void thread_table_release(struct thread_table *table, long slot)
{
	/* Pairs with thread_table_claim(). */
	smp_store_release(&table->owners[slot], NULL);
}

#endif
