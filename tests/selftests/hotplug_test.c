// SPDX-License-Identifier: GPL-2.0
/* A CPU that comes and goes. */
#include <linux/perf_event.h>

#include "kselftest_harness.h"
#include "tally.h"

FIXTURE(hotplug)
{
	int session;
};

/* It is offline at the start. */
FIXTURE_SETUP(hotplug)
{
	if (access(CPU1_ONLINE, W_OK))
		SKIP(return, "this machine cannot take a CPU offline");
	write_file(CPU1_ONLINE, "0");
	self->session = session_create(0);
}

FIXTURE_TEARDOWN_PARENT(hotplug)
{
	if (!access(CPU1_ONLINE, W_OK))
		write_file(CPU1_ONLINE, "1");
}

static void call_while_online(long first, long calls)
{
	write_file(CPU1_ONLINE, "1");
	pin_to_cpu(1);
	numbered_calls(first, calls);
	pin_to_cpu(-1);
	write_file(CPU1_ONLINE, "0");
}

TEST_F(hotplug, a_hundred_visits_lose_nothing)
{
	static const char *const hotplug_events[] = { "cpuhp:cpuhp_enter", "cpuhp:cpuhp_exit",
						      "sched:sched_switch",
						      "timer:hrtimer_cancel" };
	struct channel *calls = numbered_channel(self->session, 0, 4096, 4);
	int other = session_create(0);
	struct channel *kernel = channel_create(other, 0, 4096, 2);
	struct tally tally;

	for (size_t i = 0; i < ARRAY_SIZE(hotplug_events); i++)
		channel_add(kernel, SPOOR_PROBE_TRACEPOINT, hotplug_events[i]);
	session_start(other);
	session_start(self->session);
	for (int i = 0; i < 100; i++) {
		call_while_online(10 * i, 10);

		/* No flush: a CPU that has gone has left nothing behind. */
		stream_drain(channel_stream(calls, 1));
		ASSERT_EQ(20 * (i + 1), stream_status(channel_stream(calls, 1)).read);
		MUST(REQUEST(channel_stream(kernel, 1)->fd, SPOOR_FLUSH, 0));
		channel_drain(kernel);
	}
	tally = tally_close(self->session, calls);
	EXPECT_EQ(1000, tally.entries);
	EXPECT_EQ(2000, tally_total(tally));
	EXPECT_LT(100, tally_close(other, kernel).records);
}

/* It needs scratch space, which a CPU gets only as it comes. */
TEST_F(hotplug, a_filter_works_on_a_latecomer)
{
	struct channel *channel = channel_create(self->session, 0, 4096, 4);
	struct spoor_add_event event = { .probe = SPOOR_PROBE_SYSCALL,
					 .source = "lseek",
					 .filters = { filter_passing_all(),
						      filter_passing_all() } };
	struct tally tally;

	channel_context(channel, "tid");
	MUST(channel_try_add(channel, &event));
	session_follow(self->session, getpid());
	session_start(self->session);
	call_while_online(0, 10);
	call_while_online(10, 10);
	tally = tally_close(self->session, channel);
	EXPECT_EQ(40, tally.records);
	EXPECT_EQ(0, tally.dropped);
}

TEST_F(hotplug, a_cpu_that_never_comes_has_an_empty_stream)
{
	struct channel *channel = numbered_channel(self->session, 0, 4096, 2);
	struct stream *stream = channel_stream(channel, 1);

	session_start(self->session);
	MUST(REQUEST(stream->fd, SPOOR_FLUSH, 0));
	EXPECT_TRUE(stream_drain(stream));
	session_stop(self->session);
	EXPECT_FALSE(stream_drain(stream));
	EXPECT_EQ(0, stream->size);
}

TEST_F(hotplug, a_perf_counter_goes_on_when_its_cpu_is_back)
{
	struct channel *channel = channel_create(self->session, 0, 65536, 4);
	struct stream *stream = channel_stream(channel, 1);
	struct cursor cursor = cursor_on_data(channel, NULL, 0);
	int64_t count = 0;

	MUST(channel_try_counter(channel, "clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK));
	channel_add(channel, SPOOR_PROBE_SYSCALL, "lseek");
	session_follow(self->session, getpid());
	session_start(self->session);

	for (int round = 0; round < 3; round++) {
		uint64_t deadline = now_ns() + PATIENCE_MS * 1000000ULL;

		/* It is back a moment after the CPU, and then rises from each record to the next. */
		write_file(CPU1_ONLINE, "1");
		pin_to_cpu(1);
		for (int rises = 0; rises < 3;) {
			ASSERT_LT(now_ns(), deadline);
			numbered_call(0, 0);
			MUST(REQUEST(stream->fd, SPOOR_FLUSH, 0));
			stream->size = 0;
			stream_drain(stream);
			for (cursor_continue(&cursor, stream->data, stream->size);
			     next_record(&cursor);) {
				ASSERT_GE(field_int(&cursor, "clock"), count);
				rises += field_int(&cursor, "clock") > count;
				count = field_int(&cursor, "clock");
			}
		}
		pin_to_cpu(-1);
		write_file(CPU1_ONLINE, "0");
	}
}

TEST_HARNESS_MAIN
