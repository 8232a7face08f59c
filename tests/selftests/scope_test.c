// SPDX-License-Identifier: GPL-2.0
/* Which tasks a session follows. Each process here makes one numbered call, its own number. */
#include <fcntl.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "kselftest_harness.h"
#include "tally.h"

#define CGROUP "/sys/fs/cgroup/spoor-scope"

FIXTURE(scope)
{
	int session, gate[2];
	struct channel *channel;
};

FIXTURE_SETUP(scope)
{
	self->session = session_create(0);
	self->channel = channel_create(self->session, 0, 65536, 4);
	channel_context(self->channel, "tid");
	channel_add(self->channel, SPOOR_PROBE_SYSCALL, "lseek");
	MUST(pipe2(self->gate, O_CLOEXEC));
	MUST(prctl(PR_SET_CHILD_SUBREAPER, 1));
}

FIXTURE_TEARDOWN(scope)
{
	rmdir(CGROUP "/inner");
	rmdir(CGROUP);
}

static void wait_at(int gate[2])
{
	close(gate[1]);
	read_all(gate[0], NULL);
}

static pid_t call_later(int gate[2], int number)
{
	pid_t child = MUST(fork());

	if (child)
		return child;
	wait_at(gate);
	numbered_call(0, number);
	_exit(0);
}

/* Let everybody go, and give the set of numbers that were recorded. */
static unsigned int finish(FIXTURE_DATA(scope) * self)
{
	struct cursor cursor = cursor_on_channel(self->channel);
	unsigned int seen = 0;
	int status;

	close(self->gate[1]);
	while (wait(&status) > 0)
		CHECK(!status);
	session_stop(self->session);
	channel_drain(self->channel);
	while (next_record(&cursor))
		if (record_is(&cursor, "syscall_entry_lseek") &&
		    field_int(&cursor, "fd") == NUMBERED_FD)
			seen |= 1 << field_int(&cursor, "offset");
	return seen;
}

static void *call_from_thread(void *number)
{
	numbered_call(0, (long)number);
	return NULL;
}

TEST_F(scope, is_everything_by_default)
{
	call_later(self->gate, 0);
	session_start(self->session);
	numbered_call(0, 1);
	EXPECT_EQ(0x3, finish(self));
}

TEST_F(scope, has_threads_and_descendants_old_and_new)
{
	pid_t reaper = getpid(), root = MUST(fork());
	pthread_t thread;

	if (!root) {
		call_later(self->gate, 0);
		wait_at(self->gate);
		CHECK(!pthread_create(&thread, NULL, call_from_thread, (void *)1));
		pthread_join(thread, NULL);
		if (!MUST(fork())) {
			/* An orphan's child. */
			while (getppid() != reaper)
				usleep(1000);
			if (!MUST(fork()))
				numbered_call(0, 2);
			_exit(0);
		}
		numbered_call(0, 3);
		_exit(0);
	}
	wait_until_asleep(root);
	call_later(self->gate, 4);
	session_follow(self->session, root);
	session_start(self->session);
	call_later(self->gate, 5);
	numbered_call(0, 6);
	EXPECT_EQ(0xf, finish(self));
}

TEST_F(scope, can_be_widened_while_running)
{
	pid_t later = call_later(self->gate, 1);

	session_follow(self->session, call_later(self->gate, 0));
	call_later(self->gate, 2);
	session_start(self->session);
	session_follow(self->session, later);
	EXPECT_EQ(0x3, finish(self));
}

TEST_F(scope, can_be_asked_about)
{
	pid_t inside = call_later(self->gate, 0), outside = call_later(self->gate, 1);

	session_follow(self->session, inside);
	session_start(self->session);
	EXPECT_EQ(0, ERRNO(CALL(self->session, SPOOR_FOLLOW, follow, .flags = SPOOR_FOLLOW_QUERY,
				.target = inside)));
	EXPECT_EQ(ESRCH, ERRNO(CALL(self->session, SPOOR_FOLLOW, follow,
				    .flags = SPOOR_FOLLOW_QUERY, .target = outside)));
	EXPECT_EQ(0x1, finish(self));
}

TEST_F(scope, does_not_pass_to_a_reused_pid)
{
	pid_t first = call_later(self->gate, 0);

	session_follow(self->session, first);
	session_start(self->session);
	kill(first, SIGKILL);
	wait_status(first);
	if (!fork_as(first)) {
		numbered_call(0, 1);
		_exit(0);
	}
	ASSERT_EQ(0, wait_status(first));
	EXPECT_EQ(0, finish(self));
}

TEST_F(scope, can_begin_at_an_exec)
{
	pid_t child = MUST(fork());

	if (!child) {
		wait_at(self->gate);
		numbered_call(0, 0);
		execl("progs/numbered", "numbered", "-f", "1", "2", NULL);
		_exit(1);
	}
	MUST(CALL(self->session, SPOOR_FOLLOW, follow, .flags = SPOOR_FOLLOW_FROM_EXEC,
		  .target = child));
	EXPECT_EQ(EBUSY, ERRNO(CALL(self->session, SPOOR_FOLLOW, follow,
				    .flags = SPOOR_FOLLOW_FROM_EXEC, .target = getpid())));
	session_start(self->session);
	EXPECT_EQ(0x6, finish(self));
}

TEST_F(scope, has_a_cgroup_and_those_below_it)
{
	pid_t leaver = call_later(self->gate, 3);
	int dir;

	MUST(mkdir(CGROUP, 0755));
	MUST(mkdir(CGROUP "/inner", 0755));
	write_file(CGROUP "/cgroup.procs", "%d", call_later(self->gate, 0));
	write_file(CGROUP "/cgroup.procs", "%d", leaver);
	dir = MUST(open(CGROUP, O_RDONLY | O_DIRECTORY));
	MUST(CALL(self->session, SPOOR_FOLLOW, follow, .flags = SPOOR_FOLLOW_CGROUP,
		  .target = dir));
	close(dir);
	session_start(self->session);

	write_file(CGROUP "/inner/cgroup.procs", "%d", call_later(self->gate, 1));
	write_file("/sys/fs/cgroup/cgroup.procs", "%d", leaver);
	call_later(self->gate, 2);
	EXPECT_EQ(0x3, finish(self));
}

TEST_F(scope, has_switches_to_and_from_its_tasks_and_all_marks)
{
	struct cursor cursor = cursor_on_channel(self->channel);
	pid_t child = call_later(self->gate, 0);
	int in = 0, out = 0;

	channel_add(self->channel, SPOOR_PROBE_TRACEPOINT, "sched:sched_switch");
	channel_add(self->channel, SPOOR_PROBE_MARK, "mark");
	wait_until_asleep(child);
	session_follow(self->session, child);
	session_start(self->session);
	mark("from outside");
	usleep(10000);
	EXPECT_EQ(0x1, finish(self));
	EXPECT_EQ(1, count_records(self->channel, "mark"));

	while (next_record(&cursor)) {
		if (!record_is(&cursor, "sched_switch"))
			continue;
		in += field_int(&cursor, "next_pid") == child;
		out += field_int(&cursor, "prev_pid") == child;
		EXPECT_TRUE(field_int(&cursor, "next_pid") == child ||
			    field_int(&cursor, "prev_pid") == child);
	}
	/* Its very last switch may come after we have reaped it and stopped. */
	EXPECT_GE(in, 1);
	EXPECT_LE(abs(in - out), 1);
}

TEST_F(scope, can_leave_out_the_callers_own_calls)
{
	channel_enable(self->channel, 0, false);
	MUST(channel_try_add(self->channel,
			     &(struct spoor_add_event){ .flags = SPOOR_EVENT_IGNORE_CALLER,
							.probe = SPOOR_PROBE_SYSCALL,
							.source = "lseek" }));
	session_start(self->session);
	call_later(self->gate, 0);
	numbered_call(0, 1);
	EXPECT_EQ(0x1, finish(self));
}

static int exclude(int session, pid_t pid, unsigned int flags)
{
	return CALL(session, SPOOR_FOLLOW, follow, .flags = SPOOR_FOLLOW_EXCLUDE | flags,
		    .target = pid);
}

/* Its child makes the call with the next number. */
static pid_t call_and_fork_later(int gate[2], int number)
{
	pid_t child = MUST(fork());

	if (child)
		return child;
	wait_at(gate);
	numbered_call(0, number + !MUST(fork()));
	_exit(0);
}

TEST_F(scope, can_exclude_a_process_with_or_without_its_children)
{
	MUST(exclude(self->session, call_and_fork_later(self->gate, 0), 0));
	MUST(exclude(self->session, call_and_fork_later(self->gate, 2), SPOOR_FOLLOW_CHILDREN));
	EXPECT_EQ(ESRCH, ERRNO(exclude(self->session, INT32_MAX, 0)));
	EXPECT_EQ(EINVAL, ERRNO(exclude(self->session, 1, SPOOR_FOLLOW_CGROUP)));
	session_start(self->session);
	EXPECT_EQ(EBUSY, ERRNO(exclude(self->session, 1, 0)));
	numbered_call(0, 4);
	EXPECT_EQ(0x12, finish(self));
}

TEST_HARNESS_MAIN
