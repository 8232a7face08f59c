// SPDX-License-Identifier: GPL-2.0
/*
 * Whoever shows events as they happen must not see the processes that carry its output, or
 * each line would cause more. As in a scope, every new process has its bits set afresh, so a
 * reused id inherits nothing.
 */
#include <linux/sched/signal.h>
#include <linux/vmalloc.h>
#include <trace/events/task.h>

#include "exclusion.h"
#include "hook.h"
#include "memory.h"
#include "scope.h"

static void on_new_task(void *data, struct task_struct *task, spoor_clone_flags flags)
{
	struct spoor_exclusion *exclusion = data;
	bool inherits = test_bit(current->tgid, exclusion->parents);

	if (!thread_group_leader(task))
		return;
	assign_bit(task->tgid, exclusion->processes, inherits);
	assign_bit(task->tgid, exclusion->parents, inherits);
}

static int attach(struct spoor_exclusion *exclusion)
{
	int err;

	check_trace_callback_type_task_newtask(on_new_task);

	exclusion->processes = exclusion->processes ?: spoor_alloc_pid_bitmap();
	exclusion->parents = exclusion->parents ?: spoor_alloc_pid_bitmap();
	if (!exclusion->processes || !exclusion->parents)
		return -ENOMEM;
	err = spoor_hook_first("task_newtask", on_new_task, exclusion);
	exclusion->attached = !err;
	return err;
}

/**
 * spoor_exclusion_add() - leave a process out
 * @exclusion: of a session that has not started, under its lock
 * @request: of SPOOR_FOLLOW
 *
 * Return: 0 or a negative errno.
 */
int spoor_exclusion_add(struct spoor_exclusion *exclusion, const struct spoor_follow *request)
{
	pid_t tgid;
	int err;

	if ((request->flags & ~SPOOR_FOLLOW_CHILDREN) != SPOOR_FOLLOW_EXCLUDE ||
	    request->target <= 0)
		return -EINVAL;
	tgid = spoor_find_process(request->target);
	if (!tgid)
		return -ESRCH;
	err = exclusion->attached ? 0 : attach(exclusion);
	if (err)
		return err;

	set_bit(tgid, exclusion->processes);
	if (request->flags & SPOOR_FOLLOW_CHILDREN)
		set_bit(tgid, exclusion->parents);
	return 0;
}

/* Return: whether spoor_synchronize() must come before spoor_exclusion_free(). */
bool spoor_exclusion_detach(struct spoor_exclusion *exclusion)
{
	if (!exclusion->attached)
		return false;
	spoor_unhook("task_newtask", on_new_task, exclusion);
	exclusion->attached = false;
	return true;
}

void spoor_exclusion_free(struct spoor_exclusion *exclusion)
{
	vfree(exclusion->processes);
	vfree(exclusion->parents);
}
