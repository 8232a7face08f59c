// SPDX-License-Identifier: GPL-2.0
/* Scratch space exists while any session does. */
#include <linux/gfp.h>
#include <linux/mm.h>
#include <linux/mutex.h>

#include "scratch.h"

DEFINE_PER_CPU(struct spoor_scratch, spoor_scratch);

static DEFINE_MUTEX(scratch_lock); /* guards scratch_users */
static unsigned int scratch_users;

static void free_all(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct spoor_scratch *scratch = per_cpu_ptr(&spoor_scratch, cpu);

		free_pages((unsigned long)scratch->base, get_order(SPOOR_SCRATCH_SIZE));
		scratch->base = NULL;
	}
}

/* Not vmalloc: a hardened copy from user space would take a lock to check that. */
static int alloc_all(void)
{
	gfp_t gfp = GFP_KERNEL | __GFP_COMP | __GFP_RETRY_MAYFAIL | __GFP_NOWARN | __GFP_ZERO;
	int cpu;

	for_each_possible_cpu(cpu) {
		struct page *page;

		page = alloc_pages_node(cpu_to_node(cpu), gfp, get_order(SPOOR_SCRATCH_SIZE));
		if (!page) {
			free_all();
			return -ENOMEM;
		}
		per_cpu(spoor_scratch, cpu).base = page_address(page);
	}
	return 0;
}

int spoor_scratch_acquire(void)
{
	int err;

	mutex_lock(&scratch_lock);
	err = scratch_users ? 0 : alloc_all();
	if (!err)
		scratch_users++;
	mutex_unlock(&scratch_lock);
	return err;
}

void spoor_scratch_release(void)
{
	mutex_lock(&scratch_lock);
	if (!--scratch_users)
		free_all();
	mutex_unlock(&scratch_lock);
}
