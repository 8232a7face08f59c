// SPDX-License-Identifier: GPL-2.0
/* Functions to put kprobes on. Writing a number to a parameter calls them. */
#include <linux/kprobes.h>
#include <linux/module.h>

/* Calls go through pointers, so that the compiler keeps each function as it is written. */
#define CALL(function, ...)                           \
	({                                            \
		typeof(function) *pointer = function; \
		OPTIMIZER_HIDE_VAR(pointer);          \
		pointer(__VA_ARGS__);                 \
	})

static long target_sum(long a, long b, long c, long d, long e, long f)
{
	return a + b + c + d + e + f;
}

static long target_outer(long number)
{
	return number + 1;
}

static notrace long target_notrace(long number)
{
	return number + 2;
}

/* The kernel has one of this name too. */
static long path_openat(long number)
{
	return number + 3;
}

static int call(const char *text, const struct kernel_param *param)
{
	long number;
	int err = kstrtol(text, 0, &number);

	if (err)
		return err;
	CALL(target_sum, number, 20, 300, 4000, 50000, -600000);
	CALL(target_notrace, number);
	CALL(path_openat, number);
	return 0;
}

static const struct kernel_param_ops call_ops = { .set = call };
module_param_cb(call, &call_ops, NULL, 0200);

static int call_from_kprobe(struct kprobe *probe, struct pt_regs *regs)
{
	CALL(target_sum, 0, 0, 0, 0, 0, 0);
	return 0;
}

/* No kprobe fires inside another's handler: the kernel counts a miss. */
static int miss(const char *text, const struct kernel_param *param)
{
	static struct kprobe probe;
	long count;
	int err = kstrtol(text, 0, &count);

	probe = (struct kprobe){ .addr = (void *)target_outer, .pre_handler = call_from_kprobe };
	err = err ?: register_kprobe(&probe);
	if (err)
		return err;
	while (count-- > 0)
		CALL(target_outer, count);
	unregister_kprobe(&probe);
	return 0;
}

static const struct kernel_param_ops miss_ops = { .set = miss };
module_param_cb(miss, &miss_ops, NULL, 0200);

static void __exit target_exit(void)
{
}
module_exit(target_exit);

MODULE_DESCRIPTION("Functions for the tests of spoor's kprobes");
MODULE_LICENSE("GPL");
