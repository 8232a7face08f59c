// SPDX-License-Identifier: GPL-2.0
/* The tracepoints of a module that spoor has never heard of, which comes and goes. */
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include "decode.h"
#include "kselftest_harness.h"
#include "recorder.h"
#include "sample.h"

#define SEED 0xf1f2f3f4f5f6f7fbULL

FIXTURE(sample)
{
	struct sample_trace trace;
};

FIXTURE_SETUP(sample)
{
	SKIP_WITHOUT(BRIDGE);
	sample_trace_start(&self->trace);
}

FIXTURE_TEARDOWN(sample)
{
}

static bool holds(const struct cursor *cursor, const char *name, const void *wanted, size_t size)
{
	size_t found;
	const void *bytes = field_bytes(cursor, name, &found);

	return found == size && !memcmp(bytes, wanted, size);
}

TEST_F(sample, fields_of_every_kind_come_through)
{
	const uint32_t numbers[] = { (uint32_t)SEED, (uint32_t)SEED + 1, (uint32_t)SEED + 2 };
	const uint64_t bits = SEED;
	struct cursor *cursor;

	sample_add(self->trace.channel, "sample_odd");
	sample_add(self->trace.channel, "sample_twelve");
	sample_fire("odd %llu unterminated", SEED);
	sample_fire("odd 0");
	sample_fire("twelve %llu", SEED);

	cursor = sample_trace_stop(&self->trace);
	ASSERT_TRUE(next_record(cursor));
	EXPECT_EQ(SPOOR_TRAIT_BRIDGED, cursor->event->traits);
	EXPECT_EQ((uint8_t)SEED, field_int(cursor, "byte"));
	EXPECT_EQ((int8_t)SEED, field_int(cursor, "tiny"));
	EXPECT_EQ((int16_t)SEED, field_int(cursor, "half"));
	EXPECT_EQ((uint16_t)SEED, field_int(cursor, "uhalf"));
	EXPECT_EQ((int32_t)SEED, field_int(cursor, "whole"));
	EXPECT_EQ((uint32_t)SEED, field_int(cursor, "uwhole"));
	EXPECT_EQ(SEED, field_int(cursor, "wide"));
	EXPECT_EQ((uintptr_t)SEED, field_int(cursor, "pointer"));
	EXPECT_EQ(1, field_int(cursor, "truth"));
	EXPECT_EQ(1, field_int(cursor, "colour"));
	EXPECT_EQ((uint16_t)SEED, field_int(cursor, "port"));
	EXPECT_EQ((uint32_t)SEED, field_int(cursor, "address"));
	EXPECT_EQ(259 << raw_info().dev_minor_bits | 70000, field_int(cursor, "dev"));
	EXPECT_EQ(-2, field_element(cursor, "halves", 2));
	EXPECT_EQ(numbers[2], field_element(cursor, "numbers", 2));
	EXPECT_EQ(42, field_int(cursor, "event"));
	EXPECT_STREQ("unter", field_text(cursor, "label"));
	EXPECT_STREQ("unterminated", field_text(cursor, "word"));
	EXPECT_STREQ("unterminated", field_text(cursor, "relative"));
	EXPECT_TRUE(holds(cursor, "numbers", numbers, sizeof(numbers)));
	EXPECT_TRUE(holds(cursor, "triple", "abc", 3));
	EXPECT_TRUE(holds(cursor, "unknown", "defghi", 6));
	EXPECT_TRUE(holds(cursor, "bits", &bits, sizeof(bits)));

	ASSERT_TRUE(next_record(cursor));
	EXPECT_TRUE(holds(cursor, "numbers", "", 0));
	EXPECT_STREQ("", field_text(cursor, "word"));

	ASSERT_TRUE(next_record(cursor));
	EXPECT_TRUE(holds(cursor, "all",
			  (int64_t[]){ 1, -2, 3, -4, 5, 6, 7, 8, -9, -10, SEED, -12 }, 96));
	EXPECT_FALSE(next_record(cursor));
}

TEST_F(sample, two_sessions_and_ftrace_each_get_it_once)
{
	int session = session_create(0);
	struct channel *other = channel_create(session, 0, 1 << 17, 2);

	sample_add(self->trace.channel, "sample_count");
	sample_add(other, "sample_count");
	session_start(session);
	write_file(TRACEFS "/trace", "\n");
	write_file(TRACEFS "/events/spoor_sample/sample_count/enable", "1");
	sample_fire("count 100");
	write_file(TRACEFS "/events/spoor_sample/sample_count/enable", "0");
	session_stop(session);
	sample_fire("count 50");

	sample_trace_stop(&self->trace);
	channel_drain(other);
	EXPECT_EQ(150, count_records(self->trace.channel, "sample_count"));
	EXPECT_EQ(100, count_records(other, "sample_count"));
	EXPECT_EQ(100, count_text(read_file(TRACEFS "/trace", NULL), "sample_count:"));
}

TEST_F(sample, it_can_be_unloaded_and_loaded_again_while_recorded)
{
	struct spoor_add_event event = { .id = 5, .source = "spoor_sample:sample_count" };

	for (int round = 0; round < 5; round++) {
		MUST(channel_try_add(self->trace.channel, &event));
		EXPECT_EQ(EEXIST, ERRNO(channel_try_add(self->trace.channel, &event)));
		sample_fire("count 10");
		ASSERT_EQ(0, module_remove("spoor_sample"));
		EXPECT_EQ(ENOENT, ERRNO(channel_try_add(self->trace.channel, &event)));

		/* What is left of it can be switched, to no effect. */
		CALL(self->trace.channel->fd, SPOOR_ENABLE_EVENT, enable_event, .id = 5,
		     .flags = SPOOR_EVENT_DISABLED);
		sample_load();
		CALL(self->trace.channel->fd, SPOOR_ENABLE_EVENT, enable_event, .id = 5);
		sample_fire("count 1000");
	}
	sample_trace_stop(&self->trace);
	EXPECT_EQ(50, count_records(self->trace.channel, "sample_count"));
}

static pid_t insert_in_background(long generation)
{
	pid_t child = MUST(fork());

	if (!child) {
		closefrom(3);
		_exit(sample_insert(generation));
	}
	return child;
}

TEST(a_new_module_waits_for_its_events_to_be_added)
{
	struct spoor_session_status status = { .size = sizeof(status) };
	int session = session_create(SPOOR_SESSION_WATCH_MODULES);
	struct channel *channel = channel_create(session, 0, 4096, 2);
	struct cursor cursor = cursor_on_channel(channel);
	pid_t child;

	SKIP_WITHOUT(BRIDGE);
	module_remove("spoor_sample");
	session_start(session);
	child = insert_in_background(77);
	ASSERT_TRUE(woken_in_time(session, POLLIN));
	MUST(ioctl(session, SPOOR_GET_SESSION_STATUS, &status));
	EXPECT_EQ(SPOOR_SESSION_STARTED | SPOOR_SESSION_NEW_MODULES, status.state);
	EXPECT_EQ(1, status.modules);
	sample_add(channel, "sample_init");
	MUST(CALL(session, SPOOR_ACK_MODULES, ack_modules, .modules = status.modules));
	EXPECT_EQ(SPOOR_SESSION_STARTED, session_state(session));
	EXPECT_EQ(0, wait_status(child));

	session_stop(session);
	channel_drain(channel);
	ASSERT_TRUE(next_record(&cursor));
	EXPECT_EQ(77, field_int(&cursor, "number"));
}

TEST(but_not_for_ever)
{
	int session = session_create(SPOOR_SESSION_WATCH_MODULES);

	for (int i = 0; i < 2; i++) {
		module_remove("spoor_sample");
		EXPECT_EQ(0, sample_insert(0));
	}
	EXPECT_EQ(SPOOR_SESSION_NEW_MODULES, session_state(session));
}

TEST(a_pattern_picks_up_a_new_modules_first_event)
{
	const char *dir = scratch_dir();
	pid_t recorder;
	char *text;

	SKIP_WITHOUT(BRIDGE);
	module_remove("spoor_sample");
	recorder = recorder_start("-o %s/t -e 'module:module_load,spoor_sample:*' 2>%s/log", dir,
				  dir);
	for (int generation = 1; generation <= 2; generation++) {
		ASSERT_EQ(0, sample_insert(generation));
		sample_fire("odd %llu text%d", SEED, generation);
		ASSERT_EQ(0, module_remove("spoor_sample"));
	}
	ASSERT_EQ(0, recorder_stop(recorder));

	text = run_output(NULL, "babeltrace2 %s/t | grep sample_", dir);
	EXPECT_EQ(4, count_text(text, "\n"));
	EXPECT_EQ(2, count_text(text, " sample_init: "));
	EXPECT_TRUE(strstr(text, "number = 1 ") && strstr(text, "number = 2 ") &&
		    strstr(text, "word = \"text1\"") && strstr(text, "relative = \"text2\"") &&
		    strstr(text, "tiny = -5,") && strstr(text, "event = 42"))
	TH_LOG("%s", text);
}

TEST_HARNESS_MAIN
