// SPDX-License-Identifier: GPL-2.0
/*
 * A call is known by its process and its stack pointer, which holds through recursion, signal stacks
 * and coroutines. Nothing tells of a call that ends by an exception, a longjmp() or an exit. Its slot
 * is taken over by the next call in that place, or else when its row is full.
 */
#include <linux/hash.h>
#include <linux/jiffies.h>
#include <linux/pid_namespace.h>
#include <linux/vmalloc.h>

#include "call_table.h"

/* A call's slot is one of so many in a row. */
#define WAYS 16

#define SLOT_FREE   0
#define SLOT_LOCKED U64_MAX

int call_table_create(struct call_table *table, u32 nr_slots)
{
	table->slots = spoor_vzalloc(nr_slots * sizeof(*table->slots));
	if (!table->slots)
		return -ENOMEM;
	table->nr_slots = nr_slots;
	for (u32 i = 0; i < nr_slots; i++)
		table->slots[i].call.index = i;
	return 0;
}

void call_table_destroy(struct call_table *table)
{
	vfree(table->slots);
}

static struct call_slot *row_of(const struct call_table *table, unsigned long sp)
{
	u64 hash = hash_64(sp ^ (u64)current->tgid << 40, 32);

	return table->slots + (hash * (table->nr_slots - WAYS + 1) >> 32);
}

static bool try_lock(struct call_slot *slot, u64 state)
{
	/* Pairs with the two releases below. */
	return state != SLOT_LOCKED && cmpxchg_acquire(&slot->state, state, SLOT_LOCKED) == state;
}

static bool is_at(const struct call_slot *slot, unsigned long sp)
{
	return READ_ONCE(slot->frame.sp) == sp && READ_ONCE(slot->tgid) == current->tgid;
}

/* The current process's call with this stack pointer. If another has locked it, that one evicts it. */
struct call_slot *call_table_find(const struct call_table *table, unsigned long sp)
{
	struct call_slot *slot = row_of(table, sp);

	for (int way = 0; way < WAYS; way++, slot++) {
		u64 state;

		if (!is_at(slot, sp))
			continue;
		/* Pairs with call_slot_keep(), so that the second look is at this state's call. */
		state = smp_load_acquire(&slot->state);
		if (state != SLOT_FREE && is_at(slot, sp) && try_lock(slot, state))
			return slot;
	}
	return NULL;
}

static bool has_exited(pid_t tgid)
{
	bool gone;

	rcu_read_lock();
	gone = !find_pid_ns(tgid, &init_pid_ns);
	rcu_read_unlock();
	return gone;
}

/* That of a process that is gone, or else the oldest. */
static struct call_slot *evict(struct call_slot *row, bool *evicted)
{
	struct call_slot *victim = row;
	u64 oldest = SLOT_LOCKED;

	for (struct call_slot *slot = row; slot < row + WAYS; slot++) {
		u64 state = READ_ONCE(slot->state);

		if (has_exited(READ_ONCE(slot->tgid)) && try_lock(slot, state))
			return slot;
		if (state < oldest) {
			victim = slot;
			oldest = state;
		}
	}
	if (!try_lock(victim, oldest))
		return NULL;
	*evicted = oldest != SLOT_FREE;
	return victim;
}

/* For a call that has none. *@evicted is set if the slot still holds one that may be under way. */
struct call_slot *call_table_claim(const struct call_table *table, unsigned long sp, bool *evicted)
{
	struct call_slot *row = row_of(table, sp), *slot = row;

	while (slot < row + WAYS && (READ_ONCE(slot->state) || !try_lock(slot, SLOT_FREE)))
		slot++;
	if (slot == row + WAYS)
		slot = evict(row, evicted);
	if (slot) {
		WRITE_ONCE(slot->frame.sp, sp);
		WRITE_ONCE(slot->tgid, current->tgid);
	}
	return slot;
}

/* The thread's id makes the state differ from that of another call in the same tick. */
void call_slot_keep(struct call_slot *slot)
{
	u64 state = get_jiffies_64() * PID_MAX_LIMIT + current->pid;

	/* Pairs with try_lock() and call_table_find(). */
	smp_store_release(&slot->state, state);
}

void call_slot_free(struct call_slot *slot)
{
	/* Pairs with try_lock(). */
	smp_store_release(&slot->state, SLOT_FREE);
}
