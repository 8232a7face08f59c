/* SPDX-License-Identifier: GPL-2.0 */
/* The breakpoints of a user function. */
#ifndef SPOOR_SITES_H
#define SPOOR_SITES_H

#include <linux/workqueue.h>

#include "breakpoint.h"
#include "call_table.h"

#define SITE_WAYS_OUT (SPOOR_SITE_RETURN | SPOOR_SITE_TAIL_CALL | SPOOR_SITE_HOOK_RETURN)

/**
 * struct user_code - where a function lies
 * @path: holds the file and its mount
 * @inode: the one that is mapped, which under an overlay is not that of @path
 * @modified: when the file was, as the sites were given
 * @size: of the file at that time
 * @sites: checked, with their locations prepared
 * @nr_sites: how many
 * @nr_arguments: in each entry
 * @returns: some site is a way out
 */
struct user_code {
	struct path path;
	struct inode *inode;
	struct timespec64 modified;
	loff_t size;
	struct spoor_site *sites;
	u32 nr_sites;
	u32 nr_arguments;
	bool returns;
};

struct user_site {
	struct breakpoint breakpoint;
	struct user_function *function;
	const struct spoor_site *site;
};

/**
 * struct user_function - a function's probe
 * @probe: its sources
 * @code: with a copy of the sites, and references of its own
 * @calls: under way, if it returns
 * @ignored_tgid: that of its sources
 * @inserter: the task that is inserting the breakpoints, or NULL
 * @widenings: those of the scope that the breakpoints have caught up with
 * @watches_cgroups: it is hooked to the moves between cgroups
 * @catch_up: gives breakpoints to the processes that have come into scope
 * @sites: one for each of the code's
 */
struct user_function {
	struct function_probe probe;
	struct user_code code;
	struct call_table calls;
	pid_t ignored_tgid;
	struct task_struct *inserter;
	unsigned int widenings;
	bool watches_cgroups;
	struct work_struct catch_up;
	struct user_site sites[];
};

int sites_insert(struct user_function *function);
void sites_follow_scope(struct user_function *function);
void sites_remove(struct user_function *function);

#endif
