// SPDX-License-Identifier: GPL-2.0
/* A build that compiled no event, for a kernel that shuffles its structures. */
#include <sys/wait.h>

#include "decode.h"
#include "kselftest_harness.h"
#include "sample.h"

#define SLEEPS 20

FIXTURE(bare)
{
	int session;
	struct channel *channel;
};

FIXTURE_SETUP(bare)
{
	const char *module = format("%s/spoor_bare.ko", getenv("SPOOR_TEST_MODULES"));

	if (access(module, F_OK))
		SKIP(return, "there is no %s", module);
	/* The last test's descriptors are closed a moment after it has ended. */
	while (module_remove("spoor") == EAGAIN)
		usleep(20000);
	ASSERT_EQ(0, module_insert(module, ""));
	self->session = session_create(0);
	self->channel = channel_create(self->session, 0, 1 << 20, 2);
}

FIXTURE_TEARDOWN(bare)
{
}

TEST_F(bare, a_scope_sees_its_threads_woken_and_switched_to)
{
	struct cursor cursor = cursor_on_channel(self->channel);
	int wakings = 0, ins = 0, outs = 0;

	SKIP_WITHOUT(BRIDGE);
	channel_add(self->channel, SPOOR_PROBE_TRACEPOINT, "sched:sched_switch");
	channel_add(self->channel, SPOOR_PROBE_TRACEPOINT, "sched:sched_waking");
	ASSERT_EQ(SPOOR_TRAIT_BRIDGED, self->channel->events[0]->traits);
	session_follow(self->session, getpid());
	session_start(self->session);
	for (int i = 0; i < SLEEPS; i++)
		usleep(20000);
	session_stop(self->session);
	channel_drain(self->channel);

	while (next_record(&cursor)) {
		if (record_is(&cursor, "sched_waking")) {
			wakings += field_int(&cursor, "pid") == getpid();
		} else {
			ins += field_int(&cursor, "next_pid") == getpid();
			outs += field_int(&cursor, "prev_pid") == getpid();
		}
	}
	EXPECT_EQ(cursor.dropped, 0);
	EXPECT_LE(SLEEPS, wakings);
	EXPECT_LE(SLEEPS / 2, outs);
	/* It may have been preempted as one of the two events went on, or off. */
	EXPECT_LE(abs(ins - outs), 1);
}

/* Some kernels fire this one within a few words of the top of the interrupt stack. */
TEST_F(bare, the_bridge_reads_nothing_beyond_a_stack)
{
	SKIP_WITHOUT(BRIDGE);
	if (access(TRACEFS "/events/irq_vectors/local_timer_entry", F_OK))
		SKIP(return, "only x86 has this event");
	channel_add(self->channel, SPOOR_PROBE_TRACEPOINT, "irq_vectors:local_timer_entry");
	ASSERT_EQ(SPOOR_TRAIT_BRIDGED, self->channel->events[0]->traits);
	session_start(self->session);
	for (int i = 0; i < SLEEPS; i++)
		usleep(20000);
	session_stop(self->session);
	channel_drain(self->channel);
	EXPECT_LE(SLEEPS, count_records(self->channel, "local_timer_entry"));
}

TEST_F(bare, a_mount_namespace_that_cannot_be_found_is_refused)
{
	static const char *const options[] = { "-x mnt_ns", "-f 'mnt_ns == 1'" };
	struct spoor_field field;
	int status;

	EXPECT_EQ(EOPNOTSUPP, ERRNO(CALL(self->channel->fd, SPOOR_ADD_CONTEXT, add_context,
					 .index = raw_context("mnt_ns", &field))));
	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		char *said = run_output(&status, "spoor record -o %s/t -s lseek %s true 2>&1",
					scratch_dir(), options[i]);

		EXPECT_TRUE(status && strstr(said, "this kernel does not give"))
		TH_LOG("%s", said);
	}
}

TEST_HARNESS_MAIN
