// SPDX-License-Identifier: GPL-2.0
/*
 * A perf counter on each CPU, read at every event. The kernel ends a CPU's perf
 * event for good when the CPU goes. When it comes back, a new one takes over
 * from the same count: in a work item, since making one takes the hotplug lock.
 */
#include <linux/cpu.h>
#include <linux/perf_event.h>
#include <linux/slab.h>

#include "counter.h"
#include "module/callout.h"

struct slot {
	struct perf_event __rcu *event;
};

struct spoor_counter {
	struct slot __percpu *slots;
	const struct cpumask *cpus;
	struct perf_event_attr attr;
	struct work_struct renewal;
};

/* A callout. A CPU's count stands still until it has a live event again. */
u64 spoor_counter_read(struct spoor_counter *counter)
{
	struct perf_event *event = rcu_dereference_sched(this_cpu_ptr(counter->slots)->event);
	unsigned long flags;
	u8 outer;

	if (!event)
		return 0;
	/* The raw form, as the other has tracepoints in it. */
	raw_local_irq_save(flags);
	/* A PMU retries until nobody has read it meanwhile. */
	outer = spoor_callout_begin(SPOOR_ALL_LEVELS);
	if (event->state == PERF_EVENT_STATE_ACTIVE)
		event->pmu->read(event);
	spoor_callout_end(outer);
	raw_local_irq_restore(flags);
	return local64_read(&event->count);
}

static int count_on(struct spoor_counter *counter, int cpu)
{
	struct slot *slot = per_cpu_ptr(counter->slots, cpu);
	struct perf_event *old = rcu_dereference_protected(slot->event, true);
	struct perf_event *event;

	if (old && READ_ONCE(old->state) == PERF_EVENT_STATE_ACTIVE)
		return 0;
	event = perf_event_create_kernel_counter(&counter->attr, cpu, NULL, NULL, NULL);
	if (IS_ERR(event))
		return PTR_ERR(event);

	if (old)
		local64_set(&event->count, local64_read(&old->count));
	perf_event_enable(event);
	/* More counters are pinned than the hardware has. */
	if (READ_ONCE(event->state) != PERF_EVENT_STATE_ACTIVE) {
		perf_event_release_kernel(event);
		return -ENOSPC;
	}

	rcu_assign_pointer(slot->event, event);
	if (old) {
		synchronize_rcu();
		perf_event_release_kernel(old);
	}
	return 0;
}

/* Return: the first failure on a CPU that is still there. */
static int count_everywhere(struct spoor_counter *counter)
{
	int cpu, first = 0;

	/* Let a CPU that is on its way arrive. */
	cpus_read_lock();
	cpus_read_unlock();

	for_each_cpu_and(cpu, counter->cpus, cpu_online_mask) {
		int err = count_on(counter, cpu);

		if (!first && cpu_active(cpu))
			first = err;
	}
	return first;
}

static void renew(struct work_struct *work)
{
	count_everywhere(container_of(work, struct spoor_counter, renewal));
}

/* Soon, count on the CPUs that have come. */
void spoor_counter_renew(struct spoor_counter *counter)
{
	schedule_work(&counter->renewal);
}

void spoor_counter_free(struct spoor_counter *counter)
{
	int cpu;

	cancel_work_sync(&counter->renewal);
	for_each_cpu(cpu, counter->cpus) {
		struct slot *slot = per_cpu_ptr(counter->slots, cpu);
		struct perf_event *event = rcu_dereference_protected(slot->event, true);

		if (event)
			perf_event_release_kernel(event);
	}
	free_percpu(counter->slots);
	kfree(counter);
}

/**
 * spoor_counter_create() - begin to count
 * @type: as in struct perf_event_attr; one whose counters belong to a CPU
 * @config: which counter of that type, as in struct perf_event_attr
 * @cpus: where; must outlive the counter
 *
 * Return: the counter, or an ERR_PTR().
 */
struct spoor_counter *spoor_counter_create(u32 type, u64 config, const struct cpumask *cpus)
{
	struct spoor_counter *counter;
	int err;

	if (type != PERF_TYPE_HARDWARE && type != PERF_TYPE_SOFTWARE &&
	    type != PERF_TYPE_HW_CACHE && type != PERF_TYPE_RAW)
		return ERR_PTR(-EINVAL);
	counter = kzalloc(sizeof(*counter), GFP_KERNEL_ACCOUNT);
	if (!counter)
		return ERR_PTR(-ENOMEM);
	counter->slots = alloc_percpu(struct slot);
	if (!counter->slots) {
		kfree(counter);
		return ERR_PTR(-ENOMEM);
	}

	counter->cpus = cpus;
	counter->attr.size = sizeof(counter->attr);
	counter->attr.type = type;
	counter->attr.config = config;
	counter->attr.pinned = true;
	counter->attr.disabled = true;
	INIT_WORK(&counter->renewal, renew);

	err = count_everywhere(counter);
	if (!err)
		return counter;
	spoor_counter_free(counter);
	return ERR_PTR(err);
}
