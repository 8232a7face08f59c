// SPDX-License-Identifier: GPL-2.0
#include "channel.h"
#include "event.h"

/**
 * spoor_miss() - count records that were wanted but could not be made
 * @event: whose
 * @records: how many
 *
 * From any context. A CPU that is not the channel's charges one that is.
 */
void spoor_miss(const struct spoor_event *event, u64 records)
{
	const struct cpumask *cpus = event->channel->cpus;
	unsigned int cpu = raw_smp_processor_id();

	if (event->extras & SPOOR_EXTRA_SILENT)
		return;
	if (!cpumask_test_cpu(cpu, cpus))
		cpu = cpumask_first(cpus);
	ring_miss(per_cpu_ptr(event->rings, cpu), records);
}
