// SPDX-License-Identifier: GPL-2.0
/*
 * Names for the arguments of system calls. The kernel does not describe these, so the values come
 * from the headers of the machine that spoor is built for.
 */
#include <linux/eventpoll.h>
#include <linux/fcntl.h>
#include <linux/fs.h>
#include <linux/futex.h>
#include <linux/mman.h>
#include <linux/mount.h>
#include <linux/sched.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "tools/catalog/syscall_names.h"

/* The kernel's <linux/fcntl.h> is used because libc's hides O_LARGEFILE; it lacks this name. */
#define O_ASYNC FASYNC

#define FUTEX_OP_BITS  (FUTEX_PRIVATE_FLAG - 1)
#define SOCK_TYPE_BITS 0xf
#define LAST_ERRNO     255

/* clang-format off */
#define NAME(name)	 { #name, (uint64_t)(name) }
#define PART(name, mask) { #name, name, mask }

static const struct spoor_name at_cwd[] = {
	NAME(AT_FDCWD), {},
};

static const struct spoor_name open_flags[] = {
	PART(O_RDONLY, O_ACCMODE), PART(O_WRONLY, O_ACCMODE), PART(O_RDWR, O_ACCMODE),
	NAME(O_CREAT), NAME(O_EXCL), NAME(O_NOCTTY), NAME(O_TRUNC), NAME(O_APPEND),
	NAME(O_NONBLOCK), NAME(O_SYNC), NAME(O_DSYNC), NAME(O_ASYNC), NAME(O_DIRECT),
	NAME(O_LARGEFILE), NAME(O_TMPFILE), NAME(O_DIRECTORY), NAME(O_NOFOLLOW), NAME(O_NOATIME),
	NAME(O_CLOEXEC), NAME(O_PATH), {},
};

static const struct spoor_name fd_flags[] = {
	NAME(O_CLOEXEC), NAME(O_NONBLOCK), NAME(O_DIRECT), {},
};

static const struct spoor_name at_flags[] = {
	NAME(AT_SYMLINK_NOFOLLOW), NAME(AT_SYMLINK_FOLLOW), NAME(AT_NO_AUTOMOUNT),
	NAME(AT_EMPTY_PATH), NAME(AT_STATX_FORCE_SYNC), NAME(AT_STATX_DONT_SYNC),
	NAME(AT_RECURSIVE), {},
};

static const struct spoor_name unlink_flags[] = {
	NAME(AT_REMOVEDIR), {},
};

static const struct spoor_name access_flags[] = {
	NAME(AT_SYMLINK_NOFOLLOW), NAME(AT_EACCESS), NAME(AT_EMPTY_PATH), {},
};

static const struct spoor_name access_modes[] = {
	NAME(F_OK), NAME(R_OK), NAME(W_OK), NAME(X_OK), {},
};

static const struct spoor_name rename_flags[] = {
	NAME(RENAME_NOREPLACE), NAME(RENAME_EXCHANGE), NAME(RENAME_WHITEOUT), {},
};

static const struct spoor_name whences[] = {
	NAME(SEEK_SET), NAME(SEEK_CUR), NAME(SEEK_END), NAME(SEEK_DATA), NAME(SEEK_HOLE), {},
};

static const struct spoor_name fcntl_commands[] = {
	NAME(F_DUPFD), NAME(F_GETFD), NAME(F_SETFD), NAME(F_GETFL), NAME(F_SETFL), NAME(F_GETLK),
	NAME(F_SETLK), NAME(F_SETLKW), NAME(F_SETOWN), NAME(F_GETOWN), NAME(F_SETSIG),
	NAME(F_GETSIG), NAME(F_OFD_GETLK), NAME(F_OFD_SETLK), NAME(F_OFD_SETLKW),
	NAME(F_SETLEASE), NAME(F_GETLEASE), NAME(F_NOTIFY), NAME(F_DUPFD_CLOEXEC),
	NAME(F_SETPIPE_SZ), NAME(F_GETPIPE_SZ), NAME(F_ADD_SEALS), NAME(F_GET_SEALS), {},
};

static const struct spoor_name flock_flags[] = {
	NAME(LOCK_SH), NAME(LOCK_EX), NAME(LOCK_NB), NAME(LOCK_UN), {},
};

static const struct spoor_name mount_flags[] = {
	NAME(MS_RDONLY), NAME(MS_NOSUID), NAME(MS_NODEV), NAME(MS_NOEXEC), NAME(MS_SYNCHRONOUS),
	NAME(MS_REMOUNT), NAME(MS_DIRSYNC), NAME(MS_NOATIME), NAME(MS_NODIRATIME), NAME(MS_BIND),
	NAME(MS_MOVE), NAME(MS_REC), NAME(MS_SILENT), NAME(MS_UNBINDABLE), NAME(MS_PRIVATE),
	NAME(MS_SLAVE), NAME(MS_SHARED), NAME(MS_RELATIME), NAME(MS_STRICTATIME),
	NAME(MS_LAZYTIME), {},
};

static const struct spoor_name protections[] = {
	NAME(PROT_NONE), NAME(PROT_READ), NAME(PROT_WRITE), NAME(PROT_EXEC), NAME(PROT_GROWSDOWN),
	NAME(PROT_GROWSUP), {},
};

static const struct spoor_name map_flags[] = {
	PART(MAP_SHARED, MAP_TYPE), PART(MAP_PRIVATE, MAP_TYPE),
	PART(MAP_SHARED_VALIDATE, MAP_TYPE), NAME(MAP_FIXED), NAME(MAP_ANONYMOUS),
	NAME(MAP_GROWSDOWN), NAME(MAP_DENYWRITE), NAME(MAP_EXECUTABLE), NAME(MAP_LOCKED),
	NAME(MAP_NORESERVE), NAME(MAP_POPULATE), NAME(MAP_NONBLOCK), NAME(MAP_STACK),
	NAME(MAP_HUGETLB), NAME(MAP_SYNC), NAME(MAP_FIXED_NOREPLACE), {},
};

static const struct spoor_name remap_flags[] = {
	NAME(MREMAP_MAYMOVE), NAME(MREMAP_FIXED), NAME(MREMAP_DONTUNMAP), {},
};

static const struct spoor_name advices[] = {
	NAME(MADV_NORMAL), NAME(MADV_RANDOM), NAME(MADV_SEQUENTIAL), NAME(MADV_WILLNEED),
	NAME(MADV_DONTNEED), NAME(MADV_FREE), NAME(MADV_REMOVE), NAME(MADV_DONTFORK),
	NAME(MADV_DOFORK), NAME(MADV_MERGEABLE), NAME(MADV_UNMERGEABLE), NAME(MADV_HUGEPAGE),
	NAME(MADV_NOHUGEPAGE), NAME(MADV_DONTDUMP), NAME(MADV_DODUMP), NAME(MADV_WIPEONFORK),
	NAME(MADV_KEEPONFORK), NAME(MADV_COLD), NAME(MADV_PAGEOUT), {},
};

static const struct spoor_name clone_flags[] = {
	NAME(CLONE_VM), NAME(CLONE_FS), NAME(CLONE_FILES), NAME(CLONE_SIGHAND), NAME(CLONE_PIDFD),
	NAME(CLONE_PTRACE), NAME(CLONE_VFORK), NAME(CLONE_PARENT), NAME(CLONE_THREAD),
	NAME(CLONE_NEWNS), NAME(CLONE_SYSVSEM), NAME(CLONE_SETTLS), NAME(CLONE_PARENT_SETTID),
	NAME(CLONE_CHILD_CLEARTID), NAME(CLONE_UNTRACED), NAME(CLONE_CHILD_SETTID),
	NAME(CLONE_NEWCGROUP), NAME(CLONE_NEWUTS), NAME(CLONE_NEWIPC), NAME(CLONE_NEWUSER),
	NAME(CLONE_NEWPID), NAME(CLONE_NEWNET), NAME(CLONE_IO), PART(SIGCHLD, CSIGNAL),
	NAME(CLONE_NEWTIME), {},
};

static const struct spoor_name wait_flags[] = {
	NAME(WNOHANG), NAME(WUNTRACED), NAME(WEXITED), NAME(WCONTINUED), NAME(WNOWAIT),
	NAME(__WNOTHREAD), NAME(__WALL), NAME(__WCLONE), {},
};

static const struct spoor_name signals[] = {
	NAME(SIGHUP), NAME(SIGINT), NAME(SIGQUIT), NAME(SIGILL), NAME(SIGTRAP), NAME(SIGABRT),
	NAME(SIGBUS), NAME(SIGFPE), NAME(SIGKILL), NAME(SIGUSR1), NAME(SIGSEGV), NAME(SIGUSR2),
	NAME(SIGPIPE), NAME(SIGALRM), NAME(SIGTERM), NAME(SIGCHLD), NAME(SIGCONT), NAME(SIGSTOP),
	NAME(SIGTSTP), NAME(SIGTTIN), NAME(SIGTTOU), NAME(SIGURG), NAME(SIGXCPU), NAME(SIGXFSZ),
	NAME(SIGVTALRM), NAME(SIGPROF), NAME(SIGWINCH), NAME(SIGIO), NAME(SIGPWR), NAME(SIGSYS),
	{},
};

static const struct spoor_name mask_changes[] = {
	NAME(SIG_BLOCK), NAME(SIG_UNBLOCK), NAME(SIG_SETMASK), {},
};

static const struct spoor_name futex_operations[] = {
	PART(FUTEX_WAIT, FUTEX_OP_BITS), PART(FUTEX_WAKE, FUTEX_OP_BITS),
	PART(FUTEX_REQUEUE, FUTEX_OP_BITS), PART(FUTEX_CMP_REQUEUE, FUTEX_OP_BITS),
	PART(FUTEX_WAKE_OP, FUTEX_OP_BITS), PART(FUTEX_LOCK_PI, FUTEX_OP_BITS),
	PART(FUTEX_UNLOCK_PI, FUTEX_OP_BITS), PART(FUTEX_TRYLOCK_PI, FUTEX_OP_BITS),
	PART(FUTEX_WAIT_BITSET, FUTEX_OP_BITS), PART(FUTEX_WAKE_BITSET, FUTEX_OP_BITS),
	PART(FUTEX_WAIT_REQUEUE_PI, FUTEX_OP_BITS), PART(FUTEX_CMP_REQUEUE_PI, FUTEX_OP_BITS),
	NAME(FUTEX_PRIVATE_FLAG), NAME(FUTEX_CLOCK_REALTIME), {},
};

static const struct spoor_name clocks[] = {
	NAME(CLOCK_REALTIME), NAME(CLOCK_MONOTONIC), NAME(CLOCK_PROCESS_CPUTIME_ID),
	NAME(CLOCK_THREAD_CPUTIME_ID), NAME(CLOCK_MONOTONIC_RAW), NAME(CLOCK_REALTIME_COARSE),
	NAME(CLOCK_MONOTONIC_COARSE), NAME(CLOCK_BOOTTIME), NAME(CLOCK_REALTIME_ALARM),
	NAME(CLOCK_BOOTTIME_ALARM), NAME(CLOCK_TAI), {},
};

static const struct spoor_name resources[] = {
	NAME(RLIMIT_CPU), NAME(RLIMIT_FSIZE), NAME(RLIMIT_DATA), NAME(RLIMIT_STACK),
	NAME(RLIMIT_CORE), NAME(RLIMIT_RSS), NAME(RLIMIT_NPROC), NAME(RLIMIT_NOFILE),
	NAME(RLIMIT_MEMLOCK), NAME(RLIMIT_AS), NAME(RLIMIT_LOCKS), NAME(RLIMIT_SIGPENDING),
	NAME(RLIMIT_MSGQUEUE), NAME(RLIMIT_NICE), NAME(RLIMIT_RTPRIO), NAME(RLIMIT_RTTIME), {},
};

static const struct spoor_name epoll_operations[] = {
	NAME(EPOLL_CTL_ADD), NAME(EPOLL_CTL_DEL), NAME(EPOLL_CTL_MOD), {},
};

static const struct spoor_name socket_types[] = {
	PART(SOCK_STREAM, SOCK_TYPE_BITS), PART(SOCK_DGRAM, SOCK_TYPE_BITS),
	PART(SOCK_RAW, SOCK_TYPE_BITS), PART(SOCK_RDM, SOCK_TYPE_BITS),
	PART(SOCK_SEQPACKET, SOCK_TYPE_BITS), PART(SOCK_PACKET, SOCK_TYPE_BITS),
	NAME(SOCK_NONBLOCK), NAME(SOCK_CLOEXEC), {},
};

static const struct spoor_name message_flags[] = {
	NAME(MSG_OOB), NAME(MSG_PEEK), NAME(MSG_DONTROUTE), NAME(MSG_CTRUNC), NAME(MSG_TRUNC),
	NAME(MSG_DONTWAIT), NAME(MSG_EOR), NAME(MSG_WAITALL), NAME(MSG_CONFIRM),
	NAME(MSG_ERRQUEUE), NAME(MSG_NOSIGNAL), NAME(MSG_MORE), NAME(MSG_WAITFORONE),
	NAME(MSG_ZEROCOPY), NAME(MSG_FASTOPEN), NAME(MSG_CMSG_CLOEXEC), {},
};

static const struct spoor_name shutdowns[] = {
	NAME(SHUT_RD), NAME(SHUT_WR), NAME(SHUT_RDWR), {},
};

/* For filters alone. */
static const struct spoor_name masks[] = {
	NAME(O_ACCMODE), NAME(MAP_TYPE), NAME(CSIGNAL), NAME(S_IFMT), NAME(S_IFSOCK),
	NAME(S_IFLNK), NAME(S_IFREG), NAME(S_IFBLK), NAME(S_IFDIR), NAME(S_IFCHR), NAME(S_IFIFO),
	NAME(S_ISUID), NAME(S_ISGID), NAME(S_ISVTX), NAME(IPPROTO_IP), NAME(IPPROTO_ICMP),
	NAME(IPPROTO_TCP), NAME(IPPROTO_UDP), NAME(IPPROTO_IPV6), NAME(IPPROTO_ICMPV6),
	NAME(IPPROTO_SCTP), NAME(IPPROTO_RAW), NAME(SOL_SOCKET), {},
};

/* clang-format on */

/* Codes that only a tracer sees, and so no header has. */
static const struct spoor_name restart_codes[] = {
	{ "ERESTARTSYS", 512 },
	{ "ERESTARTNOINTR", 513 },
	{ "ERESTARTNOHAND", 514 },
	{ "ERESTART_RESTARTBLOCK", 516 },
	{},
};

#define ENUM   SPOOR_NAMING_ENUM
#define VALUES SPOOR_NAMING_VALUES
#define FLAGS  SPOOR_NAMING_FLAGS

/* The first rule that fits applies. Lists are of words; NULL sources are all system calls. */
static const struct rule {
	const char *sources;
	const char *fields;
	const struct spoor_name *names;
	enum spoor_naming naming;
	unsigned int base;
} rules[] = {
	{ NULL, "dfd olddfd newdfd from_dfd to_dfd mountdirfd", at_cwd, VALUES },
	{ "execveat", "fd", at_cwd, VALUES },
	{ "open openat open_by_handle_at mq_open", "flags oflag", open_flags, FLAGS },
	{ "pipe2 dup3 epoll_create1 inotify_init1", "flags", fd_flags, FLAGS },
	{ "newfstatat fstatat64 statx fchownat fchmodat2 linkat utimensat execveat", "flag flags",
	  at_flags, FLAGS },
	{ "unlinkat", "flag", unlink_flags, FLAGS },
	{ "faccessat2", "flags", access_flags, FLAGS },
	{ "access faccessat faccessat2", "mode", access_modes, FLAGS },
	{ "renameat2", "flags", rename_flags, FLAGS },
	{ "lseek _llseek", "whence", whences, VALUES },
	{ "fcntl fcntl64", "cmd", fcntl_commands, VALUES },
	{ "flock", "cmd", flock_flags, FLAGS },
	{ "mount", "flags", mount_flags, FLAGS },
	{ "mmap mmap2 mprotect pkey_mprotect", "prot", protections, FLAGS },
	{ "mmap mmap2", "flags", map_flags, FLAGS },
	{ "mremap", "flags", remap_flags, FLAGS },
	{ "madvise process_madvise", "behavior", advices, VALUES },
	{ "clone clone3 unshare setns", "clone_flags unshare_flags flags", clone_flags, FLAGS },
	{ "wait4 waitid waitpid", "options", wait_flags, FLAGS },
	{ "kill tkill tgkill rt_sigaction rt_sigqueueinfo rt_tgsigqueueinfo pidfd_send_signal",
	  "sig", signals, ENUM },
	{ "signal:signal_generate signal:signal_deliver", "sig", signals, VALUES },
	{ "rt_sigprocmask", "how", mask_changes, VALUES },
	{ "futex futex_time64", "op", futex_operations, FLAGS },
	{ NULL, "which_clock clockid", clocks, VALUES },
	{ NULL, "resource", resources, VALUES },
	{ "epoll_ctl", "op", epoll_operations, VALUES },
	{ "socket socketpair", "family", spoor_family_names, ENUM },
	{ "socket socketpair accept4", "type flags", socket_types, FLAGS },
	{ "send sendto sendmsg sendmmsg recv recvfrom recvmsg recvmmsg", "flags", message_flags,
	  FLAGS },
	{ "shutdown", "how", shutdowns, VALUES },
	{ "umask", "mask ret", .base = 8 },
	{ "mmap mmap2 mremap brk shmat", "ret", .base = 16 },
	{ "ioctl", "cmd arg", .base = 16 },
	{ "unknown", "args", .base = 16 },
	{ NULL, "addr new_addr start brk newsp tls flags flag mask", .base = 16 },
	{ NULL, "", masks, VALUES },
};

static bool has_word(const char *list, const char *word)
{
	size_t length = strlen(word);

	for (const char *at = list; length && (at = strstr(at, word)); at++)
		if ((at == list || at[-1] == ' ') && (!at[length] || at[length] == ' '))
			return true;
	return false;
}

/* @source is a system call's name, or a tracepoint's "system:event". */
static void style_by_name(struct spoor_style *style, const char *source, const char *field)
{
	bool is_call = !strchr(source, ':');

	for (const struct rule *rule = rules; rule < rules + ARRAY_SIZE(rules); rule++) {
		if (!(rule->sources ? has_word(rule->sources, source) : is_call) ||
		    !has_word(rule->fields, field))
			continue;
		if (rule->names)
			spoor_style_name(style, rule->naming, rule->names);
		else
			style->base = rule->base;
		return;
	}
}

void spoor_style_by_names(const struct spoor_source *source, const struct spoor_event *event,
			  struct spoor_style *styles)
{
	for (unsigned int i = 0; i < event->nr_fields; i++)
		style_by_name(&styles[i], source->name, event->fields[i].name);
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
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		if (find_name(rules[i].names, name, value))
			return true;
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
