// SPDX-License-Identifier: GPL-2.0
/*
 * Scratch space exists while any session does, and only for CPUs that have been
 * online: a small virtual machine may have hundreds of possible ones.
 */
#include <linux/cpu.h>
#include <linux/mutex.h>
#include <linux/slab.h>
#include <linux/topology.h>

#include "scratch.h"

DEFINE_PER_CPU(struct spoor_scratch, spoor_scratch);

static DEFINE_MUTEX(scratch_lock); /* guards the next two */
static unsigned int scratch_users;
static enum cpuhp_state hotplug_state;

static void free_all(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		kvfree(per_cpu(spoor_scratch, cpu).base);
		per_cpu(spoor_scratch, cpu) = (struct spoor_scratch){};
	}
}

static int alloc_one(unsigned int cpu)
{
	struct spoor_scratch *scratch = per_cpu_ptr(&spoor_scratch, cpu);

	if (scratch->base)
		return 0;
	scratch->base = kvzalloc_node(SPOOR_SCRATCH_SIZE, GFP_KERNEL | __GFP_NOWARN,
				      cpu_to_node(cpu));
	if (!scratch->base)
		return -ENOMEM;
	scratch->left = SPOOR_SCRATCH_SIZE;
	return 0;
}

/* The CPU matters more than its trace. Records that find no room count as dropped. */
static int cpu_prepare(unsigned int cpu)
{
	alloc_one(cpu);
	return 0;
}

static int alloc_online(void)
{
	int cpu, state;

	for_each_online_cpu(cpu)
		if (alloc_one(cpu))
			return -ENOMEM;

	state = cpuhp_setup_state_nocalls_cpuslocked(CPUHP_BP_PREPARE_DYN, "trace/spoor:scratch",
						     cpu_prepare, NULL);
	if (state < 0)
		return state;
	hotplug_state = state;
	return 0;
}

int spoor_scratch_acquire(void)
{
	int err = 0;

	mutex_lock(&scratch_lock);
	if (!scratch_users) {
		cpus_read_lock();
		err = alloc_online();
		cpus_read_unlock();
	}
	if (err)
		free_all();
	else
		scratch_users++;
	mutex_unlock(&scratch_lock);
	return err;
}

void spoor_scratch_release(void)
{
	mutex_lock(&scratch_lock);
	if (!--scratch_users) {
		cpuhp_remove_state_nocalls(hotplug_state);
		free_all();
	}
	mutex_unlock(&scratch_lock);
}
