// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <linux/sched.h>
#include <poll.h>
#include <sched.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "util.h"

void fail(const char *fmt, ...)
{
	va_list args;

	fflush(stdout);
	va_start(args, fmt);
	fputs("# ", stderr);
	vfprintf(stderr, fmt, args);
	fputc('\n', stderr);
	va_end(args);
	_exit(1);
}

long must_succeed(long result, const char *what, const char *file, int line)
{
	if (result < 0)
		fail("%s:%d: %s: %m", file, line, what);
	return result;
}

void *zalloc(size_t size)
{
	void *memory = calloc(1, size ?: 1);

	CHECK(memory);
	return memory;
}

static char *vformat(const char *fmt, va_list args)
{
	char *text;

	MUST(vasprintf(&text, fmt, args));
	return text;
}

char *format(const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	text = vformat(fmt, args);
	va_end(args);
	return text;
}

/* All that is left in @fd, and a NUL. @size may be NULL. */
char *read_all(int fd, size_t *size)
{
	size_t used = 0, room = 0;
	char *data = NULL;
	ssize_t got;

	do {
		if (used == room) {
			room = room * 2 ?: 16384;
			data = realloc(data, room + 1);
			CHECK(data);
		}
		got = MUST(TEMP_FAILURE_RETRY(read(fd, data + used, room - used)));
		used += got;
	} while (got);
	data[used] = '\0';
	if (size)
		*size = used;
	return data;
}

char *read_file(const char *path, size_t *size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	char *data;

	if (fd < 0)
		fail("cannot open %s: %m", path);
	data = read_all(fd, size);
	close(fd);
	return data;
}

/* In one write, as the kernel's own files want it. */
void write_file(const char *path, const char *fmt, ...)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
	va_list args;
	char *text;

	va_start(args, fmt);
	text = vformat(fmt, args);
	va_end(args);
	if (fd < 0 || write(fd, text, strlen(text)) != (ssize_t)strlen(text))
		fail("cannot write '%s' to %s: %m", text, path);
	close(fd);
	free(text);
}

/* Cut the first line off *@text. NULL at the end. */
char *next_line(char **text)
{
	return *text && **text ? strsep(text, "\n") : NULL;
}

size_t count_text(const char *text, const char *part)
{
	size_t count = 0;

	for (; (text = strstr(text, part)); text += strlen(part))
		count++;
	return count;
}

/* The number, decimal or 0x, after the first @label and any blanks, colons or equals signs. */
long long number_after(const char *text, const char *label)
{
	const char *at = strstr(text, label);
	long long number;
	char *end;

	if (!at)
		fail("no '%s' in: %.300s", label, text);
	at += strlen(label);
	at += strspn(at, " \t\n:=");
	number = strtoull(at, &end, strncmp(at, "0x", 2) ? 10 : 16);
	if (end == at)
		fail("no number after '%s' in: %.300s", label, text);
	return number;
}

static pid_t spawn_shell(char *command, int output)
{
	char *const argv[] = { "sh", "-c", command, NULL };
	posix_spawn_file_actions_t actions;
	pid_t pid;

	fflush(stdout);
	posix_spawn_file_actions_init(&actions);
	if (output >= 0)
		posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	errno = posix_spawn(&pid, "/bin/sh", &actions, NULL, argv, environ);
	if (errno)
		fail("cannot run %s: %m", command);
	posix_spawn_file_actions_destroy(&actions);
	return pid;
}

/* fork(), with a number that is free. libc is not told, so the child should do little. */
pid_t fork_as(pid_t pid)
{
	struct clone_args args = { .exit_signal = SIGCHLD,
				   .set_tid = (uintptr_t)&pid,
				   .set_tid_size = 1 };

	return MUST(syscall(SYS_clone3, &args, sizeof(args)));
}

int wait_status(pid_t pid)
{
	int status;

	MUST(TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)));
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int run(const char *fmt, ...)
{
	va_list args;
	pid_t pid;

	va_start(args, fmt);
	pid = spawn_shell(vformat(fmt, args), -1);
	va_end(args);
	return wait_status(pid);
}

/* The command's standard output. With no @status, it has to succeed. */
char *run_output(int *status, const char *fmt, ...)
{
	char *command, *output;
	int ends[2], result;
	va_list args;
	pid_t pid;

	va_start(args, fmt);
	command = vformat(fmt, args);
	va_end(args);

	MUST(pipe2(ends, O_CLOEXEC));
	pid = spawn_shell(command, ends[1]);
	close(ends[1]);
	output = read_all(ends[0], NULL);
	close(ends[0]);
	result = wait_status(pid);
	if (status)
		*status = result;
	else if (result)
		fail("status %d from: %s", result, command);
	return output;
}

/* One simple command, which takes the shell's place, so that signals reach it. */
pid_t run_background(const char *fmt, ...)
{
	va_list args;
	pid_t pid;

	va_start(args, fmt);
	pid = spawn_shell(format("exec %s", vformat(fmt, args)), -1);
	va_end(args);
	return pid;
}

/* A new empty directory, which goes away with the last process that inherits it. */
const char *scratch_dir(void)
{
	char *dir = format("/tmp/spoor-test-XXXXXX");
	int ends[2];
	pid_t child;

	CHECK(mkdtemp(dir));
	MUST(pipe2(ends, O_CLOEXEC));
	child = MUST(fork());
	if (!child) {
		/* Neither the test's child nor in its process group, which the harness kills. */
		setsid();
		if (fork())
			_exit(0);
		dup2(ends[0], STDIN_FILENO);
		closefrom(STDIN_FILENO + 1);
		read_all(STDIN_FILENO, NULL);
		execlp("rm", "rm", "-rf", "--one-file-system", dir, NULL);
		_exit(1);
	}
	close(ends[0]);
	wait_status(child);
	return dir;
}

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

/* For the guest harness, which fails a run on any other warning. */
void expect_warning(const char *pattern)
{
	CHECK(!run("! command -v guest-expect >/dev/null || guest-expect '%s'", pattern));
}

void step_wall_clock(int seconds)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	now.tv_sec += seconds;
	MUST(clock_settime(CLOCK_REALTIME, &now));
}

/* The calling thread, to one CPU, or to any if @cpu is negative. */
void pin_to_cpu(int cpu)
{
	cpu_set_t set;

	memset(&set, cpu < 0 ? 0xff : 0, sizeof(set));
	if (cpu >= 0)
		CPU_SET(cpu, &set);
	MUST(sched_setaffinity(0, sizeof(set), &set));
}

/* The same series from the same seed on every machine. */
uint64_t random_next(uint64_t *state)
{
	*state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
	return *state >> 32 ^ *state * 0x9e3779b97f4a7c15ULL >> 32 << 32;
}

void wait_until_asleep(pid_t pid)
{
	while (strrchr(read_file(format("/proc/%d/stat", pid), NULL), ')')[2] != 'S')
		usleep(1000);
}

/* poll() looks once more when its time is up, so its result alone does not show a wake-up. */
bool woken_in_time(int fd, short event)
{
	struct pollfd request = { .fd = fd, .events = event };
	uint64_t start = now_ns();

	MUST(poll(&request, 1, PATIENCE_MS));
	return request.revents & event && now_ns() - start < PATIENCE_MS * 1000000ULL;
}

long long total_mib(void)
{
	return number_after(read_file("/proc/meminfo", NULL), "MemTotal") >> 10;
}

/* To the kernel itself, which cannot use free CMA pages. */
long long available_mib(void)
{
	const char *text = read_file("/proc/meminfo", NULL);
	long long only_movable = strstr(text, "CmaFree") ? number_after(text, "CmaFree") : 0;

	return (number_after(text, "MemAvailable") - only_movable) >> 10;
}

bool has_lockdep(void)
{
	return !access("/proc/lockdep", F_OK);
}
