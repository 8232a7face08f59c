/* SPDX-License-Identifier: GPL-2.0 */
/* The calls of one user function that are under way. For a uprobe's handlers. */
#ifndef SPOOR_CALL_TABLE_H
#define SPOOR_CALL_TABLE_H

#include "function.h"

/* Where a call stands, which is the same at its entry and as it leaves. */
struct call_frame {
	unsigned long sp;
	unsigned long return_address;
};

/**
 * struct call_slot - room for one call
 * @state: free, locked, or else when it was filled
 * @frame: the call's
 * @tgid: its process
 * @call: for whoever has locked the slot
 */
struct call_slot {
	u64 state;
	struct call_frame frame;
	pid_t tgid;
	struct function_call call;
};

struct call_table {
	struct call_slot *slots;
	u32 nr_slots;
};

int call_table_create(struct call_table *table, u32 nr_slots);
void call_table_destroy(struct call_table *table);

/* Each gives a locked slot or NULL. One of the two functions below must unlock it. */
struct call_slot *call_table_find(const struct call_table *table, unsigned long sp);
struct call_slot *call_table_claim(const struct call_table *table, unsigned long sp, bool *evicted);

void call_slot_keep(struct call_slot *slot);
void call_slot_free(struct call_slot *slot);

#endif
