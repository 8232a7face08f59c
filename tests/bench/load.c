// SPDX-License-Identifier: GPL-2.0
/*
 * The benchmarks' workloads. Each prints what it measured as lines of "name value".
 *
 *   load fifo|normal|idle switch|sleep|lseek|openat|fsync|shallow|deep|call|usdt COUNT
 *	[CALLS-PER-SECOND]
 *   load fifo|normal|idle exec PROGRAM [ARGUMENT...]
 *   load memory
 *   load clock
 *
 * Under the FIFO policy no consumer runs, so the time is the probes' alone. Under the idle policy
 * every consumer runs as soon as it can, so the time includes theirs.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sdt.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define NSEC_PER_SEC 1000000000LL
#define WARM_UP	     200
#define BATCH	     500

static long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
}

static void sleep_until(long long ns)
{
	struct timespec time = { ns / NSEC_PER_SEC, ns % NSEC_PER_SEC };

	if (now() < ns)
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
}

/* The sum of the numbers that follow @key at the start of a line. */
static long sum(const char *path, const char *key)
{
	FILE *file = fopen(path, "r");
	char line[256];
	long total = 0;

	if (!file)
		err(1, "%s", path);
	while (fgets(line, sizeof(line), file)) {
		const char *text = line + strspn(line, " ");

		if (!strncmp(text, key, strlen(key)))
			total += strtol(text + strlen(key), NULL, 10);
	}
	fclose(file);
	return total;
}

/* What is neither free, in a processor's free list, nor user space's. */
static long kernel_kib(void)
{
	static const char info[] = "/proc/meminfo";

	return sum(info, "MemTotal:") - sum(info, "MemFree:") - sum(info, "Cached:") -
	       sum(info, "Buffers:") - sum(info, "AnonPages:") -
	       sum("/proc/zoneinfo", "count:") * (getpagesize() / 1024);
}

static long parent_peak_kib(void)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/status", getppid());
	return sum(path, "VmHWM:");
}

/* A guest's clock jumps while it is idle, and the difference would pass for instructions. */
static long idle_ticks(void)
{
	FILE *file = fopen("/proc/stat", "r");
	long idle, iowait;

	if (!file || fscanf(file, "%*[^\n] cpu0 %*d %*d %*d %ld %ld", &idle, &iowait) != 2)
		errx(1, "cannot read /proc/stat");
	fclose(file);
	return idle + iowait;
}

static void do_switch(long i)
{
	sched_yield();
}

static int *turn_futex;

/* Under the FIFO policy the partner is always asleep, so each call is one wake-up and one switch. */
static void do_sleep(long i)
{
	syscall(SYS_futex, turn_futex, FUTEX_WAKE, 1);
	syscall(SYS_futex, turn_futex, FUTEX_WAIT, 0, NULL);
}

static void do_lseek(long i)
{
	syscall(SYS_lseek, 999, i, SEEK_SET);
}

/* The flags are refused before the path is looked up, which keeps the baseline steady. */
static void do_openat(long i)
{
	syscall(SYS_openat, AT_FDCWD, "/a/path/that/is/just/forty/bytes/in/size", O_TMPFILE, 0);
}

/* Standard input is the root of a read-only file system, which fires its event and does no more. */
static void do_fsync(long i)
{
	fsync(STDIN_FILENO);
}

/* A function such as people probe: it has a frame, and calls another. */
static __attribute__((noinline, noclone, used)) long probed(long id, const char *path)
{
	return id + (long)strlen(path);
}

static void do_call(long i)
{
	static const char *volatile path = "/a/path/that/is/just/forty/bytes/in/size";
	static volatile long result;

	result += probed(i, path);
}

static void do_usdt(long i)
{
	STAP_PROBE1(load, probed, i);
}

static void do_shallow(long i)
{
	for (volatile int turn = 0; turn < 50; turn++)
		;
}

static void do_deep(long i)
{
	static char *volatile used;
	char room[16 << 10];

	if (!used) {
		used = room;
		memset(used, 1, sizeof(room));
	}
	for (volatile int turn = 0; turn < 50; turn++)
		;
}

static const struct operation {
	const char *name;
	void (*run)(long i);
	int tasks;
} operations[] = {
	{ "switch", do_switch, 2 }, { "lseek", do_lseek, 1 },	  { "openat", do_openat, 1 },
	{ "fsync", do_fsync, 1 },   { "shallow", do_shallow, 1 }, { "deep", do_deep, 1 },
	{ "sleep", do_sleep, 2 },   { "call", do_call, 1 },	  { "usdt", do_usdt, 1 },
};

static void repeat(const struct operation *op, long count, long rate)
{
	long long start, elapsed;
	pid_t partner = 0;

	/* One event that the "filtered" row keeps, and one that the "unselected" row does. */
	usleep(1000);
	getppid();

	if (op->tasks == 2) {
		turn_futex = mmap(NULL, sizeof(int), PROT_READ | PROT_WRITE,
				  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
		partner = fork();
		if (partner < 0 || turn_futex == MAP_FAILED)
			err(1, "fork");
		while (!partner)
			op->run(0);
	}
	for (long i = 0; i < WARM_UP; i++)
		op->run(i);

	start = now();
	for (long done = 0; done < count; done += BATCH) {
		if (rate)
			sleep_until(start + done * NSEC_PER_SEC / rate);
		for (long i = 0; i < BATCH / op->tasks; i++)
			op->run(i);
	}
	elapsed = now() - start;

	if (partner) {
		kill(partner, SIGKILL);
		waitpid(partner, NULL, 0);
	}
	printf("ns %lld\noperations %ld\nparent_kib %ld\n", elapsed, count, parent_peak_kib());
}

static void time_program(char **argv)
{
	long idle = idle_ticks();
	long long start = now();
	pid_t pid = fork();
	int status;

	if (!pid) {
		execv(argv[0], argv);
		err(1, "%s", argv[0]);
	}
	if (pid < 0 || waitpid(pid, &status, 0) < 0 || status)
		errx(1, "%s failed", argv[0]);
	printf("ns %lld\n", now() - start);
	if (idle_ticks() != idle)
		errx(1, "%s left the processor idle", argv[0]);
}

static void set_policy(const char *name)
{
	struct sched_param param = { .sched_priority = !strcmp(name, "fifo") };
	int policy = param.sched_priority ? SCHED_FIFO : SCHED_OTHER;
	cpu_set_t first;

	if (!strcmp(name, "idle"))
		policy = SCHED_IDLE;
	CPU_ZERO(&first);
	CPU_SET(0, &first);
	if (sched_setaffinity(0, sizeof(first), &first) || sched_setscheduler(0, policy, &param))
		err(1, "cannot take the %s policy", name);
}

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], "memory")) {
		printf("kernel_kib %ld\n", kernel_kib());
		return 0;
	}
	if (argc == 2 && !strcmp(argv[1], "clock")) {
		printf("clock %lld\n", now());
		return 0;
	}
	if (argc < 4)
		errx(2, "usage: load POLICY OPERATION COUNT [RATE]");

	set_policy(argv[1]);
	if (!strcmp(argv[2], "exec")) {
		time_program(argv + 3);
		return 0;
	}
	for (size_t i = 0; i < sizeof(operations) / sizeof(*operations); i++) {
		if (strcmp(argv[2], operations[i].name))
			continue;
		if (atol(argv[3]) % BATCH)
			errx(2, "the count must be a multiple of %d", BATCH);
		repeat(&operations[i], atol(argv[3]), argc > 4 ? atol(argv[4]) : 0);
		return 0;
	}
	errx(2, "no operation is named %s", argv[2]);
}
