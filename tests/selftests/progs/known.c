// SPDX-License-Identifier: GPL-2.0
/* Workloads whose reports are known in advance. Each argument names one, and they run in turn. */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "abi/spoor_ioctl.h"

#define MS	   1000000LL
#define BLOCK_SIZE 4096

static long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000 * MS + time.tv_nsec;
}

static void spin(long long ns)
{
	for (long long end = now() + ns; now() < end;)
		;
}

static void mark(const char *text)
{
	int fd = open(SPOOR_DEVICE, O_WRONLY);

	if (write(fd, text, strlen(text)) < 0)
		err(1, "cannot write to the device");
	close(fd);
}

/* The port is this program's own, and nothing listens on it. On s390 libc uses socketcall(). */
static void be_refused(void)
{
	struct sockaddr_in address = { AF_INET, htons(4242), { htonl(INADDR_LOOPBACK) } };
	int owner = socket(AF_INET, SOCK_STREAM, 0), caller = socket(AF_INET, SOCK_STREAM, 0);

	if (bind(owner, (struct sockaddr *)&address, sizeof(address)) ||
	    !syscall(SYS_connect, caller, &address, sizeof(address)))
		err(1, "cannot be refused");
	close(owner);
	close(caller);
}

static void make_calls(void)
{
	struct timespec nap = { 0, 200 * MS };
	long long before;

	mark("calls begin");
	for (int i = 0; i < 7; i++)
		syscall(SYS_openat, AT_FDCWD, "/no/such/file", O_RDONLY, 0);
	for (int i = 0; i < 3; i++)
		close(syscall(SYS_openat, AT_FDCWD, "/dev/zero", O_WRONLY | O_NOFOLLOW | O_CLOEXEC,
			      0));
	for (int i = 0; i < 100; i++)
		syscall(SYS_getppid);
	syscall(SYS_chdir, "/dev/null");
	syscall(SYS_lseek, -1, 0x01020304L, SEEK_END);
	signal(SIGUSR1, SIG_IGN);
	kill(getpid(), SIGUSR1);
	be_refused();
	before = now();
	syscall(SYS_nanosleep, &nap, NULL);
	printf("slept %lld\n", now() - before);
	mark("calls end");
}

static void *be_hostile(void *unused)
{
	prctl(PR_SET_NAME, "<b>\033[2J\"\n\xff");
	syscall(SYS_openat, AT_FDCWD, "/</td><script>alert(1)</script>\033]0;x\a\"'&\\\xc3\xa9\xff",
		O_RDONLY, 0);
	mark("\"><img src=x>|\033[31m\nsecond line");
	return NULL;
}

static void run_thread(void *(*function)(void *))
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, function, NULL) || pthread_join(thread, NULL))
		errx(1, "cannot run a thread");
}

static void hostile(void)
{
	run_thread(be_hostile);
}

static void move_to(int cpu)
{
	cpu_set_t only;

	CPU_ZERO(&only);
	CPU_SET(cpu, &only);
	if (sched_setaffinity(0, sizeof(only), &only))
		err(1, "cannot move to CPU %d", cpu);
}

static void become(const char *name, int priority)
{
	prctl(PR_SET_NAME, name);
	move_to(0);
	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ priority }))
		err(1, "cannot run as %s", name);
}

/* A page fault puts it to sleep too, so only the state S shows that it has got to its read(). */
static void wait_for_sleep(pid_t pid)
{
	char path[32], state = 0;

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	while (state != 'S') {
		FILE *file = fopen(path, "r");

		usleep(1000);
		if (!file || fscanf(file, "%*d %*s %c", &state) != 1)
			err(1, "cannot read %s", path);
		fclose(file);
	}
}

/* The hog wakes the sleeper, and then keeps their one CPU from it for 150 ms. */
static void hog(void)
{
	pid_t sleeper = getpid();
	long long woken, ran;
	int wake[2];

	become("sleeper", 10);
	if (pipe(wake))
		err(1, "cannot make a pipe");
	if (!fork()) {
		become("hog", 20);
		wait_for_sleep(sleeper);
		woken = now();
		if (write(wake[1], &woken, sizeof(woken)) < 0)
			_exit(1);
		spin(150 * MS);
		_exit(0);
	}
	if (read(wake[0], &woken, sizeof(woken)) != sizeof(woken))
		err(1, "was not woken");
	ran = now();
	wait(NULL);
	printf("waited %lld\n", ran - woken);
}

static void late(void)
{
	int status;

	if (!fork()) {
		hog();
		exit(0);
	}
	if (wait(&status) < 0 || status)
		exit(1);
}

static void disk(const char *path)
{
	static char block[BLOCK_SIZE] __attribute__((aligned(BLOCK_SIZE)));
	int fd = open(path, O_RDWR | O_DIRECT);

	for (int i = 0; i < 16; i++)
		if (pwrite(fd, block, sizeof(block), i * sizeof(block)) != sizeof(block))
			err(1, "cannot write %s", path);
	for (int i = 0; i < 8; i++)
		if (pread(fd, block, sizeof(block), i * sizeof(block)) != sizeof(block))
			err(1, "cannot read %s", path);
	close(fd);
}

/* One call leaves CPU 0 and a later one comes back, so that CPU sees an entry and then an exit. */
static void hop(void)
{
	move_to(0);
	move_to(1);
	usleep(300000);
	move_to(0);
}

static void compute(void)
{
	spin(1000 * MS);
}

/* Two children share one CPU. What the kernel has counted for them is read when they are zombies. */
static void contend(void)
{
	pid_t children[2];
	siginfo_t info;

	for (int i = 0; i < 2; i++) {
		children[i] = fork();
		if (children[i])
			continue;
		move_to(0);
		spin(3000 * MS);
		_exit(0);
	}
	for (int i = 0; i < 2; i++)
		waitid(P_PID, children[i], &info, WEXITED | WNOWAIT);
	sleep(1);
	for (int i = 0; i < 2; i++) {
		long long ran, waited, runs;
		char path[32];
		FILE *file;

		snprintf(path, sizeof(path), "/proc/%d/schedstat", children[i]);
		file = fopen(path, "r");
		if (!file || fscanf(file, "%lld %lld %lld", &ran, &waited, &runs) != 3)
			err(1, "cannot read %s", path);
		fclose(file);
		printf("child%d [%d, %lld, %lld, %lld]\n", i, children[i], ran, waited, runs);
	}
}

static void *return_at_once(void *unused)
{
	return NULL;
}

static void threads(void)
{
	for (int i = 0; i < 5; i++)
		run_thread(return_at_once);
}

static void exec_by_descriptor(void)
{
	int file = open("/bin/true", O_RDONLY), copy = memfd_create("copy-of-true", 0);

	if (sendfile(copy, file, NULL, 1 << 24) <= 0)
		err(1, "cannot copy a program");
	fexecve(copy, (char *[]){ "true", NULL }, environ);
	err(1, "cannot run the copy");
}

static void *exec_true(void *unused)
{
	execl("/bin/true", "true", NULL);
	err(1, "cannot run true");
}

static void exec_in_thread(void)
{
	run_thread(exec_true);
}

/* The first two take paths under unusual names, and the last takes the name of a file system. */
static void paths(void)
{
	syscall(SYS_umount2, "/no/such/mount", 0);
	syscall(SYS_acct, "/no/such/log");
	syscall(SYS_fsopen, "nosuchfs", 0);
}

static void crash(void)
{
	*(volatile char *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
}

/* connect() says only that the attempt has begun. The port is this program's own. */
static void connect_later(int port, bool listens)
{
	struct sockaddr_in address = { AF_INET, htons(port), { htonl(INADDR_LOOPBACK) } };
	struct pollfd caller = { syscall(SYS_socket, AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0),
				 POLLOUT };
	int owner = socket(AF_INET, SOCK_STREAM, 0), error;
	socklen_t size = sizeof(error);

	if (bind(owner, (struct sockaddr *)&address, sizeof(address)) ||
	    (listens && listen(owner, 1)))
		err(1, "cannot take port %d", port);
	syscall(SYS_connect, caller.fd, &address, sizeof(address));
	poll(&caller, 1, -1);
	if (syscall(SYS_getsockopt, caller.fd, SOL_SOCKET, SO_ERROR, &error, &size) ||
	    (!error && write(caller.fd, "hello", 5) != 5))
		err(1, "cannot use port %d", port);
	close(caller.fd);
	close(owner);
}

static void connect_twice(void)
{
	connect_later(4242, false);
	connect_later(4243, true);
}

static const struct workload {
	const char *name;
	void (*run)(void);
} workloads[] = {
	{ "calls", make_calls },
	{ "hostile", hostile },
	{ "late", late },
	{ "hop", hop },
	{ "compute", compute },
	{ "contend", contend },
	{ "threads", threads },
	{ "fexecve", exec_by_descriptor },
	{ "thread-exec", exec_in_thread },
	{ "paths", paths },
	{ "crash", crash },
	{ "connect", connect_twice },
	{},
};

int main(int argc, char **argv)
{
	setvbuf(stdout, NULL, _IOLBF, 0);
	for (int i = 1; i < argc; i++) {
		const struct workload *workload = workloads;

		while (workload->name && strcmp(workload->name, argv[i]))
			workload++;
		if (workload->name)
			workload->run();
		else if (!strncmp(argv[i], "/dev/loop", strlen("/dev/loop")))
			disk(argv[i]);
		else
			errx(2, "'%s' is neither a workload nor a loop device", argv[i]);
	}
	return 0;
}
