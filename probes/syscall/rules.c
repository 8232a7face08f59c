// SPDX-License-Identifier: GPL-2.0
/*
 * What the arguments of system calls lead to. Prototypes do not say, but their
 * types and names are regular enough for rules that also fit calls yet to come.
 */
#include <linux/compat.h>
#include <linux/eventpoll.h>
#include <linux/net.h>
#include <linux/poll.h>
#include <linux/prctl.h>
#include <linux/statfs.h>
#include <linux/utsname.h>
#include <uapi/linux/openat2.h>
#include <uapi/linux/sched.h>
#ifdef CONFIG_IA32_EMULATION
#include <asm/ia32.h>
#endif

#include "rules.h"

/* clang-format off */
#define MEMBERS(list, ...) static const struct syscall_member list[] = { __VA_ARGS__, {} }
#define FIELD(name, type, ...) { name, #type, sizeof(type), is_signed_type(type), __VA_ARGS__ }
#define LIST(name, type, most, ...) \
	FIELD(name, type, .count = most, .flags = SPOOR_FIELD_DYNAMIC, __VA_ARGS__)
#define TEXT(name, most) \
	{ name, "char", 1, .count = most, \
	  .flags = SPOOR_FIELD_DYNAMIC | SPOOR_FIELD_TEXT | SPOOR_FIELD_OPTIONAL }
#define SIGNALS(name, ...) { name, "sigset_t", sizeof(u64), false, __VA_ARGS__, .bitmap = true }
#define UTS(member) \
	{ "_" #member, "char", 1, .count = __NEW_UTS_LEN + 1, \
	  .at = { offsetof(struct new_utsname, member), offsetof(struct new_utsname, member) }, \
	  .flags = SPOOR_FIELD_ARRAY | SPOOR_FIELD_TEXT }

/* Where a member lies, for native callers and for the 32-bit ones of a 64-bit kernel. */
#define AT(offset, size) { offset, offset }, { size, size }
#define WORD(n)		 { (n) * sizeof(long), (n) * sizeof(u32) }, { sizeof(long), sizeof(u32) }
#define INT_AT(n)	 { (n) * sizeof(long), (n) * sizeof(u32) }, { sizeof(int), sizeof(int) }
#define IN(type, member) IN2(type, type, member)
#define IN2(type, compat, member) \
	{ offsetof(struct type, member), offsetof(struct compat, member) }, \
	{ sizeof_field(struct type, member), sizeof_field(struct compat, member) }
#define STRIDE(type, compat) { .at = { sizeof(struct type), sizeof(struct compat) } }

#define FD	.roles = SPOOR_ROLE_FD
#define VPID	.roles = SPOOR_ROLE_VPID
#define ADDRESS .roles = SPOOR_ROLE_ADDRESS

#define TIME(name, seconds, ...) \
	FIELD(name "_sec", time64_t, seconds, .roles = SPOOR_ROLE_SECONDS), \
	FIELD(name "_nsec", long, __VA_ARGS__, .roles = SPOOR_ROLE_NANOSECONDS)
#define TIMEVAL(name, n) TIME(name, WORD(n), WORD((n) + 1), .micro = true)
#define TIMESPEC32(name, n) TIME(name, WORD(n), WORD((n) + 1))
/* The upper half of a 32-bit program's tv_nsec is padding. */
#define NSEC_AT(at, size) ((at) + 8 + (8 - (size)) * IS_ENABLED(CONFIG_CPU_BIG_ENDIAN))
#define TIMESPEC(name, at) \
	TIME(name, AT(at, 8), { NSEC_AT(at, sizeof(long)), NSEC_AT(at, 4) }, { sizeof(long), 4 })
#define STAT(type, p) \
	FIELD("_mode", mode_t, IN(type, p##_mode)), FIELD("_size", loff_t, IN(type, p##_size)), \
	FIELD("_ino", u64, IN(type, p##_ino)), FIELD("_uid", uid_t, IN(type, p##_uid)), \
	FIELD("_gid", gid_t, IN(type, p##_gid))
#define STATFS(type) \
	FIELD("_type", u32, IN(type, f_type)), FIELD("_bsize", u32, IN(type, f_bsize)), \
	FIELD("_blocks", u64, IN(type, f_blocks)), FIELD("_bavail", u64, IN(type, f_bavail)), \
	FIELD("_flags", u32, IN(type, f_flags))
#define FLOCK(type) \
	FIELD("_type", short, IN2(type, compat_flock64, l_type)), \
	FIELD("_whence", short, IN2(type, compat_flock64, l_whence)), \
	FIELD("_start", loff_t, IN2(type, compat_flock64, l_start)), \
	FIELD("_len", loff_t, IN2(type, compat_flock64, l_len))

MEMBERS(text, TEXT("", PATH_MAX));
MEMBERS(argv, TEXT("", SYSCALL_ARGV_MAX));
MEMBERS(data, LIST("", u8, SPOOR_DATA_MAX, .roles = SPOOR_ROLE_DATA));
MEMBERS(integer, FIELD("", int, AT(0, 4)));
MEMBERS(offset, FIELD("", loff_t, AT(0, 8)));
MEMBERS(fd_pair, FIELD("", int, .count = 2, .flags = SPOOR_FIELD_ARRAY, FD));
MEMBERS(timespec, TIMESPEC("", 0));
MEMBERS(timespec32, TIMESPEC32("", 0));
MEMBERS(timeval, TIMEVAL("", 0));
MEMBERS(itimerspec, TIMESPEC("_interval", 0), TIMESPEC("_value", 16));
MEMBERS(itimerspec32, TIMESPEC32("_interval", 0), TIMESPEC32("_value", 2));
MEMBERS(itimerval, TIMEVAL("_interval", 0), TIMEVAL("_value", 2));
MEMBERS(rusage, TIMEVAL("_utime", 0), TIMEVAL("_stime", 2), FIELD("_maxrss", long, WORD(4)));
MEMBERS(limits, FIELD("_cur", u64, WORD(0)), FIELD("_max", u64, WORD(1)));
MEMBERS(limits64, FIELD("_cur", u64, AT(0, 8)), FIELD("_max", u64, AT(8, 8)));
MEMBERS(uts, UTS(sysname), UTS(nodename), UTS(release));
MEMBERS(stat, STAT(stat, st));
MEMBERS(statx, STAT(statx, stx), FIELD("_mask", u32, IN(statx, stx_mask)),
	FIELD("_attributes", u64, IN(statx, stx_attributes)));
MEMBERS(statfs, STATFS(statfs));
#if defined(CONFIG_IA32_EMULATION) || (defined(CONFIG_ARM64) && defined(CONFIG_COMPAT))
#define HAVE_COMPAT_STAT
MEMBERS(stat32, STAT(compat_stat, st));
MEMBERS(statfs32, STATFS(compat_statfs));
MEMBERS(statfs64, STATFS(compat_statfs64));
#elif defined(CONFIG_X86_32)
MEMBERS(statfs64, STATFS(statfs64));
#endif
#if defined(HAVE_COMPAT_STAT) || defined(CONFIG_X86_32)
#define HAVE_STAT64
MEMBERS(stat64, STAT(stat64, st));
#endif
MEMBERS(flock, FLOCK(flock));
MEMBERS(flock64, FLOCK(flock64));
MEMBERS(open_how, FIELD("flags", u64, IN(open_how, flags)), FIELD("mode", mode_t, IN(open_how, mode)),
	FIELD("_resolve", u64, IN(open_how, resolve)));
MEMBERS(clone_args, FIELD("flags", u64, IN(clone_args, flags)),
	FIELD("_exit_signal", int, IN(clone_args, exit_signal)),
	FIELD("_stack", uintptr_t, IN(clone_args, stack)),
	FIELD("_stack_size", u64, IN(clone_args, stack_size)),
	FIELD("parent_tidptr", uintptr_t, IN(clone_args, parent_tid)),
	FIELD("child_tidptr", uintptr_t, IN(clone_args, child_tid)),
	FIELD("tls", uintptr_t, IN(clone_args, tls)));
MEMBERS(sigset, SIGNALS("_signals", AT(0, 8)));
MEMBERS(sigaction, FIELD("_handler", uintptr_t, IN2(sigaction, compat_sigaction, sa_handler)),
	FIELD("_flags", u32, IN2(sigaction, compat_sigaction, sa_flags)),
	SIGNALS("_mask", IN2(sigaction, compat_sigaction, sa_mask)));
MEMBERS(sigstack, FIELD("_sp", uintptr_t, WORD(0)), FIELD("_flags", u32, INT_AT(1)),
	FIELD("_size", u64, WORD(2)));
MEMBERS(siginfo, FIELD("_signo", int, AT(0, 4)), FIELD("_code", int, IN(siginfo, si_code)));
MEMBERS(child, FIELD("_signo", int, AT(0, 4)), FIELD("_code", int, IN(siginfo, si_code)),
	FIELD("_pid", pid_t, IN2(siginfo, compat_siginfo, si_pid), VPID),
	FIELD("_si_status", int, IN2(siginfo, compat_siginfo, si_status)));
MEMBERS(iovec, FIELD("_len", u64, WORD(1)));
MEMBERS(fd_list, LIST("_fds", int, SYSCALL_ELEMENTS, FD));
MEMBERS(polled, FIELD("_fd", int, IN(pollfd, fd), FD), FIELD("_events", u16, IN(pollfd, events)),
	STRIDE(pollfd, pollfd));
MEMBERS(ready, FIELD("_fd", int, IN(pollfd, fd), FD), FIELD("_revents", u16, IN(pollfd, revents)));
MEMBERS(epoll_event, FIELD("_events", u32, IN(epoll_event, events)),
	FIELD("_data", u64, IN(epoll_event, data)));
MEMBERS(option, FIELD("_value", int, AT(0, 4)));
MEMBERS(linger, FIELD("_onoff", int, AT(0, 4)), FIELD("_sec", int, AT(4, 4)));
MEMBERS(ucred, FIELD("_pid", pid_t, IN(ucred, pid), VPID), FIELD("_uid", uid_t, IN(ucred, uid)));
MEMBERS(msg_flags, FIELD("", u32, INT_AT(6)));

/* sockets.c fills these. */
MEMBERS(address, FIELD("_family", sa_family_t),
	{ "_port", "__be16", sizeof(__be16), .flags = SPOOR_FIELD_BIG_ENDIAN },
	LIST("_addr", u8, sizeof(struct sockaddr_storage), ADDRESS),
	TEXT("_path", sizeof(struct sockaddr_storage)), FIELD("_abstract", u8),
	FIELD("_scope_id", u32), FIELD("_flowinfo", u32), FIELD("_nl_pid", u32),
	FIELD("_nl_groups", u32));
MEMBERS(ends, FIELD("_family", sa_family_t), FIELD("_type", u16), FIELD("_protocol", u16),
	FIELD("_inode", u64), LIST("local_addr", u8, 16, ADDRESS), FIELD("local_port", u16),
	LIST("peer_addr", u8, 16, ADDRESS), FIELD("peer_port", u16));
MEMBERS(rights, LIST("", int, SYSCALL_RIGHTS_MAX, FD));
MEMBERS(batch, FIELD("bytes", u64), LIST("_len", u32, SYSCALL_ELEMENTS),
	LIST("_peers", u8, SYSCALL_ELEMENTS * SYSCALL_PEER_SIZE, ADDRESS));

#define TIMESPECS "struct __kernel_timespec *"
#define TIMEVALS  "struct __kernel_old_timeval *|struct old_timeval32 *"
#define MSGHDRS	  "struct user_msghdr *|struct compat_msghdr *|" MMSGHDRS
#define MMSGHDRS  "struct mmsghdr *|struct compat_mmsghdr *"
#define SIGINFOS  "siginfo_t *|struct siginfo *|struct compat_siginfo *"
#define RUSAGES	  "struct rusage *|struct compat_rusage *"
#define ONLY(reg, ...) .commands = (const u32[]){ reg, __VA_ARGS__, 0 }
#define TIME_RULES(calls, names, when) \
	{ calls, TIMESPECS, names, timespec, SYSCALL_STRUCT, when }, \
	{ calls, "struct old_timespec32 *", names, timespec32, SYSCALL_STRUCT, when }
#define OPTION_RULES(members, ...) \
	{ "setsockopt", "char *", NULL, members, SYSCALL_OPTION, __VA_ARGS__ }, \
	{ "getsockopt", "char *", NULL, members, SYSCALL_OPTION, .length = SYSCALL_NEXT_POINTER, \
	  __VA_ARGS__ }

const struct syscall_rule syscall_rules[] = {
	{ "write|pwrite64|mq_timedsend%", "char *" },
	{ NULL, "char *", NULL, text, SYSCALL_TEXT, .constant = true },
	{ "mount|umount%|utime%", "char *", NULL, text, SYSCALL_TEXT },
	{ NULL, "char *const *|compat_uptr_t *", "argv", argv, SYSCALL_ARGV },
	{ "getcwd|readlink%", "char *", NULL, text, SYSCALL_STRING, SYSCALL_IF_POSITIVE,
	  .length = SYSCALL_RESULT },
	{ "prctl", NULL, "arg2", text, SYSCALL_STRING, SYSCALL_IN_RETRIED, "new_name", SYSCALL_COMM,
	  ONLY(0, PR_SET_NAME) },
	{ "prctl", NULL, "arg2", text, SYSCALL_STRING, SYSCALL_IF_OK, "name", SYSCALL_COMM,
	  ONLY(0, PR_GET_NAME) },

	{ "bind|connect|sendto", "struct sockaddr%", NULL, address, SYSCALL_ADDRESS },
	{ NULL, "struct sockaddr%", NULL, address, SYSCALL_ADDRESS, SYSCALL_IF_OK,
	  .length = SYSCALL_NEXT_POINTER },
	{ NULL, MSGHDRS, NULL, address, SYSCALL_ADDRESS, .stem = "msg", .word = 1 },
	{ "socketcall", "u32 *", NULL, address, SYSCALL_ADDRESS, .word = 2,
	  ONLY(0, SYS_BIND, SYS_CONNECT) },
	{ "bind|connect|listen", NULL, "fd|arg0", ends, SYSCALL_SOCKET, SYSCALL_OUT, "sock" },
	{ "accept%", NULL, "fd|arg0", ends, SYSCALL_SOCKET, SYSCALL_IF_OK, "sock", SYSCALL_RESULT },

	{ "utime%|futimesat", TIMESPECS "|struct old_timespec32 *|" TIMEVALS },
	TIME_RULES("futex|futex_time64", NULL, SYSCALL_IF_WAITING),
	TIME_RULES(NULL, "rmtp", SYSCALL_IF_INTERRUPTED),
	TIME_RULES(NULL, NULL, SYSCALL_BY_NAME),
	{ NULL, TIMEVALS, NULL, timeval },
	{ NULL, "struct __kernel_itimerspec *", NULL, itimerspec },
	{ NULL, "struct old_itimerspec32 *", NULL, itimerspec32 },
	{ NULL, "struct __kernel_old_itimerval *|struct old_itimerval32 *", NULL, itimerval },

	{ "pipe|pipe2|socketpair", "int *", NULL, fd_pair, .when = SYSCALL_IF_OK },
	{ "_llseek", "loff_t *", NULL, offset, .when = SYSCALL_IF_OK },
	{ "openat2", "struct open_how *", NULL, open_how },
	{ NULL, "struct stat *", NULL, stat, .when = SYSCALL_IF_OK },
	{ NULL, "struct statx *", NULL, statx, .when = SYSCALL_IF_OK, "statbuf" },
	{ NULL, "struct statfs *", NULL, statfs, .when = SYSCALL_IF_OK },
#ifdef HAVE_COMPAT_STAT
	{ NULL, "struct compat_stat *", NULL, stat32, .when = SYSCALL_IF_OK },
	{ NULL, "struct compat_statfs *", NULL, statfs32, .when = SYSCALL_IF_OK },
#endif
#ifdef HAVE_STAT64
	{ NULL, "struct stat64 *", NULL, stat64, .when = SYSCALL_IF_OK },
	{ NULL, "struct statfs64 *|struct compat_statfs64 *", NULL, statfs64, .when = SYSCALL_IF_OK },
#endif
	{ "fcntl", "unsigned long", "arg", flock,
	  ONLY(1, F_GETLK, F_SETLK, F_SETLKW, F_OFD_GETLK, F_OFD_SETLK, F_OFD_SETLKW) },
	{ "fcntl64", NULL, "arg", flock64,
	  ONLY(1, F_GETLK64, F_SETLK64, F_SETLKW64, F_OFD_GETLK, F_OFD_SETLK, F_OFD_SETLKW) },

	{ "clone3", "struct clone_args *", NULL, clone_args },
	{ "wait4|waitpid", "int *|compat_uint_t *", NULL, integer, .when = SYSCALL_IF_POSITIVE },
	{ "waitid", SIGINFOS, NULL, child, .when = SYSCALL_IF_OK },
	{ "wait4", RUSAGES, NULL, rusage, .when = SYSCALL_IF_POSITIVE },
	{ "getrusage", RUSAGES, NULL, rusage },
	{ NULL, "struct rlimit *|struct compat_rlimit *", NULL, limits },
	{ NULL, "struct rlimit64 *", NULL, limits64 },
	{ "uname", "struct new_utsname *", NULL, uts, .when = SYSCALL_IF_OK },

	{ NULL, "struct sigaction *|struct compat_sigaction *", "act|oact", sigaction },
	{ NULL, "sigset_t *|compat_sigset_t *", NULL, sigset },
	{ "pselect6%", "void *", NULL, sigset, .stem = "sigmask", .word = 1 },
	{ "sigaltstack", NULL, NULL, sigstack },
	{ "rt_sigtimedwait%", SIGINFOS, NULL, siginfo, .when = SYSCALL_IF_OK },
	{ NULL, SIGINFOS, NULL, siginfo },

	{ NULL, "struct pollfd *", NULL, polled, SYSCALL_ARRAY },
	{ NULL, "struct pollfd *", NULL, ready, SYSCALL_READY, SYSCALL_IF_POSITIVE, "ufds" },
	{ "select|_newselect|pselect6%", "fd_set *|compat_ulong_t *", NULL, fd_list, SYSCALL_FD_SET,
	  SYSCALL_IN_OUT },
	{ "epoll_ctl", "struct epoll_event *", NULL, epoll_event, ONLY(1, EPOLL_CTL_ADD, EPOLL_CTL_MOD) },
	{ NULL, "struct epoll_event *", NULL, epoll_event, SYSCALL_ARRAY, SYSCALL_IF_POSITIVE,
	  .length = SYSCALL_RESULT },

	/* Other options can be keys. Those that are listed by name are of SOL_SOCKET. */
	OPTION_RULES(option),
	{ "getsockopt", "char *", NULL, integer, SYSCALL_OPTION, .stem = "optval_error",
	  .length = SYSCALL_NEXT_POINTER, ONLY(2, SO_ERROR) },
	OPTION_RULES(timeval, .stem = "optval_timeout", ONLY(2, SO_RCVTIMEO_OLD, SO_SNDTIMEO_OLD)),
	OPTION_RULES(linger, .stem = "optval_linger", ONLY(2, SO_LINGER)),
	OPTION_RULES(ucred, .stem = "optval_peer", ONLY(2, SO_PEERCRED)),

	{ NULL, "struct iovec *", NULL, iovec, SYSCALL_ARRAY },
	{ NULL, MSGHDRS, NULL, iovec, SYSCALL_ARRAY, .stem = "msg_iov", .word = 3 },
	{ "recv%", MSGHDRS, NULL, msg_flags, .stem = "msg_flags" },
	{ NULL, MSGHDRS, NULL, rights, SYSCALL_RIGHTS, .stem = "msg_rights" },
	{ NULL, MMSGHDRS, NULL, batch, SYSCALL_BATCH, SYSCALL_IF_POSITIVE, "mmsg", SYSCALL_RESULT },

	/* These come last, so that no other field's index depends on whether they are wanted. */
	{ "write|pwrite64|sendto|send|mq_timedsend%", "char *|void *", NULL, data, SYSCALL_DATA,
	  SYSCALL_IN_RETRIED, "data" },
	{ "read|pread64|recvfrom|recv|mq_timedreceive%", "char *|void *", NULL, data, SYSCALL_DATA,
	  SYSCALL_IF_POSITIVE, "data" },
	{ "writev|pwritev%", "struct iovec *", NULL, data, SYSCALL_VECTOR, SYSCALL_IN_RETRIED, "data" },
	{ "readv|preadv%", "struct iovec *", NULL, data, SYSCALL_VECTOR, SYSCALL_IF_POSITIVE, "data" },
	{ "send%", MSGHDRS, NULL, data, SYSCALL_VECTOR, SYSCALL_IN_RETRIED, "data", .word = 3 },
	{ "recv%", MSGHDRS, NULL, data, SYSCALL_VECTOR, SYSCALL_IF_POSITIVE, "data", .word = 3 },
	{}
};

/* clang-format on */

/* For SYSCALL_BY_NAME: whether the argument @name points to something that @call writes. */
bool syscall_names_result(const char *call, const char *name)
{
	return syscall_listed("get%|ugetrlimit|clock_get%|timer_get%|timerfd_get%", call) ||
	       syscall_listed("sched_rr_get%|rt_sigpending", call) ||
	       syscall_listed("oact|oset|old%|uoss%|otmr|ovalue|out", name) ||
	       (syscall_listed("recv%", call) && syscall_listed("msg|mmsg", name));
}
