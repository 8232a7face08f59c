// SPDX-License-Identifier: GPL-2.0
/* Whose events "spoor record" takes: a command's, -p, --cgroup and -C. */
#include <fcntl.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "kselftest_harness.h"
#include "ledger.h"

#define CGROUP	  "/sys/fs/cgroup/spoor-record-test"
#define BYSTANDER 7

enum relative {
	SELF,
	THREAD,
	CHILD,
	VFORKED,
	ORPHAN,
	NR_RELATIVES
};

static void *call_from_thread(void *unused)
{
	numbered_call(THREAD, 0);
	return NULL;
}

/* Each kind of relative makes one numbered call, as the writer of its own number. */
static void call_from_relatives(void)
{
	pthread_t thread;
	int ends[2];
	pid_t pid;

	numbered_call(SELF, 0);
	CHECK(!pthread_create(&thread, NULL, call_from_thread, NULL));
	pthread_join(thread, NULL);
	/* posix_spawn() is a vfork. */
	CHECK(!wait_status(run_background("numbered -w %d 1", VFORKED)));

	MUST(pipe(ends));
	pid = MUST(fork());
	if (!pid) {
		pid = getpid();
		numbered_call(CHILD, 0);
		if (fork())
			_exit(0);
		setsid();
		while (getppid() == pid)
			usleep(1000);
		numbered_call(ORPHAN, 0);
		_exit(0);
	}
	close(ends[1]);
	read_all(ends[0], NULL);
	wait_status(pid);
}

/* This program is also the command that it records. */
static void __attribute__((constructor)) maybe_be_the_command(void)
{
	if (!getenv("CALL_FROM_RELATIVES"))
		return;
	call_from_relatives();
	_exit(0);
}

static pid_t start_bystander(void)
{
	pid_t pid = MUST(fork());

	if (pid)
		return pid;
	prctl(PR_SET_NAME, "bystander");
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (long number = 0;; number++) {
		numbered_call(BYSTANDER, number);
		if (number % 100 == 0)
			usleep(1000);
	}
}

static void expect_only_relatives(const char *dir)
{
	struct ledger ledger = ledger_of(dir);

	for (int relative = 0; relative < NR_RELATIVES; relative++)
		if (ledger.next[relative] != 1)
			fail("relative %d is missing", relative);
	CHECK(ledger.calls == NR_RELATIVES);
	CHECK(!strstr(babeltrace(dir), "bystander"));
}

/* A process that waits for a byte on *@gate, and then does this. */
static pid_t start_waiting(int *gate, void (*work)(void))
{
	int ends[2];
	pid_t pid;
	char go;

	MUST(pipe2(ends, O_CLOEXEC));
	pid = MUST(fork());
	if (!pid) {
		close(ends[1]);
		if (read(ends[0], &go, 1) == 1)
			work();
		_exit(0);
	}
	*gate = ends[1];
	return pid;
}

TEST(a_command_has_every_relative_and_no_bystander)
{
	enter_scratch_dir();
	start_bystander();
	ASSERT_EQ(0, run("CALL_FROM_RELATIVES=1 spoor record -q -o t %s -- /proc/%d/exe", NUMBERED,
			 getpid()));
	expect_only_relatives("t");
}

TEST(all_has_the_bystander)
{
	pid_t recorder;

	enter_scratch_dir();
	start_bystander();
	recorder = recorder_start("-q -o t -a -s lseek -f 'fd == %d' --flush 10ms -- sleep 1000",
				  NUMBERED_FD + BYSTANDER);
	wait_for_size("t/state", 1);
	while (file_size("t/channel0_0") + file_size("t/channel0_1") <= 0)
		usleep(10000);
	ASSERT_EQ(0, recorder_stop(recorder));
	wait_for_text("t/state", "bystander");
	EXPECT_GT(count_records(trace_open("t", "channel0", "tid"), "syscall_entry_lseek"), 0);
}

TEST(a_running_process_is_followed_to_its_end)
{
	pid_t followed, recorder;
	int gate;

	enter_scratch_dir();
	start_bystander();
	followed = start_waiting(&gate, call_from_relatives);
	recorder = recorder_start("-q -o t -p %d %s", followed, NUMBERED);
	wait_for_size("t/state", 0);
	MUST(write(gate, "", 1));
	ASSERT_EQ(0, wait_status(recorder));
	expect_only_relatives("t");
	expect_text(babeltrace("t"), format("{ tid = %1$d, pid = %1$d, ", followed));
}

TEST(a_cgroup_is_followed_with_those_below_it)
{
	pid_t followed, recorder;
	int gate;

	enter_scratch_dir();
	start_bystander();
	ASSERT_EQ(0, run("mkdir -p %s/below", CGROUP));
	followed = start_waiting(&gate, call_from_relatives);
	write_file(CGROUP "/below/cgroup.procs", "%d", followed);
	recorder = recorder_start("-q -o t --cgroup 0::%s %s", strrchr(CGROUP, '/'), NUMBERED);
	wait_for_size("t/state", 0);
	MUST(write(gate, "", 1));
	ASSERT_EQ(0, wait_status(followed));
	ASSERT_EQ(0, recorder_stop(recorder));
	expect_only_relatives("t");
	expect_text(babeltrace("t"), format("{ tid = %1$d, pid = %1$d, ", followed));
	EXPECT_EQ(0, run("rmdir %1$s/below %1$s", CGROUP));
}

static void call_once(void)
{
	numbered_call(SELF, 0);
}

static void call_as_bystander(void)
{
	numbered_call(BYSTANDER, 0);
}

TEST(a_reused_pid_is_not_followed)
{
	pid_t followed, recorder;
	struct ledger ledger;
	int gate;

	enter_scratch_dir();
	followed = start_waiting(&gate, call_once);
	recorder = recorder_start("-q -o t -p %d %s -- sleep 1000", followed, NUMBERED);
	MUST(write(gate, "", 1));
	wait_status(followed);
	if (!fork_as(followed)) {
		call_as_bystander();
		_exit(0);
	}
	ASSERT_EQ(0, wait_status(followed));
	ASSERT_EQ(0, recorder_stop(recorder));

	ledger = ledger_of("t");
	EXPECT_EQ(1, ledger.next[SELF]);
	EXPECT_EQ(1, ledger.calls);
}

TEST(a_later_snapshot_knows_an_orphan)
{
	enter_scratch_dir();
	ASSERT_EQ(0, run("mkfifo hold && cp /bin/cat orphaned"));
	ASSERT_EQ(0, run("spoor record -q -o t --overwrite %s -- sh -c '%s'", NUMBERED,
			 "(./orphaned hold &); exec 3>hold; sleep 1000 & echo $! >pid"));
	MUST(kill(atoi(read_file("pid", NULL)), SIGKILL));
	expect_text(babeltrace("t/snapshot-0001"), "name = \"orphaned\"");
}

TEST(only_the_cpus_named_are_recorded)
{
	struct ledger ledger;

	enter_scratch_dir();
	ASSERT_EQ(0, run("spoor record -q -o t -C 1 %s -- sh -c '%s'", NUMBERED,
			 "numbered -c 0 -w 0 100; numbered -c 1 -w 1 200"));
	ledger = ledger_of("t");
	EXPECT_EQ(200, ledger.next[1]);
	EXPECT_EQ(200, ledger.calls);
	EXPECT_STREQ("channel0_1\nmetadata\nstate\n", run_output(NULL, "ls -A t"));
}

TEST_HARNESS_MAIN
