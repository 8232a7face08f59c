// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the kernel functions that spoor's probes reach: those that are entered with preemption off
 * and with spoor's code on the stack. /proc/spoor_callees lists them.
 */
#include <linux/ftrace.h>
#include <linux/hash.h>
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>
#include <linux/stacktrace.h>

#ifdef CONFIG_FUNCTION_TRACER
#define TABLE_BITS 12
#define DEPTH	   12

static unsigned long first, last;
module_param(first, ulong, 0444);
MODULE_PARM_DESC(first, "The lowest address of spoor's code");
module_param(last, ulong, 0444);
MODULE_PARM_DESC(last, "The highest");

static int tgid;
module_param(tgid, int, 0644);
MODULE_PARM_DESC(tgid, "The process to look at");

static unsigned long callees[1 << TABLE_BITS];

static notrace unsigned long *slot_of(unsigned long ip)
{
	u32 index = hash_long(ip, TABLE_BITS);

	for (int i = 0; i < ARRAY_SIZE(callees) && callees[index] && callees[index] != ip; i++)
		index = (index + 1) % ARRAY_SIZE(callees);
	return &callees[index];
}

static notrace void on_call(unsigned long ip, unsigned long parent, struct ftrace_ops *ops,
			    struct ftrace_regs *regs)
{
	unsigned long stack[DEPTH];
	unsigned int depth;

	/* ftrace itself has turned preemption off once. */
	if (current->tgid != READ_ONCE(tgid) || (preempt_count() & PREEMPT_MASK) < 2 ||
	    *slot_of(ip))
		return;
	depth = stack_trace_save(stack, DEPTH, 0);
	while (depth--)
		if (stack[depth] >= first && stack[depth] <= last)
			cmpxchg(slot_of(ip), 0, ip);
}

static struct ftrace_ops ops = { .func = on_call,
				 .flags = FTRACE_OPS_FL_RECURSION | FTRACE_OPS_FL_RCU };

static int show(struct seq_file *file, void *unused)
{
	for (int i = 0; i < ARRAY_SIZE(callees); i++)
		if (callees[i])
			seq_printf(file, "%ps\n", (void *)callees[i]);
	return 0;
}

static int __init callees_init(void)
{
	int err = register_ftrace_function(&ops);

	if (!err)
		proc_create_single(KBUILD_MODNAME, 0400, NULL, show);
	return err;
}

static void __exit callees_exit(void)
{
	remove_proc_entry(KBUILD_MODNAME, NULL);
	unregister_ftrace_function(&ops);
}

module_init(callees_init);
module_exit(callees_exit);
#endif

MODULE_DESCRIPTION("Lists what spoor's probes call, for its tests");
MODULE_LICENSE("GPL");
