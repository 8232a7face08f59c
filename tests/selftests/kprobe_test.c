// SPDX-License-Identifier: GPL-2.0
/* Kprobes on a function's entry and return, and their refusals. */
#include "kselftest_harness.h"
#include "calls.h"
#include "ledger.h"
#include "recorder.h"
#include "sample.h"

/* Of the last five arguments that the test module gives target_sum(). */
#define REST (20 + 300 + 4000 + 50000 - 600000)

static void load_target(void)
{
	int err = test_module_insert("spoor_target", "");

	CHECK(!err || err == EEXIST);
}

static void target(const char *what, long number)
{
	write_file(format("/sys/module/spoor_target/parameters/%s", what), "%ld", number);
}

FIXTURE(kprobe)
{
	struct tracing tracing;
};

FIXTURE_SETUP(kprobe)
{
	SKIP_WITHOUT(KPROBES);
	load_target();
	self->tracing = tracing_prepare();
}

FIXTURE_TEARDOWN(kprobe)
{
	module_remove("spoor_target");
}

TEST_F(kprobe, arguments_and_result)
{
	struct cursor at;

	tracing_add(self->tracing, SPOOR_PROBE_KPROBE, "target_sum");
	target("call", 1);
	session_start(self->tracing.session);
	target("call", 7);
	at = tracing_finish(self->tracing);

	NEXT("kprobe_entry_target_sum");
	INT_IS("tid", getpid());
	INT_IS("arg0", 7);
	INT_IS("arg1", 20);
	INT_IS("arg2", 300);
	INT_IS("arg3", 4000);
	INT_IS("arg4", 50000);
	INT_IS("arg5", -600000UL);
	NEXT("kprobe_return_target_sum");
	INT_IS("ret", 7 + REST);
	NO_MORE();
	EXPECT_EQ(0, at.dropped);
}

TEST_F(kprobe, a_filter_keeps_entry_and_return_together)
{
	struct cursor at;

	tracing_add_filtered(self->tracing, SPOOR_PROBE_KPROBE, "target_sum", 0, "arg0",
			     SPOOR_OP_EQ, 2, NULL);
	session_start(self->tracing.session);
	for (int i = 0; i < 4; i++)
		target("call", i);
	at = tracing_finish(self->tracing);

	NEXT("kprobe_entry_target_sum");
	NEXT("kprobe_return_target_sum");
	INT_IS("ret", 2 + REST);
	NO_MORE();
}

/* The two share one probe, which must outlast the first and keep their verdicts apart. */
TEST_F(kprobe, two_sources_on_one_function)
{
	int first = channel_add(self->tracing.channel, SPOOR_PROBE_KPROBE, "target_sum");
	static const int returns[] = { 1, 2, 2, 2 };
	struct cursor at;
	size_t seen = 0;

	tracing_add_filtered(self->tracing, SPOOR_PROBE_KPROBE, "target_sum", 0, "arg0",
			     SPOOR_OP_EQ, 2, NULL);
	session_start(self->tracing.session);
	for (int i = 0; i < 4; i++) {
		if (i == 2)
			channel_enable(self->tracing.channel, first, false);
		target("call", 1 + i % 2);
	}
	for (at = tracing_finish(self->tracing); next_record(&at);) {
		if (!record_is(&at, "kprobe_return_target_sum"))
			continue;
		ASSERT_LT(seen, ARRAY_SIZE(returns));
		INT_IS("ret", returns[seen] + REST);
		seen++;
	}
	EXPECT_EQ(ARRAY_SIZE(returns), seen);
	EXPECT_EQ(2 * ARRAY_SIZE(returns), at.records);
}

TEST_F(kprobe, many_callers_may_sleep_in_the_function)
{
	enum {
		SLEEPERS = 40
	};
	pid_t children[SLEEPERS];
	int gate[2], returns = 0;
	struct cursor at;
	char byte;

	MUST(pipe(gate));
	tracing_add(self->tracing, SPOOR_PROBE_KPROBE, "vfs_read");
	session_start(self->tracing.session);
	for (int i = 0; i < SLEEPERS; i++) {
		children[i] = MUST(fork());
		if (!children[i]) {
			close(gate[1]);
			_exit(read(gate[0], &byte, 1));
		}
	}
	for (int i = 0; i < SLEEPERS; i++)
		wait_until_asleep(children[i]);
	close(gate[1]);
	for (int i = 0; i < SLEEPERS; i++)
		ASSERT_EQ(0, wait_status(children[i]));

	/* The test's own reads are those of /proc, as it waited. */
	for (at = tracing_finish(self->tracing); next_record(&at);)
		returns += record_is(&at, "kprobe_return_vfs_read") &&
			   field_int(&at, "tid") != getpid();
	EXPECT_EQ(SLEEPERS, returns);
	EXPECT_EQ(0, at.dropped);
}

TEST_F(kprobe, misses_while_recording_count_as_dropped)
{
	struct cursor at;

	tracing_add(self->tracing, SPOOR_PROBE_KPROBE, "target_sum");
	target("miss", 100);
	session_start(self->tracing.session);
	target("miss", 3);
	target("call", 1);
	target("miss", 4);
	at = tracing_finish(self->tracing);

	while (next_record(&at))
		;
	EXPECT_EQ(2, at.records);
	EXPECT_EQ(2 * (3 + 4), at.dropped);
}

/* Return: the summary of 5,000 misses and so many calls, made while the recorder was stopped. */
static struct summary summary_after_misses(int calls)
{
	pid_t recorder = recorder_start("-o t%d --summary s -k target_sum %s 2>messages", calls,
					"--subbuf-size 4K --subbufs 2");

	recorder_pause(recorder);
	target("miss", 5000);
	while (calls--)
		target("call", 1);
	MUST(kill(recorder, SIGCONT));
	CHECK(!recorder_stop(recorder));
	return summary_read("s");
}

TEST_F(kprobe, misses_are_no_reason_for_a_larger_ring)
{
	struct summary summary;

	enter_scratch_dir();
	pin_to_cpu(0);
	summary = summary_after_misses(1);
	EXPECT_EQ(10000, summary.dropped);
	EXPECT_EQ(10000, summary.missed);
	EXPECT_EQ(NULL, strstr(read_file("s", NULL), "advice"));
	EXPECT_NE(NULL, strstr(read_file("messages", NULL), "10000 events that the kernel"));
	EXPECT_EQ(NULL, strstr(read_file("messages", NULL), "--subbuf-size"));

	/* These calls take five pages or so. The misses must not add to the advice. */
	summary = summary_after_misses(FOR_PAGES(256));
	EXPECT_LT(10000, summary.dropped);
	EXPECT_EQ(10000, summary.missed);
	EXPECT_NE(NULL, strstr(read_file("messages", NULL),
			       format("--subbuf-size %dK --subbufs 2 ", FOR_PAGES(16))));
}

static int refusal(struct tracing tracing, const char *symbol)
{
	struct spoor_add_event event = { .probe = SPOOR_PROBE_KPROBE };

	snprintf(event.source, sizeof(event.source), "%s", symbol);
	return ERRNO(channel_try_add(tracing.channel, &event));
}

TEST_F(kprobe, refusals_tell_their_cause)
{
	EXPECT_EQ(ENOENT, refusal(self->tracing, "no_such_function"));
	EXPECT_EQ(ENOENT, refusal(self->tracing, ""));
	EXPECT_EQ(ENOENT, refusal(self->tracing, "vfs_read+4"));
	EXPECT_EQ(ENOENT, refusal(self->tracing, "vfs_read arg=1"));
	EXPECT_EQ(EINVAL, refusal(self->tracing, "get_kprobe"));
	EXPECT_EQ(EINVAL, refusal(self->tracing, "ring_reserve_slow"));
	EXPECT_EQ(EADDRNOTAVAIL, refusal(self->tracing, "name_show"));
	/* Without the function tracer, nothing tells that a function is notrace. */
	if (!access(TRACEFS "/available_filter_functions", F_OK))
		EXPECT_EQ(EINVAL, refusal(self->tracing, "target_notrace"));

	EXPECT_EQ(NULL, strstr(read_file(TRACEFS "/kprobe_events", NULL), "spoor"));
	EXPECT_EQ(NULL, strstr(read_file("/sys/kernel/debug/kprobes/list", NULL), "target_"));
}

TEST_F(kprobe, a_module_settles_an_ambiguous_name)
{
	struct cursor at;

	tracing_add(self->tracing, SPOOR_PROBE_KPROBE, "spoor_target:path_openat");
	session_start(self->tracing.session);
	target("call", 10);
	at = tracing_finish(self->tracing);

	NEXT("kprobe_entry_spoor_target:path_openat");
	NEXT("kprobe_return_spoor_target:path_openat");
	INT_IS("ret", 13);
}

TEST_F(kprobe, the_module_may_go_and_come_back)
{
	int id = channel_add(self->tracing.channel, SPOOR_PROBE_KPROBE, "target_sum");
	struct channel *channel = self->tracing.channel;
	struct cursor at;

	session_start(self->tracing.session);
	target("call", 1);
	ASSERT_EQ(0, module_remove("spoor_target"));
	channel_enable(channel, id, false);
	EXPECT_EQ(ENOENT, ERRNO(CALL(channel->fd, SPOOR_ENABLE_EVENT, enable_event, .id = id)));
	load_target();
	target("call", 2);
	channel_enable(channel, id, true);
	target("call", 3);
	ASSERT_EQ(0, module_remove("spoor_target"));
	at = tracing_finish(self->tracing);

	NEXT("kprobe_entry_target_sum");
	INT_IS("arg0", 1);
	NEXT("kprobe_return_target_sum");
	NEXT("kprobe_entry_target_sum");
	INT_IS("arg0", 3);
	NEXT("kprobe_return_target_sum");
	NO_MORE();
}

TEST_HARNESS_MAIN
