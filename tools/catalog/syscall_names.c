// SPDX-License-Identifier: GPL-2.0
/*
 * Names for the arguments of system calls. The kernel does not describe these, so the values come
 * from the headers of the machine that spoor is built for.
 */
#include <stdlib.h>
#include <string.h>

#include "tools/catalog/syscall_names.h"
#include "tools/catalog/syscall_tables.h"

#define LAST_ERRNO 255

#define ENUM   SPOOR_NAMING_ENUM
#define VALUES SPOOR_NAMING_VALUES
#define FLAGS  SPOOR_NAMING_FLAGS

static const struct spoor_case fcntl_arguments[] = {
	{ F_SETFD, descriptor_flags, FLAGS },
	{ F_SETFL, open_flags, FLAGS },
	{ F_SETSIG, signals, VALUES },
	{ F_SETLEASE, lock_types, VALUES },
	{ F_NOTIFY, notify_events, FLAGS },
	{ F_ADD_SEALS, seals, FLAGS },
	{},
};

static const struct spoor_case fcntl_results[] = {
	{ F_GETFD, descriptor_flags, FLAGS }, { F_GETFL, open_flags, FLAGS },
	{ F_GETSIG, signals, VALUES },	      { F_GETLEASE, lock_types, VALUES },
	{ F_GET_SEALS, seals, FLAGS },	      {},
};

static const struct spoor_case prctl_arguments[] = {
	{ PR_SET_PDEATHSIG, signals, VALUES },
	{ PR_CAPBSET_READ, capabilities, VALUES },
	{ PR_CAPBSET_DROP, capabilities, VALUES },
	{ PR_CAP_AMBIENT, ambient_changes, VALUES },
	{ PR_SET_SECCOMP, seccomp_modes, VALUES },
	{ PR_SET_MM, memory_map_parts, VALUES },
	{},
};

static const struct spoor_case options_by_level[] = {
	{ SOL_SOCKET, socket_options, VALUES },
	{ IPPROTO_IP, ip_options, VALUES },
	{ IPPROTO_IPV6, ipv6_options, VALUES },
	{ IPPROTO_TCP, tcp_options, VALUES },
	{ IPPROTO_UDP, udp_options, VALUES },
	{ SOL_NETLINK, netlink_options, VALUES },
	{},
};

static const struct spoor_case protocols_by_family[] = {
	{ AF_INET, ip_protocols, VALUES },
	{ AF_INET6, ip_protocols, VALUES },
	{ AF_NETLINK, netlink_protocols, VALUES },
	{},
};

static const struct spoor_case child_statuses[] = {
	{ CLD_KILLED, signals, VALUES },    { CLD_DUMPED, signals, VALUES },
	{ CLD_TRAPPED, signals, VALUES },   { CLD_STOPPED, signals, VALUES },
	{ CLD_CONTINUED, signals, VALUES }, {},
};

static const struct spoor_case futex_bitsets[] = {
	{ FUTEX_WAIT_BITSET, any_bitset, VALUES, FUTEX_OP_BITS },
	{ FUTEX_WAKE_BITSET, any_bitset, VALUES, FUTEX_OP_BITS },
	{},
};

static const struct spoor_case seccomp_arguments[] = {
	{ SECCOMP_SET_MODE_FILTER, seccomp_flags, FLAGS },
	{},
};

/* The first rule that fits applies. Lists are of words; NULL sources are all system calls. */
static const struct rule {
	const char *sources;
	const char *fields;
	const struct spoor_name *names;
	enum spoor_naming naming;
	unsigned int base;
	const char *word;
	const struct spoor_case *cases;
	const char *selector;
} rules[] = {
	{ NULL, "dfd olddfd newdfd from_dfd to_dfd mountdirfd", at_cwd, VALUES },
	{ "execveat", "fd", at_cwd, VALUES },
	{ "open openat openat2 open_by_handle_at mq_open", "flags oflag", open_flags, FLAGS },
	{ "pipe2 dup3 userfaultfd", "flags", fd_flags, FLAGS },
	{ "epoll_create1", "flags", epoll_flags, FLAGS },
	{ "inotify_init1", "flags", inotify_flags, FLAGS },
	{ "inotify_add_watch", "mask", inotify_events, FLAGS },
	{ "eventfd2", "flags", eventfd_flags, FLAGS },
	{ "signalfd4", "flags", signalfd_flags, FLAGS },
	{ "timerfd_create", "flags", new_timerfd_flags, FLAGS },
	{ "timerfd_settime timerfd_settime64", "flags", timerfd_flags, FLAGS },
	{ "statx", "flags", statx_flags, FLAGS },
	{ "statx", "mask statbuf_mask", statx_masks, FLAGS },
	{ "utimensat_time64 name_to_handle_at mount_setattr", "flag flags", at_flags, FLAGS },
	{ "newfstatat fstatat64 fchownat fchmodat2 linkat utimensat execveat", "flag flags",
	  at_flags, FLAGS },
	{ "unlinkat", "flag", unlink_flags, FLAGS },
	{ "faccessat2", "flags", access_flags, FLAGS },
	{ "access faccessat faccessat2", "mode", access_modes, FLAGS },
	{ "renameat2", "flags", rename_flags, FLAGS },
	{ "lseek _llseek", "whence", whences, VALUES },
	{ "fcntl fcntl64", "cmd", fcntl_commands, VALUES, .word = "selector" },
	{ "fcntl fcntl64", "arg", .cases = fcntl_arguments, "cmd" },
	{ "fcntl fcntl64", "ret", .cases = fcntl_results },
	{ "ioctl", "cmd", ioctl_requests, VALUES, 16 },
	{ "fadvise64 fadvise64_64 arm_fadvise64_64", "advice", file_advices, VALUES },
	{ "fallocate", "mode", allocation_modes, FLAGS },
	{ "preadv2 pwritev2", "flags", transfer_flags, FLAGS },
	{ "sync_file_range sync_file_range2", "flags", range_sync_flags, FLAGS },
	{ "close_range", "flags", close_range_flags, FLAGS },
	{ "setxattr lsetxattr fsetxattr", "flags", attribute_flags, FLAGS },
	{ "fsopen", "flags", fsopen_flags, FLAGS },
	{ "fspick", "flags", fspick_flags, FLAGS },
	{ "fsconfig", "cmd", fsconfig_commands, VALUES },
	{ "fsmount", "flags", fsmount_flags, FLAGS },
	{ "move_mount", "flags", move_mount_flags, FLAGS },
	{ "io_uring_enter", "flags", uring_enter_flags, FLAGS },
	{ "io_uring_register", "opcode", uring_registrations, VALUES },
	{ "flock", "cmd", flock_flags, FLAGS },
	{ "mount", "flags", mount_flags, FLAGS },
	{ "mmap mmap2 mprotect pkey_mprotect", "prot", protections, FLAGS },
	{ "mmap mmap2", "flags", map_flags, FLAGS },
	{ "mremap", "flags", remap_flags, FLAGS },
	{ "madvise process_madvise", "behavior", advices, VALUES },
	{ "msync", "flags", map_sync_flags, FLAGS },
	{ "mlockall", "flags", lock_all_flags, FLAGS },
	{ "mlock2", "flags", lock_flags, FLAGS },
	{ "memfd_create", "flags", memfd_flags, FLAGS },
	{ "mbind set_mempolicy", "mode", memory_policies, VALUES },
	{ "membarrier", "cmd", membarrier_commands, VALUES },
	{ "getrandom", "flags", random_flags, FLAGS },
	{ "prctl", "option", prctl_options, VALUES },
	{ "prctl", "arg2", .base = 16, .cases = prctl_arguments, "option" },
	{ "arch_prctl", "option", arch_prctl_options, VALUES, 16 },
	{ "arch_prctl", "arg2", .base = 16 },
	{ "seccomp", "op", seccomp_operations, VALUES },
	{ "seccomp", "flags", .base = 16, .cases = seccomp_arguments, "op" },
	{ "ptrace", "request", ptrace_requests, VALUES },
	{ "bpf", "cmd", bpf_commands, VALUES },
	{ "perf_event_open", "flags", perf_flags, FLAGS },
	{ "keyctl", "option", keyctl_operations, VALUES },
	{ "kcmp", "type", kcmp_types, VALUES },
	{ "sched_setscheduler sched_get_priority_min sched_get_priority_max", "policy", schedulers,
	  VALUES },
	{ "sched_getscheduler", "ret", schedulers, VALUES },
	{ "getpriority setpriority", "which", priority_targets, VALUES },
	{ "getrusage", "who", usage_targets, VALUES },
	{ "getitimer setitimer", "which", interval_timers, VALUES },
	{ "clock_nanosleep clock_nanosleep_time64 timer_settime timer_settime64", "flags",
	  timer_flags, FLAGS },
	{ "msgget semget shmget msgsnd msgrcv", "msgflg semflg shmflg", ipc_flags, FLAGS },
	{ "msgctl", "cmd", ipc_commands, VALUES },
	{ "semctl", "cmd", semaphore_commands, VALUES },
	{ "shmctl", "cmd", segment_commands, VALUES },
	{ "waitid", "which", wait_targets, VALUES },
	{ "wait4 waitpid", "stat_addr", .word = "wait_status" },
	{ "clone clone3 unshare setns", "clone_flags unshare_flags flags", clone_flags, FLAGS },
	{ "wait4 waitid waitpid", "options", wait_flags, FLAGS },
	{ "kill tkill tgkill rt_sigaction rt_sigqueueinfo rt_tgsigqueueinfo pidfd_send_signal",
	  "sig", signals, ENUM },
	{ "rt_sigprocmask", "how", mask_changes, VALUES },
	{ "futex futex_time64", "op", futex_operations, FLAGS },
	{ "futex futex_time64", "val3", .cases = futex_bitsets, "op" },
	{ NULL, "which_clock clockid", clocks, VALUES },
	{ NULL, "resource", resources, VALUES },
	{ "epoll_ctl", "op", epoll_operations, VALUES },
	{ "socket socketpair", "family", spoor_family_names, ENUM },
	{ "socket socketpair accept4", "type flags", socket_types, FLAGS },
	{ "send sendto sendmsg sendmmsg recv recvfrom recvmsg recvmmsg", "flags", message_flags,
	  FLAGS },
	{ "socket socketpair", "protocol", .cases = protocols_by_family, "family" },
	{ "getsockopt setsockopt", "level", socket_levels, VALUES },
	{ "getsockopt setsockopt", "optname", .cases = options_by_level, "level" },
	{ "shutdown", "how", shutdowns, VALUES },
	{ NULL, "statbuf_mode", file_types, FLAGS, 8 },
	{ "mknod mknodat", "mode", file_types, FLAGS, 8 },
	{ "statx", "statbuf_attributes", statx_attributes, FLAGS },
	{ "statfs fstatfs statfs64 fstatfs64", "buf_type", file_systems, VALUES, 16 },
	{ "statfs fstatfs statfs64 fstatfs64", "buf_flags", file_system_flags, FLAGS },
	{ "fcntl fcntl64", "arg_type", lock_types, VALUES },
	{ "fcntl fcntl64", "arg_whence", whences, VALUES },
	{ "openat2", "how_resolve", resolve_flags, FLAGS },
	{ NULL, "ufds_events ufds_revents", poll_events, FLAGS },
	{ NULL, "event_events events_events", epoll_events, FLAGS },
	{ NULL, "act_handler oact_handler", handlers, VALUES, 16 },
	{ NULL, "act_flags oact_flags", action_flags, FLAGS },
	{ "sigaltstack", "uss_flags uoss_flags", stack_flags, FLAGS },
	{ NULL, "uargs_exit_signal infop_signo uinfo_signo info_signo", signals, VALUES },
	{ "waitid", "infop_si_status", .cases = child_statuses, "infop_code" },
	{ "getsockopt", "optval_error", error_codes, VALUES },
	{ "waitid", "infop_code", child_codes, VALUES },
	{ NULL, "rlim_cur rlim_max new_rlim_cur new_rlim_max old_rlim_cur old_rlim_max", no_limit,
	  VALUES },
	{ NULL, "msg_flags", message_flags, FLAGS },
	{ NULL, "sock_type", socket_types, FLAGS },
	{ NULL, "sock_protocol", .cases = protocols_by_family, "sock_family" },
	{ "umask", "mask ret", .base = 8 },
	{ "mmap mmap2 mremap brk shmat", "ret", .base = 16 },
	{ "ioctl", "arg", .base = 16 },
	{ "unknown", "args", .base = 16 },
	{ NULL, "addr new_addr start brk newsp tls flags flag mask", .base = 16 },
	/* These fit no field. They are here for spoor_find_constant() and spoor_table_with(). */
	{ NULL, "", masks, VALUES },
	{ NULL, "", ip_protocols, VALUES },
	{ NULL, "", ethernet_protocols, VALUES },
	{ NULL, "", congestion_states, VALUES },
};

static bool has_word(const char *list, const char *word)
{
	size_t length = strlen(word);

	for (const char *at = list; length && (at = strstr(at, word)); at++)
		if ((at == list || at[-1] == ' ') && (!at[length] || at[length] == ' '))
			return true;
	return false;
}

static void style_by_name(struct spoor_style *style, const char *source, const char *field)
{
	for (const struct rule *rule = rules; rule < rules + ARRAY_SIZE(rules); rule++) {
		if ((rule->sources && !has_word(rule->sources, source)) ||
		    !has_word(rule->fields, field))
			continue;
		if (rule->names)
			spoor_style_name(style, rule->naming, rule->names);
		style->base = rule->base ?: style->base;
		style->cases = rule->cases;
		style->selector = rule->selector;
		style->word = rule->word;
		return;
	}
}

void spoor_style_by_names(const struct spoor_source *source, const struct spoor_event *event,
			  struct spoor_style *styles)
{
	for (unsigned int i = 0; i < event->nr_fields; i++) {
		/* A pointer may have the name of what it leads to at the exit, but not its values. */
		if (strchr(event->fields[i].type, '*'))
			continue;
		if (!strcmp(event->fields[i].type, "sigset_t"))
			styles[i] = (struct spoor_style){ .base = 16, .word = "signal_set" };
		else
			style_by_name(&styles[i], source->name, event->fields[i].name);
	}
}

static bool find_name(const struct spoor_name *names, const char *name, uint64_t *value)
{
	for (; names && names->name; names++) {
		if (!strcmp(names->name, name)) {
			*value = names->value;
			return true;
		}
	}
	return false;
}

const struct spoor_name *spoor_table_with(const char *constant, enum spoor_naming *naming)
{
	uint64_t value;

	for (const struct rule *rule = rules; rule < rules + ARRAY_SIZE(rules); rule++) {
		*naming = rule->naming;
		if (find_name(rule->names, constant, &value))
			return rule->names;
	}
	return NULL;
}

bool spoor_find_errno(const char *name, uint64_t *value)
{
	if (!strcmp(name, "EWOULDBLOCK"))
		name = "EAGAIN";
	else if (!strcmp(name, "ENOTSUP"))
		name = "EOPNOTSUPP";

	for (int code = 1; code <= LAST_ERRNO; code++) {
		const char *known = strerrorname_np(code);

		if (known && !strcmp(known, name)) {
			*value = code;
			return true;
		}
	}
	return find_name(restart_codes, name, value);
}

bool spoor_find_constant(const char *name, uint64_t *value)
{
	for (const struct rule *rule = rules; rule < rules + ARRAY_SIZE(rules); rule++) {
		if (find_name(rule->names, name, value))
			return true;
		for (const struct spoor_case *each = rule->cases; each && each->names; each++)
			if (find_name(each->names, name, value))
				return true;
	}
	return spoor_find_errno(name, value);
}

const char *spoor_syscall_of_function(const char *function)
{
	/* tracefs has the names of the kernel's functions, a few of which differ from the ABI's. */
	static const char *const renamed[][2] = {
		{ "newstat", "stat" },
		{ "newlstat", "lstat" },
		{ "newfstat", "fstat" },
		{ "newuname", "uname" },
		{ "sendfile64", "sendfile" },
		{ "umount", "umount2" },
		{ "oldumount", "umount" },
		{ "old_mmap", "mmap" },
		{ "fadvise64_64", "fadvise64" },
		{ "arm64_personality", "personality" },
		{ "s390_personality", "personality" },
		{ "s390_ipc", "ipc" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(renamed); i++)
		if (!strcmp(function, renamed[i][0]))
			return renamed[i][1];
	return function;
}
