// SPDX-License-Identifier: GPL-2.0
/* The record that fires a trigger reaches a full ring, whichever of the two was added first. */
#include <signal.h>

#include "decode.h"
#include "kselftest_harness.h"

#define SUBBUFS 2

FIXTURE(order)
{
	int session;
	struct channel *channel;
};

FIXTURE_VARIANT(order)
{
	struct spoor_add_event source;
	int part;
};

/* clang-format off */
#define SOURCE(kind, name) { .probe = SPOOR_PROBE_##kind, .source = name }
FIXTURE_VARIANT_ADD(order, tracepoint) { SOURCE(TRACEPOINT, "signal:signal_generate") };
FIXTURE_VARIANT_ADD(order, mark) { SOURCE(MARK, "mark") };
FIXTURE_VARIANT_ADD(order, call_entry) { SOURCE(SYSCALL, "kill") };
FIXTURE_VARIANT_ADD(order, call_exit) { SOURCE(SYSCALL, "kill"), 1 };
FIXTURE_VARIANT_ADD(order, kprobe_entry) { SOURCE(KPROBE, "security_task_kill") };
FIXTURE_VARIANT_ADD(order, kprobe_return) { SOURCE(KPROBE, "security_task_kill"), 1 };
/* clang-format on */

FIXTURE_SETUP(order)
{
	pin_to_cpu(0);
	self->session = session_create(0);
	self->channel = channel_create(self->session, SPOOR_CHANNEL_OVERWRITE, 4096, SUBBUFS);
	session_follow(self->session, getpid());
}

FIXTURE_TEARDOWN(order)
{
}

static void add(struct channel *channel, const FIXTURE_VARIANT(order) * variant, bool trigger)
{
	struct spoor_add_event event = variant->source;

	event.flags = trigger ? SPOOR_EVENT_TRIGGER | SPOOR_EVENT_SILENT : 0;
	if (trigger)
		event.filters[variant->part] = filter_passing_all();
	MUST(channel_try_add(channel, &event));
}

/* Return: how many records a ring with no free sub-buffer drops of one occurrence. */
static uint64_t drops_when_full(int session, struct channel *channel, unsigned int trigger)
{
	struct stream *stream = channel_stream(channel, 0);
	uint64_t before = 0;

	MUST(REQUEST(session, SPOOR_SET_TRIGGER, 0));
	for (int left = 2 * SUBBUFS; left >= 0; left--) {
		if (!left) {
			before = stream_status(stream).dropped;
			MUST(REQUEST(session, SPOOR_SET_TRIGGER, trigger));
		}
		mark("occurrence");
		MUST(kill(getpid(), SIGURG));
		MUST(REQUEST(stream->fd, SPOOR_FLUSH, 0));
	}
	return stream_status(stream).dropped - before;
}

static void check(int session, struct channel *channel)
{
	CHECK(drops_when_full(session, channel, SPOOR_TRIGGER_HELD) > 0);
	CHECK(drops_when_full(session, channel, SPOOR_TRIGGER_ARMED) == 0);
	CHECK(session_state(session) & SPOOR_SESSION_FIRED);
}

TEST_F(order, trigger_added_first)
{
	add(self->channel, variant, true);
	add(self->channel, variant, false);
	session_start(self->session);
	check(self->session, self->channel);
}

TEST_F(order, trigger_added_while_running)
{
	add(self->channel, variant, false);
	session_start(self->session);
	add(self->channel, variant, true);
	check(self->session, self->channel);
}

TEST_HARNESS_MAIN
