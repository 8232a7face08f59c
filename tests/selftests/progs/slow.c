// SPDX-License-Identifier: GPL-2.0
/* slow calls | crowd THREADS: makes calls that block for a known time, among many that do not. */
#include <err.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define SLOW_US	    400000
#define FAST_CALLS  1000
#define STACK_SIZE  2048
#define CROWD_WAITS 0x5100 /* the value of the crowd's futex, by which a filter knows its calls */

static void must(bool done, const char *what)
{
	if (!done)
		err(1, "%s", what);
}

static void print_time(const char *name)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	printf("%s %lld\n", name, time.tv_sec * 1000000000LL + time.tv_nsec);
}

static bool is_asleep(pid_t pid)
{
	char path[32], state = 0;
	FILE *file;

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	file = fopen(path, "r");
	must(file && fscanf(file, "%*d %*s %c", &state) == 1, path);
	fclose(file);
	return state == 'S';
}

/* Returns true in a child, once its parent has slept for the time. */
static bool later(void)
{
	pid_t pid = fork();

	must(pid >= 0, "fork");
	if (!pid) {
		prctl(PR_SET_NAME, "helper");
		while (!is_asleep(getppid()))
			sched_yield();
		usleep(SLOW_US);
	}
	return !pid;
}

static void read_slowly(void)
{
	int ends[2];
	char byte;

	must(!pipe(ends) && dup2(ends[0], 77) == 77, "pipe");
	if (later())
		_exit(write(ends[1], "x", 1) != 1);
	print_time("before");
	must(read(77, &byte, 1) == 1, "read");
	print_time("after");
	printf("helper %d\n", wait(NULL));
}

static void open_slowly(void)
{
	unlink("fifo");
	must(!mkfifo("fifo", 0600), "mkfifo");
	if (later())
		_exit(open("fifo", O_WRONLY) < 0);
	must(open("fifo", O_RDONLY) >= 0, "fifo");
	wait(NULL);
}

/* The peer's name is longer than the room for it, and the bytes after that are not the trace's. */
static void accept_slowly(void)
{
	struct sockaddr_un own = { AF_UNIX, "\0slow" }, peer = { AF_UNIX, "\0peer-of-slow" };
	struct sockaddr_un answer = { .sun_path = "......secret" };
	socklen_t room = offsetof(struct sockaddr_un, sun_path) + 5;
	int fd = socket(AF_UNIX, SOCK_STREAM, 0);

	must(!bind(fd, (void *)&own, sizeof(own)) && !listen(fd, 1), "listen");
	if (later()) {
		fd = socket(AF_UNIX, SOCK_STREAM, 0);
		_exit(bind(fd, (void *)&peer, sizeof(peer)) ||
		      connect(fd, (void *)&own, sizeof(own)));
	}
	must(syscall(SYS_accept4, fd, (void *)&answer, &room, 0) >= 0, "accept");
	wait(NULL);
}

static void make_calls(void)
{
	struct timespec time = { 0, SLOW_US * 1000 };

	for (int i = 0; i < FAST_CALLS; i++)
		syscall(SYS_lseek, 999, (long)i, SEEK_SET);
	read_slowly();
	open_slowly();
	accept_slowly();
	syscall(SYS_nanosleep, &time, NULL);
	/* The kernel writes what is left of this time in its place. */
	syscall(SYS_ppoll, NULL, 0, &time, NULL, 0);
}

static atomic_int gate = CROWD_WAITS, arrived, left;

static int wait_at_gate(void *unused)
{
	arrived++;
	syscall(SYS_futex, &gate, FUTEX_WAIT_PRIVATE, CROWD_WAITS, NULL);
	left++;
	return 0;
}

/* On one CPU and under the FIFO policy, a yield lets each new thread run until it sleeps. */
static void make_crowd(int threads)
{
	int flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD;
	char *stacks = calloc(threads + 1, STACK_SIZE);
	cpu_set_t first = { { 1 } };

	must(stacks && !sched_setaffinity(0, sizeof(first), &first) &&
		     !sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }),
	     "set-up");
	/* The threads' stacks have no room for the loader to look this up. */
	syscall(SYS_getpid);
	prctl(PR_SET_NAME, "crowd");
	for (int i = 1; i <= threads; i++) {
		must(clone(wait_at_gate, stacks + (long)i * STACK_SIZE, flags, NULL) > 0, "clone");
		while (arrived < i)
			sched_yield();
	}
	prctl(PR_SET_NAME, "slow");
	usleep(SLOW_US);
	gate = 0;
	syscall(SYS_futex, &gate, FUTEX_WAKE_PRIVATE, threads);
	while (left < threads)
		sched_yield();
}

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], "calls"))
		make_calls();
	else if (argc == 3 && !strcmp(argv[1], "crowd"))
		make_crowd(strtol(argv[2], NULL, 10));
	else
		errx(2, "usage: slow calls | crowd THREADS");
	return 0;
}
