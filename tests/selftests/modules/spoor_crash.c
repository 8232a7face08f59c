// SPDX-License-Identifier: GPL-2.0
/* Brings the kernel down in the way that a test writes to the parameter "how". */
#include <linux/blkdev.h>
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/smp.h>
#include <trace/events/block.h>
#include <trace/events/power.h>

static struct bio *nowhere;

static int oops(void *unused)
{
	/* On s390 the lowest addresses can be read, so this is the highest page. */
	return READ_ONCE(*(int *)-PAGE_SIZE);
}

static void spin(void *unused)
{
	local_irq_disable();
	for (;;)
		cpu_relax();
}

static atomic_t nr_waiting;

/* From the first line of the oops on, this would overwrite all that its CPU has recorded. */
static void flood(void *unused)
{
	atomic_inc(&nr_waiting);
	while (!READ_ONCE(oops_in_progress))
		cpu_relax();
	for (;;)
		trace_suspend_resume("flood", 0, true);
}

static int crash(const char *how, const struct kernel_param *param)
{
	if (sysfs_streq(how, "oops"))
		return PTR_ERR_OR_ZERO(kthread_run(oops, NULL, "spoor_oops"));
	if (sysfs_streq(how, "record")) {
		smp_call_function(flood, NULL, false);
		while (atomic_read(&nr_waiting) < num_online_cpus() - 1)
			cpu_relax();
		/* The probe faults with its record begun. */
		trace_block_bio_complete(NULL, READ_ONCE(nowhere));
	} else if (sysfs_streq(how, "hang")) {
		/* A console may need a thread or an interrupt to print. */
		pr_emerg("spoor_crash: all CPUs hang in a moment\n");
		msleep(300);
		preempt_disable();
		smp_call_function(spin, NULL, false);
		spin(NULL);
	}
	return -EINVAL;
}

static const struct kernel_param_ops crash_ops = { .set = crash };
module_param_cb(how, &crash_ops, NULL, 0200);
MODULE_PARM_DESC(how, "oops in a thread, fault in the middle of a record, or hang");

MODULE_DESCRIPTION("Crashes for spoor's tests");
MODULE_LICENSE("GPL");
