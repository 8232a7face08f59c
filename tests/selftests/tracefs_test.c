// SPDX-License-Identifier: GPL-2.0
/* Spoor shares tracefs with everybody. What they do there must harm neither side. */
#include "decode.h"
#include "kselftest_harness.h"
#include "recorder.h"
#include "sample.h"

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

TEST_HARNESS_MAIN
