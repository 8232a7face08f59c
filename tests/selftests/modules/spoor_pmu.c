// SPDX-License-Identifier: GPL-2.0
/*
 * A stand-in for the processor's PMU, which the emulator lacks. As x86's does, it fires msr:rdpmc
 * at each read, and reads again until nobody else has updated the count meanwhile.
 */
#include <linux/module.h>
#include <linux/perf_event.h>
#ifdef CONFIG_X86
#include <asm/msr.h>
#endif

static DEFINE_PER_CPU(u64, hardware);

static noinline u64 read_hardware(void)
{
	u64 count = this_cpu_inc_return(hardware);

#ifdef CONFIG_X86
	do_trace_rdpmc(0, count, 0);
#endif
	return count;
}

static void pmu_read(struct perf_event *event)
{
	u64 before, now;

	do {
		before = local64_read(&event->hw.prev_count);
		now = read_hardware();
	} while (local64_cmpxchg(&event->hw.prev_count, before, now) != before);
	local64_add(now - before, &event->count);
}

static int pmu_event_init(struct perf_event *event)
{
	return event->attr.type == PERF_TYPE_HARDWARE && !is_sampling_event(event) ? 0 : -ENOENT;
}

static int pmu_add(struct perf_event *event, int flags)
{
	return 0;
}

static void pmu_do_nothing(struct perf_event *event, int flags)
{
}

static struct pmu pmu = {
	.module = THIS_MODULE,
	.task_ctx_nr = perf_invalid_context,
	.event_init = pmu_event_init,
	.add = pmu_add,
	.del = pmu_do_nothing,
	.start = pmu_do_nothing,
	.stop = pmu_do_nothing,
	.read = pmu_read,
};

static int __init pmu_init(void)
{
	return perf_pmu_register(&pmu, "cpu", PERF_TYPE_RAW);
}

static void __exit pmu_exit(void)
{
	perf_pmu_unregister(&pmu);
}

module_init(pmu_init);
module_exit(pmu_exit);

MODULE_DESCRIPTION("A PMU for spoor's tests");
MODULE_LICENSE("GPL");
