/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The current task's ids. A probe may catch a task at any point of its exit,
 * with its pids gone; those then read as zero. With preemption off, all that
 * RCU guards stays.
 */
#ifndef SPOOR_CONTEXT_TASK_H
#define SPOOR_CONTEXT_TASK_H

#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>

static __always_inline struct task_struct *spoor_parent(void)
{
	return pid_alive(current) ? rcu_dereference_sched(current->real_parent) : NULL;
}

/* A pid's number in the current task's namespace, without the call that pid_vnr() is. */
static __always_inline pid_t spoor_virtual_number(const struct pid *pid)
{
	const struct pid *own = READ_ONCE(current->thread_pid);

	if (!own || !pid || pid->level < own->level ||
	    pid->numbers[own->level].ns != own->numbers[own->level].ns)
		return 0;
	return pid->numbers[own->level].nr;
}

static __always_inline pid_t spoor_ppid(void)
{
	struct task_struct *parent = spoor_parent();

	return parent ? parent->tgid : 0;
}

static __always_inline pid_t spoor_vtid(void)
{
	return spoor_virtual_number(task_pid(current));
}

static __always_inline pid_t spoor_vpid(void)
{
	return spoor_virtual_number(task_tgid(current));
}

static __always_inline pid_t spoor_vppid(void)
{
	struct task_struct *parent = spoor_parent();

	return parent ? spoor_virtual_number(task_tgid(parent)) : 0;
}

#endif
