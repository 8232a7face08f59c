// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/vmalloc.h>

#include "module/limits.h"
#include "module/memory.h"
#include "thread_table.h"

/* By default the kernel allows a thread for every 128 KiB, so that leaves half of the slots free. */
#define MEMORY_FOR_SLOT SZ_64K

/**
 * thread_table_create() - make an empty table, of a size that suits the machine's memory
 * @table: the result
 * @slot_size: in bytes
 *
 * Return: 0 or -ENOMEM.
 */
int thread_table_create(struct thread_table *table, size_t slot_size)
{
	table->nr_slots = clamp_t(u64, PFN_PHYS(totalram_pages()) / MEMORY_FOR_SLOT,
				  SPOOR_MIN_THREAD_SLOTS, SPOOR_MAX_THREAD_SLOTS);
	table->slots = spoor_vzalloc((table->nr_slots + THREAD_TABLE_WAYS - 1) * slot_size);
	return table->slots ? 0 : -ENOMEM;
}

/* Once no probe can be using it. A zeroed table will do too. */
void thread_table_destroy(struct thread_table *table)
{
	vfree(table->slots);
	table->slots = NULL;
}
