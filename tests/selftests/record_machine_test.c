// SPDX-License-Identifier: GPL-2.0
/* "spoor record" on a machine with 256 possible CPUs, an isolated tickless one, and little memory. */
#include <glob.h>
#include <sys/stat.h>

#include "kselftest_harness.h"
#include "ledger.h"

#define CPUS   "/sys/devices/system/cpu/"
#define CGROUP "/sys/fs/cgroup/spoor-record-test"

static bool file_is(const char *path, const char *text)
{
	return file_size(path) >= 0 && !strcmp(read_file(path, NULL), text);
}

static long long slab_kib(void)
{
	return number_after(read_file("/proc/meminfo", NULL), "SUnreclaim");
}

TEST(a_session_takes_no_memory_for_absent_cpus)
{
	long long before = slab_kib();

	if (!file_is(CPUS "possible", "0-255\n"))
		SKIP(return, "this kernel does not take possible_cpus=256");
	session_create(0);
	/* Scratch space for them all would be 8 MiB. */
	EXPECT_LT(slab_kib() - before, 4096);
}

TEST(many_cpus_work_under_the_usual_limit_of_files)
{
	if (!file_is(CPUS "possible", "0-255\n"))
		SKIP(return, "this kernel does not take possible_cpus=256");
	enter_scratch_dir();
	/*
	 * Three channels have 768 streams, which leaves too few descriptors to hold every file open.
	 * The rings are small here, but these calls fit in one, however late the consumer comes.
	 */
	ASSERT_EQ(0,
		  run("ulimit -n 1024; spoor record -q -o t --summary s %s %s -- numbered -c 0 500",
		      NUMBERED, "--channel b -s chroot --channel c -s chroot"));
	EXPECT_EQ(768, count_text(read_file("s", NULL), "\"cpu\""));
	EXPECT_EQ(500, ledger_of("t").calls);
	check_readable("t");
}

TEST(default_buffers_fit_the_memory_and_huge_ones_are_refused)
{
	char *kills = run_output(NULL, "grep oom_kill /proc/vmstat");

	enter_scratch_dir();
	expect_refusal(1, "spoor record -o t -s lseek --subbuf-size 16M --subbufs 8 true",
		       "not enough memory");
	write_file("/sys/fs/cgroup/cgroup.subtree_control", "+memory");
	MUST(mkdir(CGROUP, 0755));
	write_file(CGROUP "/memory.max", "24M");
	expect_refusal(1,
		       "echo $$ >" CGROUP "/cgroup.procs; "
		       "spoor record -o t -s lseek --subbuf-size 4M --subbufs 4 true",
		       "not enough memory");
	EXPECT_EQ(0, run("echo $$ >%s/cgroup.procs; spoor record -q -o t --summary s %s -- %s",
			 CGROUP, NUMBERED, "numbered -c 0 1000"));
	EXPECT_EQ(0, rmdir(CGROUP));
	EXPECT_LE(number_after(read_file("s", NULL), "\"subbuf_size\""), 64 << 10);
	EXPECT_EQ(1000, ledger_of("t").calls);
	EXPECT_STREQ(kills, run_output(NULL, "grep oom_kill /proc/vmstat"));
}

/* Of one kind, on CPU 1. */
static long long interrupts(const char *table, const char *kind)
{
	char *at = strstr(table, kind);

	CHECK(at);
	strtoll(at + strlen(kind), &at, 10);
	return strtoll(at, NULL, 10);
}

struct disturbance {
	long long ipis, ticks;
};

/* A loop on CPU 1 that makes a call every 100 microseconds, for 1.5 seconds. */
static struct disturbance run_loop(void)
{
	static const char *const ipis[] = { "IWI:", "RES:", "CAL:" };
	struct disturbance disturbance = {};
	char *before, *after;

	pin_to_cpu(1);
	before = read_file("/proc/interrupts", NULL);
	for (int i = 0; i < 15000; i++) {
		numbered_call(0, i);
		for (uint64_t until = now_ns() + 100000; now_ns() < until;)
			;
	}
	after = read_file("/proc/interrupts", NULL);
	pin_to_cpu(0);

	for (size_t i = 0; i < ARRAY_SIZE(ipis); i++)
		disturbance.ipis += interrupts(after, ipis[i]) - interrupts(before, ipis[i]);
	disturbance.ticks = interrupts(after, "LOC:") - interrupts(before, "LOC:");
	return disturbance;
}

TEST(an_isolated_cpu_is_recorded_and_left_in_peace)
{
	struct disturbance untraced, traced;
	glob_t threads;
	pid_t recorder;

	if (!strstr(read_file("/proc/interrupts", NULL), "IWI:"))
		SKIP(return, "it knows the names of x86's interrupts only");
	ASSERT_TRUE(file_is(CPUS "isolated", "1\n"));
	enter_scratch_dir();
	untraced = run_loop();

	pin_to_cpu(-1);
	recorder = recorder_start("-q -o t --flush 5ms --subbuf-size 4K --subbufs 256 %s",
				  NUMBERED);
	wait_for_size("t/state", 0);
	traced = run_loop();
	TH_LOG("IPIs %lld untraced, %lld traced; ticks %lld and %lld", untraced.ipis, traced.ipis,
	       untraced.ticks, traced.ticks);
	/* A wake-up for each packet would be 160 of them, and one for each flush 300. */
	EXPECT_LE(traced.ipis, untraced.ipis + 10);
	/* The tick would be at least 150, on a kernel that can stop it. */
	if (file_is(CPUS "nohz_full", "1\n"))
		EXPECT_LE(traced.ticks, untraced.ticks + 50);

	/* Its packets are written while it runs. */
	wait_for_size("t/channel0_1", 500000);
	ASSERT_EQ(0, glob(format("/proc/%d/task/*/status", recorder), 0, NULL, &threads));
	EXPECT_GE(threads.gl_pathc, 2);
	for (size_t i = 0; i < threads.gl_pathc; i++)
		expect_text(read_file(threads.gl_pathv[i], NULL), "Cpus_allowed_list:\t0\n");
	ASSERT_EQ(0, recorder_stop(recorder));
	EXPECT_EQ(15000, ledger_of("t").calls);
}

TEST_HARNESS_MAIN
