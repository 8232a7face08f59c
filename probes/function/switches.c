// SPDX-License-Identifier: GPL-2.0
/*
 * Two switches mute every kprobe, and no module can read either: the sysctl
 * kernel.ftrace_enabled, and kprobes/enabled in debugfs.
 *
 * With the first off, a kprobe on a function's entry is accepted and never fires.
 * Worse, removing a kprobe then leaves stale flags in ftrace's record of the
 * function. Ftrace finds them later, warns and shuts itself down for good, and
 * from then on kprobes cannot be unregistered.
 *
 * So we do as live patches do, and register a permanent ftrace_ops before any
 * kprobe: that fails if the switch is off, and keeps it on otherwise.
 *
 * The second cannot be held, but a kprobe on a function of our own tells its state.
 */
#include <linux/ftrace.h>
#include <linux/kprobes.h>
#include <linux/module.h>

#include "switches.h"

static unsigned int holders;

#ifdef CONFIG_KPROBES_ON_FTRACE
static struct ftrace_ops permanent_ops;

static void ignore_call(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			struct ftrace_regs *regs)
{
}

static int hold_ftrace(void)
{
	int err;

	if (permanent_ops.flags & FTRACE_OPS_FL_ENABLED)
		return -ENODEV;
	permanent_ops = (struct ftrace_ops){
		.func = ignore_call,
		.flags = FTRACE_OPS_FL_PERMANENT,
	};
	/* An empty filter means every function, so it gets one that is seldom called. */
	err = ftrace_set_filter_ip(&permanent_ops, (unsigned long)register_kprobes, 0, 0);
	if (!err)
		err = register_ftrace_function(&permanent_ops);
	if (err)
		ftrace_free_filter(&permanent_ops);
	return err == -EBUSY ? -ENODEV : err;
}

static void release_ftrace(void)
{
	/* Once ftrace has shut itself down after a fault, it lets go of nothing. */
	if (unregister_ftrace_function(&permanent_ops))
		__module_get(THIS_MODULE);
	else
		ftrace_free_filter(&permanent_ops);
}
#else
static int hold_ftrace(void)
{
	return 0;
}

static void release_ftrace(void)
{
}
#endif

static struct kprobe test_probe;
static bool test_probe_fired;

static noinline void test_target(void)
{
	barrier();
}

/* Running after the instruction, it spares the kernel the work of optimising the probe. */
static void on_test_target(struct kprobe *probe, struct pt_regs *regs, unsigned long flags)
{
	WRITE_ONCE(test_probe_fired, true);
}
NOKPROBE_SYMBOL(on_test_target);

/* Return: whether kprobes fire at this moment. */
bool spoor_kprobes_armed(void)
{
	void (*target)(void) = test_target;

	/* The compiler must call the function itself, and not a copy of it. */
	OPTIMIZER_HIDE_VAR(target);
	WRITE_ONCE(test_probe_fired, false);
	target();
	return READ_ONCE(test_probe_fired);
}

/* Return: 0, -ENODEV if ftrace is off and kprobes need it, or another negative errno. */
int spoor_switches_hold(void)
{
	int err;

	if (!holders) {
		err = hold_ftrace();
		if (err)
			return err;
		test_probe = (struct kprobe){
			.addr = (void *)test_target,
			.post_handler = on_test_target,
		};
		err = register_kprobe(&test_probe);
		if (err) {
			release_ftrace();
			return err;
		}
	}
	holders++;
	return 0;
}

void spoor_switches_release(void)
{
	if (--holders)
		return;
	unregister_kprobe(&test_probe);
	release_ftrace();
}
