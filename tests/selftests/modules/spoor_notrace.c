// SPDX-License-Identifier: GPL-2.0
/* A function with the name of one of spoor_target's, but which cannot be probed. */
#include <linux/module.h>

static notrace __used long target_sum(long number)
{
	return number - 1;
}

static void __exit notrace_exit(void)
{
}
module_exit(notrace_exit);

MODULE_DESCRIPTION("A function that refuses kprobes, for spoor's tests");
MODULE_LICENSE("GPL");
