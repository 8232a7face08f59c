// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "abi/spoor_ioctl.h"
#include "recorder.h"

static bool is_started_session(int pidfd, DIR *fds, const char *name)
{
	struct spoor_session_status status = { .size = sizeof(status) };
	char target[64] = "";
	int fd;

	if (readlinkat(dirfd(fds), name, target, sizeof(target) - 1) < 0 ||
	    !strstr(target, "anon_inode:") || !strstr(target, "spoor"))
		return false;
	fd = syscall(SYS_pidfd_getfd, pidfd, atoi(name), 0);
	if (fd < 0)
		return false;
	ioctl(fd, SPOOR_GET_SESSION_STATUS, &status);
	close(fd);
	return status.state & SPOOR_SESSION_STARTED;
}

/* Wait until this child has started a session, which we ask through its own descriptor. */
void recorder_wait_tracing(pid_t pid)
{
	uint64_t deadline = now_ns() + PATIENCE_MS * 1000000ULL;
	int pidfd = MUST(syscall(SYS_pidfd_open, pid, 0));
	DIR *fds = opendir(format("/proc/%d/fd", pid));
	char *own_name = read_file("/proc/thread-self/comm", NULL);
	struct dirent *entry;

	CHECK(fds);
	/* Until its exec it has our name, and our own sessions. */
	while (!strcmp(read_file(format("/proc/%d/comm", pid), NULL), own_name) &&
	       now_ns() < deadline)
		usleep(1000);
	while (!(entry = readdir(fds)) || !is_started_session(pidfd, fds, entry->d_name)) {
		siginfo_t info = {};

		if (entry)
			continue;
		waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT);
		if (info.si_pid)
			fail("the recorder ended early, with status %d", info.si_status);
		if (now_ns() > deadline)
			fail("the recorder has not started tracing");
		usleep(20000);
		rewinddir(fds);
	}
	closedir(fds);
	close(pidfd);
}

/* Run "spoor record" with these arguments and redirections, and return once it is tracing. */
pid_t recorder_start(const char *fmt, ...)
{
	char *arguments;
	va_list args;
	pid_t pid;

	va_start(args, fmt);
	MUST(vasprintf(&arguments, fmt, args));
	va_end(args);
	pid = run_background("spoor record %s", arguments);
	recorder_wait_tracing(pid);
	return pid;
}

/* Returns once it has stopped. SIGCONT lets it go on. */
void recorder_pause(pid_t pid)
{
	MUST(kill(pid, SIGSTOP));
	MUST(waitpid(pid, NULL, WUNTRACED));
}

/* As Ctrl-C does. Returns its status. */
int recorder_stop(pid_t pid)
{
	MUST(kill(pid, SIGINT));
	return wait_status(pid);
}

/* The totals in a file that --summary wrote. */
struct summary summary_read(const char *path)
{
	char *text = read_file(path, NULL);
	int depth = 0;

	/* Each stream has the same keys, further in. */
	for (char *at = text; *at; at++) {
		depth += (*at == '{') - (*at == '}');
		if (depth > 1)
			*at = ' ';
	}
	return (struct summary){
		.recorded = number_after(text, "\"recorded\""),
		.dropped = number_after(text, "\"dropped\""),
		.missed = number_after(text, "\"missed\""),
		.overwritten = number_after(text, "\"overwritten\""),
	};
}

/* A trace as babeltrace2 prints it, each line beginning with "[nanoseconds]". */
char *babeltrace(const char *dir)
{
	return run_output(NULL, "babeltrace2 --clock-cycles --no-delta '%s'", dir);
}
