// SPDX-License-Identifier: GPL-2.0
/* Scratch space exists while any session does. */
#include <linux/mutex.h>
#include <linux/slab.h>
#include <linux/topology.h>

#include "scratch.h"

DEFINE_PER_CPU(struct spoor_scratch, spoor_scratch);

static DEFINE_MUTEX(scratch_lock); /* guards scratch_users */
static unsigned int scratch_users;

static void free_all(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		kvfree(per_cpu(spoor_scratch, cpu).base);
		per_cpu(spoor_scratch, cpu).base = NULL;
	}
}

static int alloc_all(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		char *base = kvzalloc_node(SPOOR_SCRATCH_SIZE, GFP_KERNEL | __GFP_NOWARN,
					   cpu_to_node(cpu));

		if (!base) {
			free_all();
			return -ENOMEM;
		}
		per_cpu(spoor_scratch, cpu).base = base;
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
