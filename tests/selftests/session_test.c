// SPDX-License-Identifier: GPL-2.0
/* What a session records and when: start and stop, channels, enabling, CPUs, triggers. */
#include <poll.h>

#include "kselftest_harness.h"
#include "tally.h"

#define ROOMY 65536

static void expect_calls(struct tally tally, int64_t first, int64_t last, uint64_t count)
{
	if (tally.first != first || tally.last != last || tally.entries != count ||
	    tally.exits != count || tally.dropped || tally.overwritten)
		fail("%lld entries and %lld exits from %lld to %lld, not %lld from %lld to %lld",
		     (long long)tally.entries, (long long)tally.exits, (long long)tally.first,
		     (long long)tally.last, (long long)count, (long long)first, (long long)last);
}

TEST(overlapping_sessions_each_have_their_own_time)
{
	int a = session_create(0), b = session_create(0), c = session_create(0);
	struct channel *in_a = numbered_channel(a, 0, ROOMY, 4),
		       *in_b = numbered_channel(b, 0, ROOMY, 4);
	struct channel *in_c = numbered_channel(c, 0, ROOMY, 4);

	numbered_calls(0, 100);
	session_start(a);
	session_start(c);
	numbered_calls(100, 100);
	session_start(b);
	numbered_calls(200, 100);
	channel_close(in_c);
	close(c);
	session_stop(a);
	numbered_calls(300, 100);
	session_stop(b);
	numbered_calls(400, 100);

	expect_calls(tally_close(a, in_a), 100, 299, 200);
	expect_calls(tally_close(b, in_b), 200, 399, 200);
}

TEST(channels_lose_records_on_their_own)
{
	int session = session_create(0);
	struct channel *roomy = numbered_channel(session, 0, 1 << 20, 2);
	struct channel *oldest = numbered_channel(session, 0, 4096, 2);
	struct channel *newest = numbered_channel(session, SPOOR_CHANNEL_OVERWRITE, 4096, 3);
	struct channel *closed = numbered_channel(session, 0, ROOMY, 4);
	struct tally tally;

	pin_to_cpu(0);
	session_start(session);
	numbered_calls(0, 5000);
	channel_close(closed);
	numbered_calls(5000, 5000);
	expect_calls(tally_close(session, roomy), 0, 9999, 10000);

	tally = tally_close(session, oldest);
	EXPECT_EQ(20000, tally_total(tally));
	EXPECT_EQ(0, tally.overwritten);
	EXPECT_EQ(0, tally.first);
	EXPECT_EQ(tally.entries - 1, tally.last);

	tally = tally_close(session, newest);
	EXPECT_EQ(20000, tally_total(tally));
	EXPECT_EQ(0, tally.dropped);
	EXPECT_EQ(10000 - tally.entries, tally.first);
	EXPECT_EQ(9999, tally.last);
}

TEST(events_come_and_go_while_it_runs)
{
	struct spoor_add_event later = { .flags = SPOOR_EVENT_DISABLED,
					 .probe = SPOOR_PROBE_SYSCALL,
					 .source = "lseek" };
	int session = session_create(0);
	struct channel *toggled = numbered_channel(session, 0, ROOMY, 4);
	struct channel *disabled = channel_create(session, 0, ROOMY, 4);
	struct channel *added = channel_create(session, 0, ROOMY, 4);

	MUST(channel_try_add(disabled, &later));
	session_start(session);
	for (int round = 0; round < 6; round++) {
		channel_enable(toggled, 0, round % 2 == 0);
		channel_enable(toggled, 0, round % 2 == 0);
		if (round == 2)
			channel_enable(disabled, later.id, true);
		if (round == 4)
			channel_add(added, SPOOR_PROBE_SYSCALL, "lseek");
		numbered_calls(10 * round, 10);
	}
	expect_calls(tally_close(session, toggled), 0, 49, 30);
	expect_calls(tally_close(session, disabled), 20, 59, 40);
	expect_calls(tally_close(session, added), 40, 59, 20);
}

TEST(a_tracepoint_is_silent_while_it_is_off)
{
	static const char *const sources[] = { "signal:signal_generate", "raw_syscalls:sys_enter" };

	signal(SIGUSR1, SIG_IGN);
	for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
		int session = session_create(0);
		struct channel *channel = channel_create(session, 0, ROOMY, 4);
		int id = channel_add(channel, SPOOR_PROBE_TRACEPOINT, sources[i]), seen = 0;
		struct cursor cursor = cursor_on_channel(channel);

		session_follow(session, getpid());
		session_start(session);
		for (int round = 0; round < 5; round++) {
			channel_enable(channel, id, round % 2);
			kill(getpid(), SIGUSR1);
		}
		session_stop(session);
		channel_drain(channel);
		while (next_record(&cursor))
			seen += i ? field_int(&cursor, "id") == SYS_kill :
				    field_int(&cursor, "sig") == SIGUSR1;
		EXPECT_EQ(2, seen);
	}
}

TEST(any_id_can_be_used)
{
	static const unsigned int ids[] = { 1, SPOOR_ID_EXTENDED - 1, SPOOR_EVENT_ID_MAX - 1 };
	int session = session_create(0);
	struct channel *channel = channel_create(session, 0, ROOMY, 4);
	struct cursor cursor = cursor_on_channel(channel);
	static int seen[SPOOR_EVENT_ID_MAX + 1];

	for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
		MUST(channel_try_add(channel,
				     &(struct spoor_add_event){ .probe = SPOOR_PROBE_SYSCALL,
								.source = "lseek",
								.id = ids[i] }));
	session_follow(session, getpid());
	session_start(session);
	numbered_calls(0, 10);
	session_stop(session);
	channel_drain(channel);
	while (next_record(&cursor))
		seen[cursor.id]++;
	for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
		EXPECT_TRUE(seen[ids[i]] == 10 && seen[ids[i] + 1] == 10);
}

TEST(a_channel_keeps_to_its_cpus)
{
	int session = session_create(0);
	struct channel *channel = channel_new(0);
	uint8_t second = 1 << 1;

	channel->fd = MUST(CALL(session, SPOOR_CREATE_CHANNEL, create_channel, .subbuf_size = 65536,
				.nr_subbufs = 2, .cpus = (uintptr_t)&second, .cpus_size = 1));
	channel_add(channel, SPOOR_PROBE_SYSCALL, "lseek");
	session_follow(session, getpid());
	session_start(session);
	for (int round = 0; round < 3; round++) {
		pin_to_cpu(round % 2);
		numbered_calls(100 * round, 100);
	}
	session_stop(session);
	EXPECT_EQ(ENODEV, ERRNO(CALL(channel->fd, SPOOR_OPEN_STREAM, open_stream, .cpu = 0)));
	stream_drain(channel_stream(channel, 1));
	expect_calls(tally_of(channel), 100, 199, 100);
}

/* A silent trigger on the numbered calls whose number is 0x10000 or a multiple. */
FIXTURE(trigger)
{
	int session;
	struct channel *channel;
};

#define FIRING 0x10000
#define FIRED  (SPOOR_SESSION_STARTED | SPOOR_SESSION_HELD | SPOOR_SESSION_FIRED)

FIXTURE_SETUP(trigger)
{
	struct spoor_test low_bits = { .op = SPOOR_OP_AND,
				       .index = 1,
				       .value = FIRING - 1,
				       .if_true = SPOOR_TEST_REJECT,
				       .if_false = SPOOR_TEST_ACCEPT };
	struct spoor_add_event trigger = {
		.flags = SPOOR_EVENT_TRIGGER | SPOOR_EVENT_SILENT,
		.probe = SPOOR_PROBE_SYSCALL,
		.source = "lseek",
		.filters = { { .tests = (uintptr_t)&low_bits, .nr_tests = 1 } },
	};

	pin_to_cpu(0);
	self->session = session_create(0);
	self->channel = numbered_channel(self->session, SPOOR_CHANNEL_OVERWRITE, 4096,
					 FOR_PAGES(1) > 1 ? 2 : 4);
	MUST(channel_try_add(self->channel, &trigger));
	session_start(self->session);
}

FIXTURE_TEARDOWN(trigger)
{
}

static bool is_readable(int session, int timeout)
{
	return MUST(poll(&(struct pollfd){ .fd = session, .events = POLLIN }, 1, timeout));
}

TEST_F(trigger, keeps_the_history_before_it)
{
	struct tally tally;

	MUST(REQUEST(self->session, SPOOR_SET_TRIGGER, SPOOR_TRIGGER_ARMED));
	numbered_calls(FIRING - 5000, 5000);
	EXPECT_EQ(SPOOR_SESSION_STARTED | SPOOR_SESSION_ARMED, session_state(self->session));
	EXPECT_FALSE(is_readable(self->session, 0));
	numbered_calls(FIRING, 5000);
	EXPECT_EQ(FIRED, session_state(self->session));
	EXPECT_TRUE(is_readable(self->session, 0));

	/* The silent event adds nothing to the total. */
	tally = tally_close(self->session, self->channel);
	EXPECT_EQ(20000, tally_total(tally));
	EXPECT_LT(tally.first, FIRING - 100);
	EXPECT_GE(tally.last, FIRING - 1);
	EXPECT_EQ(tally.last - tally.first + 1, tally.entries);
	EXPECT_TRUE(tally.dropped && tally.overwritten);
}

TEST_F(trigger, fires_only_while_armed_and_can_be_armed_again)
{
	numbered_call(0, FIRING);
	EXPECT_EQ(SPOOR_SESSION_STARTED, session_state(self->session));
	for (int round = 2; round < 5; round++) {
		MUST(REQUEST(self->session, SPOOR_SET_TRIGGER,
			     SPOOR_TRIGGER_ARMED | (round % 2 ? SPOOR_TRIGGER_HELD : 0)));
		EXPECT_FALSE(is_readable(self->session, 0));
		numbered_call(0, round * FIRING);
		EXPECT_EQ(FIRED, session_state(self->session));
	}
}

TEST_F(trigger, wakes_a_sleeping_reader)
{
	MUST(REQUEST(self->session, SPOOR_SET_TRIGGER, SPOOR_TRIGGER_ARMED));
	if (!MUST(fork())) {
		wait_until_asleep(getppid());
		numbered_call(0, FIRING);
		_exit(0);
	}
	EXPECT_TRUE(woken_in_time(self->session, POLLIN));
	wait(NULL);
}

TEST_F(trigger, a_hold_ends_when_it_is_released)
{
	struct tally tally;

	MUST(REQUEST(self->session, SPOOR_SET_TRIGGER, SPOOR_TRIGGER_HELD));
	numbered_calls(1, 5000);
	EXPECT_EQ(SPOOR_SESSION_STARTED | SPOOR_SESSION_HELD, session_state(self->session));
	channel_drain(self->channel);
	EXPECT_EQ(1, tally_of(self->channel).first);

	MUST(REQUEST(self->session, SPOOR_SET_TRIGGER, 0));
	numbered_calls(5001, 5000);
	tally = tally_close(self->session, self->channel);
	EXPECT_EQ(10000, tally.last);
	EXPECT_EQ(20000, tally_total(tally));
}

TEST_HARNESS_MAIN
