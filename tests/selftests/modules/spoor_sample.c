// SPDX-License-Identifier: GPL-2.0
/* Tracepoints that fire when a test writes "WHAT NUMBER [TEXT]" to the parameter "fire". */
#include <linux/completion.h>
#include <linux/interrupt.h>
#include <linux/irq_work.h>
#include <linux/kdev_t.h>
#include <linux/module.h>
#include <linux/nls.h>
#ifdef CONFIG_X86
#include <asm/nmi.h>
#endif

enum sample_colour {
	SAMPLE_RED,
	SAMPLE_BLUE
};

struct sample_triple {
	u8 bytes[3];
};

#define CREATE_TRACE_POINTS
#include "spoor_sample_events.h"

static long generation, nmis, deferred_number;
module_param(generation, long, 0444);
MODULE_PARM_DESC(generation, "The number in the event that the init function makes");
module_param(nmis, long, 0444);
MODULE_PARM_DESC(nmis, "NMIs seen so far, each with an event");

static DECLARE_COMPLETION(deferred);

static void in_interrupt_handler(struct irq_work *work)
{
	trace_sample_count(deferred_number);
}

static void in_tasklet(struct tasklet_struct *tasklet)
{
	trace_sample_count(deferred_number);
	complete(&deferred);
}

static struct irq_work irq_work = IRQ_WORK_INIT_HARD(in_interrupt_handler);
static DECLARE_TASKLET(tasklet, in_tasklet);

static bool fire_in_context(const char *what, long number)
{
	deferred_number = number;
	if (!strcmp(what, "task")) {
		trace_sample_count(number);
	} else if (!strcmp(what, "atomic")) {
		preempt_disable();
		local_irq_disable();
		trace_sample_count(number);
		local_irq_enable();
		preempt_enable();
	} else if (!strcmp(what, "softirq")) {
		tasklet_schedule(&tasklet);
		wait_for_completion(&deferred);
	} else if (!strcmp(what, "hardirq")) {
		irq_work_queue(&irq_work);
		irq_work_sync(&irq_work);
	} else {
		return false;
	}
	return true;
}

static int fire(const char *command, const struct kernel_param *param)
{
	char what[16], text[32] = "";
	DECLARE_BITMAP(bits, 64);
	u64 number;

	if (sscanf(command, "%15s %llu %31s", what, &number, text) < 2)
		return -EINVAL;

	if (!strcmp(what, "odd")) {
		bitmap_from_u64(bits, number);
		trace_sample_odd(number, text, bits);
	} else if (!strcmp(what, "large") && number < U16_MAX) {
		trace_sample_large(number, text[0]);
	} else if (!strcmp(what, "careless")) {
		trace_sample_careless(number);
	} else if (!strcmp(what, "forgetful")) {
		trace_sample_forgetful(number);
	} else if (!strcmp(what, "twelve")) {
		trace_sample_twelve(1, -2, 3, -4, 5, 6, 7, 8, -9, -10, number, -12);
	} else if (!strcmp(what, "count")) {
		for (long i = 0; i < number; i++) {
			trace_sample_count(i);
			cond_resched();
		}
	} else if (!fire_in_context(what, number)) {
		return -EINVAL;
	}
	return 0;
}

static const struct kernel_param_ops fire_ops = { .set = fire };
module_param_cb(fire, &fire_ops, NULL, 0200);

#ifdef CONFIG_X86
/* The monitor's NMIs come to one CPU. */
static int on_nmi(unsigned int type, struct pt_regs *regs)
{
	trace_sample_nmi(nmis++);
	return NMI_HANDLED;
}
#endif

static int __init sample_init(void)
{
	trace_sample_init(generation);
#ifdef CONFIG_X86
	return register_nmi_handler(NMI_UNKNOWN, on_nmi, 0, KBUILD_MODNAME);
#else
	return 0;
#endif
}

static void __exit sample_exit(void)
{
#ifdef CONFIG_X86
	unregister_nmi_handler(NMI_UNKNOWN, KBUILD_MODNAME);
#endif
	tasklet_kill(&tasklet);
}

module_init(sample_init);
module_exit(sample_exit);

MODULE_DESCRIPTION("Tracepoints for spoor's tests");
MODULE_LICENSE("GPL");
