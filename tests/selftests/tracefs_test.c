// SPDX-License-Identifier: GPL-2.0
/* Spoor shares tracefs with everybody. What they do there must harm neither side. */
#include "decode.h"
#include "kselftest_harness.h"
#include "recorder.h"
#include "sample.h"

#define INSTANCE TRACEFS "/instances/spoor"

FIXTURE(homemade)
{
	const char *dir;
};

FIXTURE_VARIANT(homemade)
{
	const char *name, *definition;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(homemade, synthetic) { "synthetic:made", "s:made u64 delay; char who[]" };
FIXTURE_VARIANT_ADD(homemade, user) { "user_events:made", "u:made u32 count" };
FIXTURE_VARIANT_ADD(homemade, kprobe) { "sched:made", "p:sched/made vfs_read" };
FIXTURE_VARIANT_ADD(homemade, uprobe) { "uprobes:made", "p:made /bin/true:0" };
FIXTURE_VARIANT_ADD(homemade, eprobe) { "eprobes:made", "e:made sched.sched_switch" };
/* clang-format on */

FIXTURE_SETUP(homemade)
{
	if (run("echo '%s' 2>/dev/null >>" TRACEFS "/dynamic_events", variant->definition))
		SKIP(return, "this kernel cannot make such an event");
	self->dir = scratch_dir();
}

FIXTURE_TEARDOWN(homemade)
{
	run(": >" TRACEFS "/dynamic_events");
}

TEST_F(homemade, is_refused_by_name_and_passed_over_by_a_pattern)
{
	struct channel *channel = channel_create(session_create(0), 0, 4096, 2);
	struct spoor_add_event event = { .size = sizeof(event) };
	const char *dir = self->dir;
	pid_t recorder;
	int status;

	strcpy(event.source, variant->name);
	EXPECT_EQ(ENOENT, ERRNO(ioctl(channel->fd, SPOOR_ADD_EVENT, &event)));
	EXPECT_NE(NULL, strstr(run_output(&status, "spoor record -o %s/named -e %s -- true 2>&1",
					  dir, variant->name),
			       "an event made through tracefs"));
	EXPECT_NE(0, status);

	recorder = recorder_start("-o %s/t -e '*:made,sched_switch' 2>%s/log", dir, dir);
	EXPECT_EQ(0, run(": >" TRACEFS "/dynamic_events"));
	EXPECT_EQ(0, recorder_stop(recorder));
	EXPECT_EQ(NULL, strstr(read_file(format("%s/t/metadata", dir), NULL), "\"made\""));
}

static void insert_twin(void)
{
	expect_warning("Could not create .*sample_count");
	CHECK(!test_module_insert("spoor_twin", ""));
}

FIXTURE(bridge)
{
	int session;
	struct channel *channel;
};

FIXTURE_SETUP(bridge)
{
	sample_load();
	self->session = session_create(0);
	self->channel = channel_create(self->session, 0, 1 << 16, 2);
	session_start(self->session);
}

FIXTURE_TEARDOWN(bridge)
{
	module_remove("spoor_twin");
	run("cd " TRACEFS "/options; echo 1 >overwrite; echo 0 | tee stacktrace >userstacktrace");
}

/* An instance that is made after two namesakes finds the older, and the kernel's list the newer. */
TEST_F(bridge, takes_no_event_for_its_namesake)
{
	struct spoor_add_event event = { .source = "spoor_sample:sample_count" };
	const char *dir = scratch_dir();
	int status;

	insert_twin();
	EXPECT_EQ(EADDRNOTAVAIL, ERRNO(channel_try_add(self->channel, &event)));
	EXPECT_NE(NULL, strstr(run_output(&status,
					  "spoor record -o %s/t -e 'sample_*' -- true 2>&1", dir),
			       "two modules have an event of that name"));
	EXPECT_NE(0, status);
	EXPECT_EQ(0, run("spoor record -o %s/t -e 'sample_*' -e '!%s' -- true 2>/dev/null", dir,
			 event.source));
}

TEST_F(bridge, serves_the_newer_namesake_once_and_outlives_the_older)
{
	const char *dir = scratch_dir();
	pid_t recorder;

	sample_add(self->channel, "sample_init");
	insert_twin();
	recorder = recorder_start("-o %s/t -e 'sample_c*ount' 2>%s/log", dir, dir);
	ASSERT_EQ(0, module_remove("spoor_sample"));
	ASSERT_EQ(0, module_remove("spoor_twin"));
	ASSERT_EQ(0, recorder_stop(recorder));
	EXPECT_EQ(1, count_text(babeltrace(format("%s/t", dir)), "{ twin = 2 }"));
}

/* A new instance takes the options of the top one, which another tracer may have left so. */
TEST_F(bridge, inherits_no_option_that_would_stop_it_or_slow_it)
{
	const char *dir = scratch_dir();
	pid_t recorder;

	ASSERT_EQ(0, run("cd " TRACEFS "/options; echo 0 >overwrite; echo 1 | tee %s",
			 "stacktrace >userstacktrace"));
	recorder = recorder_start("-o %s/t --summary %s/s -e sample_count 2>%s/log", dir, dir, dir);
	sample_fire("count 5000");
	EXPECT_STREQ("0\n0\n", run_output(NULL, "cat " INSTANCE "/options/*stacktrace"));
	EXPECT_STREQ("1\n1\n", run_output(NULL, "cat " TRACEFS "/options/*stacktrace"));
	ASSERT_EQ(0, recorder_stop(recorder));
	EXPECT_EQ(5000, summary_read(format("%s/s", dir)).recorded);
}

/* Scripts that reset ftrace, or switch all of it on, go through every instance. */
TEST_F(bridge, counts_every_record_whatever_is_done_to_its_instance)
{
	static const char *const deeds[] = {
		"echo 0 >tracing_on",
		"echo 1 >tracing_on",
		"echo 1 >events/spoor_sample/enable",
		"echo 'number < 50' >events/spoor_sample/sample_count/filter",
		"echo stacktrace >events/spoor_sample/sample_count/trigger",
		"echo 1 >set_event_pid",
		": >set_event_pid; echo 0 >events/spoor_sample/sample_count/filter",
		"echo 1 >buffer_size_kb",
		"echo 0 >options/overwrite",
		"echo 1 >options/overwrite; echo 1 >options/stacktrace",
		"echo 1 >tracing_cpumask",
		"echo counter >trace_clock",
		"cat trace >/dev/null; : >trace",
		"echo 1 >free_buffer",
		"echo 0 >events/enable; ! rmdir \"$PWD\" 2>/dev/null",
	};
	struct cursor cursor = cursor_on_channel(self->channel);

	sample_add(self->channel, "sample_count");
	for (size_t i = 0; i < ARRAY_SIZE(deeds); i++) {
		ASSERT_EQ(0, run("set -e; cd " INSTANCE "; %s", deeds[i]))
		TH_LOG("%s", deeds[i]);
		sample_fire("count 100");
	}
	session_stop(self->session);
	channel_drain(self->channel);
	while (next_record(&cursor))
		ASSERT_LT((uint64_t)field_int(&cursor, "number"), 100);
	EXPECT_GE(cursor.records, 200);
	EXPECT_GE(cursor.dropped, 100);
	EXPECT_EQ(100 * ARRAY_SIZE(deeds), cursor.records + cursor.dropped);
}

TEST_HARNESS_MAIN
