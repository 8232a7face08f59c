// SPDX-License-Identifier: GPL-2.0
/* Structures and arrays behind pointers, held against what the caller gave and got. */
#include <linux/openat2.h>
#include <linux/sched.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/utsname.h>
#include <sys/vfs.h>
#include <sys/wait.h>

#include "kselftest_harness.h"
#include "calls.h"

#define BIT_OF(signal) (1ULL << ((signal)-1))

/* On a 32-bit machine, the calls for large files have names of their own. */
#ifdef SYS_fstat64
#define LARGE		"64"
#define SYS_LARGE(call) (SYS_##call##64)
#else
#define LARGE		""
#define SYS_LARGE(call) SYS_##call
#endif

TEST(files)
{
	struct open_how how = { O_RDWR | O_CREAT, 0640, RESOLVE_NO_SYMLINKS };
	struct flock lock = { .l_type = F_WRLCK, .l_whence = SEEK_END, .l_start = -3, .l_len = 2 };
	char *path = format("%s/file", scratch_dir()), bytes[16];
	struct iovec vector[] = { { bytes, 3 }, { bytes, 0 }, { bytes, 9 } };
	struct tracing tracing = trace_calls("openat2 writev fstat" LARGE " statx fstatfs" LARGE
					     " fcntl" LARGE);
	struct statfs system;
	struct statx extended;
	struct stat status;
	struct cursor at;
	int fd;

	umask(0);
	fd = MUST(syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof(how)));
	MUST(syscall(SYS_writev, fd, vector, 3));
	MUST(syscall(SYS_LARGE(fstat), fd, &status));
	syscall(SYS_LARGE(fstat), -1, &status);
	MUST(syscall(SYS_statx, AT_FDCWD, path, 0, STATX_BASIC_STATS, &extended));
#ifdef SYS_fstat64
	MUST(syscall(SYS_fstatfs64, fd, sizeof(system), &system));
#else
	MUST(syscall(SYS_fstatfs, fd, &system));
#endif
	MUST(syscall(SYS_LARGE(fcntl), fd, F_OFD_SETLK, &lock));
	MUST(syscall(SYS_LARGE(fcntl), fd, F_GETFD, &lock));
	at = tracing_finish(tracing);

	NEXT("syscall_entry_openat2");
	INT_IS("flags", O_RDWR | O_CREAT);
	INT_IS("mode", 0640);
	INT_IS("how_resolve", RESOLVE_NO_SYMLINKS);
	NEXT("syscall_exit_openat2");
	NEXT("syscall_entry_writev");
	LIST_IS("vec_len", "3 0 9");
	NEXT("syscall_exit_writev");
	TO_EXIT("fstat" LARGE);
	INT_IS("statbuf_mode", S_IFREG | 0640);
	INT_IS("statbuf_size", 12);
	INT_IS("statbuf_ino", status.st_ino);
	TO_EXIT("fstat" LARGE);
	STATUS_IS("statbuf", NONE);
	INT_IS("statbuf_size", 0);
	TO_EXIT("statx");
	INT_IS("statbuf_mode", S_IFREG | 0640);
	INT_IS("statbuf_size", 12);
	INT_IS("statbuf_mask", extended.stx_mask);
	TO_EXIT("fstatfs" LARGE);
	INT_IS("buf_type", system.f_type);
	INT_IS("buf_blocks", system.f_blocks);
	NEXT("syscall_entry_fcntl" LARGE);
	INT_IS("arg_type", F_WRLCK);
	INT_IS("arg_whence", SEEK_END);
	INT_IS("arg_start", -3);
	NEXT("syscall_exit_fcntl" LARGE);
	NEXT("syscall_entry_fcntl" LARGE);
	STATUS_IS("arg", NONE);
}

/* The filter waits for the path, and the call fails: the structure counts all the same. */
TEST(a_late_entry_has_its_structure)
{
	struct open_how how = { O_WRONLY };
	struct tracing tracing = tracing_prepare();
	char *path = untouched("/no/such");
	struct cursor at;

	tracing_add_filtered(tracing, SPOOR_PROBE_SYSCALL, "openat2", 0, "filename",
			     SPOOR_OP_TEXT_EQ, 0, "/no/such");
	session_start(tracing.session);
	syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof(how));
	at = tracing_finish(tracing);

	NEXT("syscall_entry_openat2");
	INT_IS("flags", O_WRONLY);
}

TEST(polls)
{
	struct epoll_event event = { EPOLLOUT | EPOLLET, { .u64 = 0x1122334455667788 } }, events[4];
	int ends[2], epoll = MUST(epoll_create1(0));
	struct pollfd polled[100];
	uint64_t mask = BIT_OF(SIGHUP);
	struct {
		void *mask;
		size_t size;
	} signals = { &mask, sizeof(mask) };
	struct tracing tracing;
	struct cursor at;
	fd_set in, out;
	size_t size;

	MUST(pipe(ends));
	MUST(dup2(ends[1], 70));
	for (int i = 0; i < ARRAY_SIZE(polled); i++)
		polled[i] = (struct pollfd){ ends[0], POLLIN, POLLERR };
	polled[1] = (struct pollfd){ ends[1], POLLOUT };
	polled[99] = (struct pollfd){ 70, POLLOUT };
	FD_ZERO(&in);
	FD_SET(ends[0], &in);
	out = in;
	FD_SET(70, &out);
	FD_SET(71, &out);

	tracing = trace_calls("ppoll pselect6 epoll_ctl epoll_pwait");
	syscall(SYS_ppoll, polled, 2, NULL, &mask, sizeof(mask));
	syscall(SYS_ppoll, polled, 100, NULL, NULL, 0);
	syscall(SYS_ppoll, 8, 2, NULL, NULL, 0);
	syscall(SYS_pselect6, 71, &in, &out, NULL, NULL, &signals);
	syscall(SYS_epoll_ctl, epoll, EPOLL_CTL_ADD, 70, &event);
	syscall(SYS_epoll_pwait, epoll, events, 4, -1, NULL, 0);
	at = tracing_finish(tracing);

	NEXT("syscall_entry_ppoll");
	LIST_IS("ufds_fd", "%d %d", ends[0], ends[1]);
	LIST_IS("ufds_events", "%d %d", POLLIN, POLLOUT);
	INT_IS("sigmask_signals", mask);
	NEXT("syscall_exit_ppoll");
	LIST_IS("ufds_fd", "%d", ends[1]);
	LIST_IS("ufds_revents", "%d", POLLOUT);
	NEXT("syscall_entry_ppoll");
	STATUS_IS("ufds", CUT);
	field_bytes(&at, "ufds_fd", &size);
	EXPECT_EQ(32 * sizeof(int), size);
	NEXT("syscall_exit_ppoll");
	STATUS_IS("ufds", OK);
	LIST_IS("ufds_fd", "%d 70", ends[1]);
	NEXT("syscall_entry_ppoll");
	STATUS_IS("ufds", UNREADABLE);
	NEXT("syscall_exit_ppoll");
	STATUS_IS("ufds", NONE);

	NEXT("syscall_entry_pselect6");
	LIST_IS("inp_fds", "%d", ends[0]);
	LIST_IS("outp_fds", "%d 70", ends[0]);
	STATUS_IS("exp", NULL);
	INT_IS("sigmask_signals", mask);
	NEXT("syscall_exit_pselect6");
	LIST_IS("inp_fds", "%s", "");
	LIST_IS("outp_fds", "70");

	NEXT("syscall_entry_epoll_ctl");
	INT_IS("event_events", EPOLLOUT | EPOLLET);
	INT_IS("event_data", event.data.u64);
	NEXT("syscall_exit_epoll_ctl");
	TO_EXIT("epoll_pwait");
	LIST_IS("events_events", "%d", EPOLLOUT);
	LIST_IS("events_data", "%lld", 0x1122334455667788LL);
}

TEST(signals)
{
	struct sigaction action = { .sa_handler = SIG_IGN, .sa_flags = SA_RESTART }, old;
	uint64_t set = BIT_OF(SIGUSR2) | BIT_OF(40), before;
	stack_t stack = { zalloc(1 << 16), 0, 1 << 16 }, old_stack;
	struct tracing tracing;
	struct cursor at;
	siginfo_t info;

	sigaddset(&action.sa_mask, SIGTERM);
	MUST(syscall(SYS_rt_sigprocmask, SIG_SETMASK, &set, NULL, sizeof(set)));
	raise(SIGUSR2);
	tracing = trace_calls("rt_sigaction rt_sigprocmask rt_sigtimedwait sigaltstack");
	MUST(sigaction(SIGUSR1, &action, NULL));
	MUST(sigaction(SIGUSR1, NULL, &old));
	MUST(syscall(SYS_rt_sigprocmask, SIG_BLOCK, &set, &before, sizeof(set)));
	MUST(syscall(SYS_rt_sigtimedwait, &set, &info, NULL, sizeof(set)));
	MUST(sigaltstack(&stack, &old_stack));
	at = tracing_finish(tracing);

	NEXT("syscall_entry_rt_sigaction");
	INT_IS("act_handler", (uintptr_t)SIG_IGN);
	EXPECT_TRUE(field_int(&at, "act_flags") & SA_RESTART);
	INT_IS("act_mask", BIT_OF(SIGTERM));
	NEXT("syscall_exit_rt_sigaction");
	STATUS_IS("oact", NULL);
	TO_EXIT("rt_sigaction");
	INT_IS("oact_mask", BIT_OF(SIGTERM));
	NEXT("syscall_entry_rt_sigprocmask");
	INT_IS("nset_signals", set);
	NEXT("syscall_exit_rt_sigprocmask");
	INT_IS("oset_signals", set);
	TO_EXIT("rt_sigtimedwait");
	INT_IS("uinfo_signo", SIGUSR2);
	INT_IS("uinfo_code", info.si_code);
	NEXT("syscall_entry_sigaltstack");
	INT_IS("uss_size", 1 << 16);
	NEXT("syscall_exit_sigaltstack");
	INT_IS("uoss_flags", SS_DISABLE);
}

TEST(processes)
{
	struct clone_args args = { .flags = CLONE_FS, .exit_signal = SIGCHLD };
	struct itimerval timer = { { 1, 2 }, { 1000, 4 } };
	struct rlimit limit = { 100, 200 }, old;
	char name[16], *constant = untouched("a name that is too long");
	struct tracing tracing =
		trace_calls("clone3 waitid prlimit64 prctl uname setitimer getrusage");
	struct utsname system;
	struct rusage usage;
	struct cursor at;
	siginfo_t info;
	pid_t child = MUST(syscall(SYS_clone3, &args, sizeof(args)));

	if (!child)
		_exit(7);
	MUST(syscall(SYS_waitid, P_PID, child, &info, WEXITED, NULL));
	MUST(syscall(SYS_prlimit64, 0, RLIMIT_NOFILE, &limit, &old));
	MUST(prctl(PR_SET_NAME, constant));
	MUST(prctl(PR_GET_NAME, name));
	MUST(uname(&system));
	MUST(syscall(SYS_setitimer, ITIMER_VIRTUAL, &timer, NULL));
	MUST(syscall(SYS_getrusage, RUSAGE_SELF, &usage));
	at = tracing_finish(tracing);

	NEXT("syscall_entry_clone3");
	INT_IS("flags", CLONE_FS);
	INT_IS("uargs_exit_signal", SIGCHLD);
	while (!record_is(&at, "syscall_exit_waitid"))
		ASSERT_TRUE(next_record(&at));
	INT_IS("infop_pid", child);
	INT_IS("infop_code", CLD_EXITED);
	INT_IS("infop_si_status", 7);
	NEXT("syscall_entry_prlimit64");
	INT_IS("new_rlim_cur", 100);
	INT_IS("new_rlim_max", 200);
	NEXT("syscall_exit_prlimit64");
	INT_IS("old_rlim_cur", old.rlim_cur);
	NEXT("syscall_entry_prctl");
	STATUS_IS("new_name", UNREADABLE);
	NEXT("syscall_exit_prctl");
	TEXT_IS("new_name", OK, "a name that is ");
	STATUS_IS("name", NONE);
	TO_EXIT("prctl");
	TEXT_IS("name", OK, name);
	TO_EXIT("uname");
	EXPECT_STREQ(system.release, field_text(&at, "name_release"));
	NEXT("syscall_entry_setitimer");
	INT_IS("value_interval_nsec", 2000);
	INT_IS("value_value_sec", 1000);
	NEXT("syscall_exit_setitimer");
	TO_EXIT("getrusage");
	INT_IS("ru_stime_nsec", usage.ru_stime.tv_usec * 1000);
	INT_IS("ru_maxrss", usage.ru_maxrss);
}

TEST_HARNESS_MAIN
