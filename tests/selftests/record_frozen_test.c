// SPDX-License-Identifier: GPL-2.0
/* Tracing stops when it is told to, also while the recorder is stuck in a frozen file system. */
#include <fcntl.h>
#include <linux/fs.h>

#include "busy.h"
#include "kselftest_harness.h"
#include "raw.h"
#include "recorder.h"

#define KPROBES "/sys/kernel/debug/kprobes/list"

FIXTURE(frozen)
{
	int fs;
};

FIXTURE_VARIANT(frozen)
{
	const char *options;
	int signal;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(frozen, consumer_killed) { "--flush 10ms", SIGKILL };
FIXTURE_VARIANT_ADD(frozen, main_thread_killed) { "--overwrite", SIGKILL };
FIXTURE_VARIANT_ADD(frozen, main_thread_terminated) { "--overwrite", SIGTERM };
/* clang-format on */

FIXTURE_SETUP(frozen)
{
}

FIXTURE_TEARDOWN(frozen)
{
	ioctl(self->fs, FITHAW, 0);
}

static bool is_probed(void)
{
	return strstr(read_file(KPROBES, NULL), "security_task_kill");
}

static bool is_stuck(pid_t pid)
{
	return !run("grep -qs percpu_rwsem_wait /proc/%d/task/*/stack", pid);
}

TEST_F(frozen, tracing_stops_before_the_thaw)
{
	const char *dir = busy_mount();
	pid_t recorder = recorder_start("-q -k security_task_kill -o %s/t %s", dir,
					variant->options);
	uint64_t deadline;

	self->fs = MUST(open(dir, O_RDONLY));
	MUST(ioctl(self->fs, FIFREEZE, 0));
	/* This is an event to write, and it asks for a flush or a snapshot. */
	do
		MUST(kill(recorder, SIGUSR1));
	while (!is_stuck(recorder));
	ASSERT_TRUE(is_probed());

	MUST(kill(recorder, variant->signal));
	for (deadline = now_ns() + 60000000000; is_probed() && now_ns() < deadline;)
		usleep(20000);
	EXPECT_FALSE(is_probed());
	EXPECT_TRUE(is_stuck(recorder));

	MUST(ioctl(self->fs, FITHAW, 0));
	EXPECT_EQ(variant->signal == SIGKILL ? 128 + SIGKILL : 0, wait_status(recorder));
}

TEST(only_the_table_that_asked_stops_a_session_by_closing_it)
{
	int session = session_create(0);
	pid_t child;

	session_start(session);
	MUST(REQUEST(session, SPOOR_STOP, SPOOR_STOP_ON_CLOSE));
	child = MUST(fork());
	if (!child)
		_exit(0);
	ASSERT_EQ(0, wait_status(child));
	EXPECT_EQ(SPOOR_SESSION_STARTED, session_state(session));

	close(dup(session));
	EXPECT_EQ(SPOOR_SESSION_STARTED | SPOOR_SESSION_STOPPED, session_state(session));
}

TEST_HARNESS_MAIN
