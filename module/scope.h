/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_SCOPE_H
#define SPOOR_SCOPE_H

#include <linux/bitops.h>
#include <linux/sched.h>

#include "abi/spoor_ioctl.h"
#include "limits.h"

/**
 * struct spoor_scope_cgroup - a cgroup, known by its id so that it is not kept from being freed
 * @id: of the cgroup that is followed
 * @previous_id: of the one that was at @path before, whose last tasks may still be dying
 * @level: its depth in the hierarchy
 * @root: that hierarchy
 * @path: at which a new cgroup takes its place, or NULL
 */
struct spoor_scope_cgroup {
	atomic64_t id;
	atomic64_t previous_id;
	int level;
	const struct cgroup_root *root;
	char *path;
};

/**
 * struct spoor_scope - the tasks that a session follows; all zero for every task
 * @processes: a bit for each thread group id, or NULL
 * @awaited: the process to follow once it execs, or 0
 * @attached: to the tracepoints that keep @processes true
 * @watches_mkdir: attached to the tracepoint that keeps @cgroups true
 * @widenings: counts the additions to the scope, so that uprobes can tell when it has grown
 * @nr_cgroups: in @cgroups
 * @cgroups: each with those below it
 */
struct spoor_scope {
	unsigned long *processes;
	pid_t awaited;
	bool attached;
	bool watches_mkdir;
	unsigned int widenings;
	unsigned int nr_cgroups;
	struct spoor_scope_cgroup cgroups[SPOOR_MAX_CGROUPS];
};

pid_t spoor_find_process(pid_t number);

int spoor_scope_follow(struct spoor_scope *scope, const struct spoor_follow *request);
int spoor_scope_query(struct spoor_scope *scope, const struct spoor_follow *request);
void spoor_scope_exec(struct spoor_scope *scope);
bool spoor_scope_detach(struct spoor_scope *scope);
void spoor_scope_free(struct spoor_scope *scope);
bool spoor_scope_has_cgroup(const struct spoor_scope *scope, struct task_struct *task);

static inline bool spoor_scope_is_set(const struct spoor_scope *scope)
{
	return scope->processes || scope->nr_cgroups;
}

/* From a probe. */
static __always_inline bool spoor_scope_has(const struct spoor_scope *scope,
					    struct task_struct *task)
{
	const unsigned long *processes = READ_ONCE(scope->processes);

	if (processes && test_bit((unsigned int)task->tgid, processes))
		return true;
	return READ_ONCE(scope->nr_cgroups) && spoor_scope_has_cgroup(scope, task);
}

#endif
