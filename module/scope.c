// SPDX-License-Identifier: GPL-2.0
/*
 * Which tasks a session follows. Processes are a bitmap over all possible ids,
 * so the test costs the same however many there are. Every new process gets its
 * bit from the one that forked it: nothing need be done at exit, a reused id
 * inherits nothing, and an orphan stays followed.
 *
 * A service's cgroup is removed and made again when it restarts. The new one is
 * taken up inside its mkdir, before any task can enter it, so nothing is missed.
 */
#include <linux/cgroup.h>
#include <linux/pid.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>
#include <trace/events/cgroup.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>

#include "event.h"
#include "hook.h"
#include "scope.h"

#ifdef CONFIG_CGROUPS
/* Orders the adding of a cgroup against the mkdir of its successor. */
static DEFINE_RAW_SPINLOCK(mkdir_lock);

bool spoor_scope_has_cgroup(const struct spoor_scope *scope, struct task_struct *task)
{
	struct cgroup *cgroup = rcu_dereference_sched(task->cgroups)->dfl_cgrp;
	/* Pairs with add_cgroup(). */
	unsigned int count = smp_load_acquire(&scope->nr_cgroups);

	while (count--) {
		const struct spoor_scope_cgroup *followed = &scope->cgroups[count];
		u64 id;

		if (cgroup->level < followed->level)
			continue;
		id = cgroup_id(cgroup->ancestors[followed->level]);
		/* Pairs with on_mkdir(), so that the old id is seen in one place or the other. */
		if (id == atomic64_read_acquire(&followed->id) ||
		    id == atomic64_read(&followed->previous_id))
			return true;
	}
	return false;
}

static void on_mkdir(void *data, struct cgroup *cgroup, const char *path)
{
	struct spoor_scope *scope = data;

	raw_spin_lock(&mkdir_lock);
	for (unsigned int i = 0; i < scope->nr_cgroups; i++) {
		struct spoor_scope_cgroup *followed = &scope->cgroups[i];

		if (!followed->path || followed->root != cgroup->root ||
		    strcmp(followed->path, path))
			continue;
		atomic64_set(&followed->previous_id, atomic64_read(&followed->id));
		/* Pairs with spoor_scope_has_cgroup(). */
		atomic64_set_release(&followed->id, cgroup_id(cgroup));
	}
	raw_spin_unlock(&mkdir_lock);
}

static int watch_mkdir(struct spoor_scope *scope)
{
	int err = scope->watches_mkdir ? 0 : spoor_hook_first("cgroup_mkdir", on_mkdir, scope);

	check_trace_callback_type_cgroup_mkdir(on_mkdir);
	scope->watches_mkdir = !err;
	return err;
}

static bool unwatch_mkdir(struct spoor_scope *scope)
{
	if (!scope->watches_mkdir)
		return false;
	spoor_unhook("cgroup_mkdir", on_mkdir, scope);
	scope->watches_mkdir = false;
	return true;
}

static char *path_of(struct cgroup *cgroup)
{
	/* Some kernels cut a path without a word, which only one byte too many can show. */
	size_t size = SPOOR_MAX_CGROUP_PATH + 2;
	char *path = kmalloc(size, GFP_KERNEL_ACCOUNT);
	int length;

	if (!path)
		return ERR_PTR(-ENOMEM);
	length = cgroup_path(cgroup, path, size);
	if (length >= 0 && length <= SPOOR_MAX_CGROUP_PATH)
		return path;
	kfree(path);
	return ERR_PTR(-ENAMETOOLONG);
}

/* If it is still online, on_mkdir() has yet to see its successor. */
static int add_cgroup(struct spoor_scope *scope, struct cgroup *cgroup, char *path)
{
	bool online;

	scope->cgroups[scope->nr_cgroups] = (struct spoor_scope_cgroup){
		.id = ATOMIC64_INIT(cgroup_id(cgroup)),
		.level = cgroup->level,
		.root = cgroup->root,
		.path = path,
	};
	raw_spin_lock_irq(&mkdir_lock);
	online = READ_ONCE(cgroup->self.flags) & CSS_ONLINE;
	/* Pairs with spoor_scope_has_cgroup(). */
	smp_store_release(&scope->nr_cgroups, scope->nr_cgroups + online);
	raw_spin_unlock_irq(&mkdir_lock);
	return online ? 0 : -ENOENT;
}

static int add_cgroup_by_path(struct spoor_scope *scope, struct cgroup *cgroup)
{
	char *path = path_of(cgroup);
	int err;

	if (IS_ERR(path))
		return PTR_ERR(path);
	err = watch_mkdir(scope) ?: add_cgroup(scope, cgroup, path);
	if (err)
		kfree(path);
	return err;
}

static int follow_cgroup(struct spoor_scope *scope, int fd, bool by_path)
{
	struct cgroup *cgroup;
	int err;

	if (scope->nr_cgroups == SPOOR_MAX_CGROUPS)
		return -ENOSPC;
	cgroup = cgroup_get_from_fd(fd);
	if (IS_ERR(cgroup))
		return PTR_ERR(cgroup);
	err = by_path ? add_cgroup_by_path(scope, cgroup) : add_cgroup(scope, cgroup, NULL);
	cgroup_put(cgroup);
	return err;
}
#else
bool spoor_scope_has_cgroup(const struct spoor_scope *scope, struct task_struct *task)
{
	return false;
}

static bool unwatch_mkdir(struct spoor_scope *scope)
{
	return false;
}

static int follow_cgroup(struct spoor_scope *scope, int fd, bool by_path)
{
	return -EOPNOTSUPP;
}
#endif

/**
 * spoor_scope_exec() - the current task is about to exec, or has; from a probe
 * @scope: of any session
 */
void spoor_scope_exec(struct spoor_scope *scope)
{
	if (READ_ONCE(scope->awaited) == current->tgid &&
	    cmpxchg(&scope->awaited, current->tgid, 0) == current->tgid)
		set_bit(current->tgid, scope->processes);
}

static void on_exec(void *scope, struct task_struct *task, pid_t old_pid, struct linux_binprm *bprm)
{
	spoor_scope_exec(scope);
}

static void on_new_task(void *data, struct task_struct *task, spoor_clone_flags flags)
{
	struct spoor_scope *scope = data;

	if (!thread_group_leader(task))
		return;
	if (READ_ONCE(scope->awaited) == task->tgid)
		cmpxchg(&scope->awaited, task->tgid, 0);

	clear_bit(task->tgid, scope->processes);
	/* FORK: either we see the parent's bit, or follow_tree() sets the child's after us. */
	smp_mb__after_atomic();
	if (test_bit(current->tgid, scope->processes))
		set_bit(task->tgid, scope->processes);
}

static int attach(struct spoor_scope *scope)
{
	unsigned long *processes = spoor_alloc_pid_bitmap();
	int err;

	check_trace_callback_type_task_newtask(on_new_task);
	check_trace_callback_type_sched_process_exec(on_exec);

	if (!processes)
		return -ENOMEM;
	/* Zeroed before spoor_scope_has() can reach it, through the pointer. */
	smp_store_release(&scope->processes, processes);

	err = spoor_hook_first("sched_process_exec", on_exec, scope);
	if (err)
		goto err_free;
	err = spoor_hook_first("task_newtask", on_new_task, scope);
	if (err)
		goto err_exec;
	scope->attached = true;
	return 0;

err_exec:
	spoor_unhook("sched_process_exec", on_exec, scope);
err_free:
	WRITE_ONCE(scope->processes, NULL);
	spoor_synchronize();
	vfree(processes);
	return err;
}

static bool descends(struct task_struct *task, pid_t ancestor)
{
	while (task->tgid && task->tgid != ancestor && pid_alive(task))
		task = rcu_dereference(task->real_parent);
	return task->tgid == ancestor;
}

/* Older processes come first in the list, and one that is forked meanwhile joins its end. */
static void follow_tree(struct spoor_scope *scope, pid_t root)
{
	struct task_struct *task;

	set_bit(root, scope->processes);
	rcu_read_lock();
	for_each_process(task) {
		/* FORK: pairs with on_new_task(). */
		smp_mb();
		if (descends(task, root))
			set_bit(task->tgid, scope->processes);
	}
	rcu_read_unlock();
}

/* Return: the kernel's id for the process of a thread in the caller's namespace, or 0. */
pid_t spoor_find_process(pid_t number)
{
	struct task_struct *task;
	pid_t tgid;

	rcu_read_lock();
	task = pid_task(find_vpid(number), PIDTYPE_PID);
	tgid = task ? task->tgid : 0;
	rcu_read_unlock();
	return tgid;
}

/**
 * spoor_scope_follow() - widen a scope
 * @scope: under its session's lock
 * @request: of SPOOR_FOLLOW
 *
 * Return: 0 or a negative errno.
 */
int spoor_scope_follow(struct spoor_scope *scope, const struct spoor_follow *request)
{
	bool from_exec = request->flags & SPOOR_FOLLOW_FROM_EXEC;
	bool by_path = request->flags & SPOOR_FOLLOW_PATH;
	pid_t tgid;
	int err;

	if (request->flags & SPOOR_FOLLOW_CGROUP)
		return from_exec ? -EINVAL : follow_cgroup(scope, request->target, by_path);
	if (by_path || request->target <= 0)
		return -EINVAL;
	if (from_exec && READ_ONCE(scope->awaited))
		return -EBUSY;

	tgid = spoor_find_process(request->target);
	if (!tgid)
		return -ESRCH;
	err = scope->attached ? 0 : attach(scope);
	if (err)
		return err;

	if (from_exec)
		WRITE_ONCE(scope->awaited, tgid);
	else
		follow_tree(scope, tgid);
	return 0;
}

/* Return: 0 if the process is in scope, or will be at its exec; else a negative errno. */
int spoor_scope_query(struct spoor_scope *scope, const struct spoor_follow *request)
{
	struct task_struct *task;
	bool followed;

	if (request->flags != SPOOR_FOLLOW_QUERY || request->target <= 0)
		return -EINVAL;

	preempt_disable();
	rcu_read_lock();
	task = pid_task(find_vpid(request->target), PIDTYPE_PID);
	followed = task && (!spoor_scope_is_set(scope) || spoor_scope_has(scope, task) ||
			    task->tgid == READ_ONCE(scope->awaited));
	rcu_read_unlock();
	preempt_enable();
	return followed ? 0 : -ESRCH;
}

/* Return: whether spoor_synchronize() must come before spoor_scope_free(). */
bool spoor_scope_detach(struct spoor_scope *scope)
{
	bool detached = unwatch_mkdir(scope);

	if (!scope->attached)
		return detached;
	spoor_unhook("task_newtask", on_new_task, scope);
	spoor_unhook("sched_process_exec", on_exec, scope);
	scope->attached = false;
	return true;
}

void spoor_scope_free(struct spoor_scope *scope)
{
	for (unsigned int i = 0; i < scope->nr_cgroups; i++)
		kfree(scope->cgroups[i].path);
	vfree(scope->processes);
}
