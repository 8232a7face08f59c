// SPDX-License-Identifier: GPL-2.0
/*
 * What the arguments and results of system calls mean. Prototypes do not say,
 * but their names are regular enough for a few rules, which also fit calls that
 * are yet to come. What has a meaning only for some commands gets none here.
 */
#include <linux/string.h>

#include "syscall.h"

/**
 * struct role_rule - the meaning of some fields; the first rule that fits counts
 * @calls: their calls' names, or NULL for any
 * @types: their types, or NULL for any
 * @names: their names, or NULL for any
 * @roles: SPOOR_ROLE_*
 */
struct role_rule {
	const char *calls;
	const char *types;
	const char *names;
	u32 roles;
};

static const struct role_rule text_rules[] = {
	/* The contents of a new link are never looked up. */
	{ "symlink%", NULL, "oldname|old", 0 },
	{ NULL, NULL, "filename|path|pathname|oldname|newname|from_path%|to_path%",
	  SPOOR_ROLE_PATH },
	{ NULL, NULL, "dir_name|new_root|put_old|special|specialfile|library", SPOOR_ROLE_PATH },
	{ "umount%|acct|name_to_handle_at|spu_create", NULL, "name", SPOOR_ROLE_PATH },
	{}
};

static const struct role_rule number_rules[] = {
	{ "close_range|waitid", NULL, NULL, 0 },
	{ NULL, NULL, "fd|fd_in|fd_out|fdin|fdout|in_fd|out_fd|oldfd|newfd|fildes", SPOOR_ROLE_FD },
	{ NULL, NULL, "dfd|olddfd|newdfd|from_dfd|to_dfd|mountdirfd|epfd|ufd|pidfd",
	  SPOOR_ROLE_FD },
	{ NULL, NULL, "fs_fd|fanotify_fd|group_fd|kernel_fd|initrd_fd|ruleset_fd", SPOOR_ROLE_FD },
	{ NULL, NULL, "mqdes", SPOOR_ROLE_FD },
	{ NULL, "pid_t|compat_pid_t", NULL, SPOOR_ROLE_VPID },
	{ "ptrace", NULL, "pid", SPOOR_ROLE_VPID },
	{}
};

static const struct role_rule result_rules[] = {
	{ "open|openat%|open_by_handle_at|open_tree%|creat|mq_open", .roles = SPOOR_ROLE_FD },
	{ "dup|dup2|dup3|socket|accept%|epoll_create%|eventfd%|signalfd%", .roles = SPOOR_ROLE_FD },
	{ "timerfd_create|inotify_init%|fanotify_init|memfd_%", .roles = SPOOR_ROLE_FD },
	{ "userfaultfd|perf_event_open|pidfd_open|pidfd_getfd", .roles = SPOOR_ROLE_FD },
	{ "fsopen|fsmount|fspick|io_uring_setup", .roles = SPOOR_ROLE_FD },
	{ "fork|vfork|clone|clone3|wait4|waitpid|set_tid_address", .roles = SPOOR_ROLE_VPID },
	{ "getpid|getppid|gettid|getpgid|getpgrp|getsid|setsid", .roles = SPOOR_ROLE_VPID },
	{}
};

/* Whether @word is in @list, whose words '|' separates and '%' makes prefixes. NULL lists all. */
bool syscall_listed(const char *list, const char *word)
{
	if (!list)
		return true;
	do {
		const char *rest = word;

		for (; *rest && *rest == *list; rest++)
			list++;
		if (*list == '%' || (!*rest && (*list == '|' || !*list)))
			return true;
		list = strchrnul(list, '|');
	} while (*list++);
	return false;
}

static u32 find_roles(const struct role_rule *rule, const char *call, const char *type,
		      const char *name)
{
	for (; rule->calls || rule->types || rule->names; rule++) {
		if (syscall_listed(rule->calls, call) && syscall_listed(rule->types, type) &&
		    syscall_listed(rule->names, name))
			break;
	}
	return rule->roles;
}

u32 syscall_text_roles(const char *call, const char *name)
{
	return find_roles(text_rules, call, "", name);
}

u32 syscall_number_roles(const char *call, const char *type, const char *name)
{
	return find_roles(number_rules, call, type, name);
}

u32 syscall_result_roles(const char *call)
{
	return SPOOR_ROLE_ERRNO | find_roles(result_rules, call, "", "");
}
