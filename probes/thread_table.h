/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A module has no room in a task, and a probe cannot allocate. So what probes
 * remember of a thread has a slot in a fixed hash table. A slot is a structure
 * of the probe's own, which begins with a struct thread_slot. Only one context
 * at a time may claim for a task.
 */
#ifndef SPOOR_THREAD_TABLE_H
#define SPOOR_THREAD_TABLE_H

#include <linux/atomic.h>
#include <linux/hash.h>
#include <linux/sched.h>

/* A task's slot is one of so many in a row. */
#define THREAD_TABLE_WAYS 16

/* @owner is NULL while it is free. It is compared, and never followed. */
struct thread_slot {
	const struct task_struct *owner;
};

struct thread_table {
	void *slots;
	u64 nr_slots; /* at which a row can begin */
};

int thread_table_create(struct thread_table *table, size_t slot_size);
void thread_table_destroy(struct thread_table *table);

static __always_inline void *thread_table_row(const struct thread_table *table, size_t slot_size,
					      const struct task_struct *task)
{
	return table->slots + (__hash_32((unsigned long)task) * table->nr_slots >> 32) * slot_size;
}

/* Return: the task's slot, or NULL. */
static __always_inline void *thread_table_find(const struct thread_table *table, size_t slot_size,
					       const struct task_struct *task)
{
	struct thread_slot *slot = thread_table_row(table, slot_size, task);

	if (likely(READ_ONCE(slot->owner) == task))
		return slot;
	for (int way = 1; way < THREAD_TABLE_WAYS; way++) {
		slot = (void *)slot + slot_size;
		if (READ_ONCE(slot->owner) == task)
			return slot;
	}
	return NULL;
}

/* Return: a slot as its last owner left it, for a task that should have none; or NULL. */
static __always_inline void *thread_table_claim(struct thread_table *table, size_t slot_size,
						const struct task_struct *task)
{
	struct thread_slot *slot = thread_table_row(table, slot_size, task);

	for (int way = 0; way < THREAD_TABLE_WAYS; way++, slot = (void *)slot + slot_size) {
		const struct task_struct *owner = READ_ONCE(slot->owner);

		/* Pairs with thread_slot_release(): the last owner is done with the slot. */
		if (owner ? owner == task : !cmpxchg_acquire(&slot->owner, NULL, task))
			return slot;
	}
	return NULL;
}

static __always_inline void thread_slot_release(struct thread_slot *slot)
{
	/* Pairs with thread_table_claim(). */
	smp_store_release(&slot->owner, NULL);
}

#endif
