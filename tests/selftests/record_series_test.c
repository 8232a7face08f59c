// SPDX-License-Identifier: GPL-2.0
/* Snapshots and chunks: each a whole trace, and together an exact account. */
#include <fcntl.h>

#include "kselftest_harness.h"
#include "ledger.h"

#define SMALL_RINGS "--subbuf-size 4K --subbufs 4"

/* The summary and the traces agree, and leave none of @calls out. */
static void expect_exact(const struct ledger *ledger, long long calls)
{
	struct summary summary = summary_read("s");

	CHECK(summary.recorded == ledger->records);
	CHECK(summary.dropped == ledger->dropped);
	CHECK(summary.overwritten == ledger->overwritten);
	if (ledger->records + ledger->dropped + ledger->overwritten != 2 * calls)
		fail("%lld recorded, %lld dropped and %lld overwritten, of %lld", ledger->records,
		     ledger->dropped, ledger->overwritten, 2 * calls);
}

static long long switches_of(pid_t pid)
{
	return number_after(read_file(format("/proc/%d/status", pid), NULL),
			    "voluntary_ctxt_switches");
}

static pid_t start_flight(const char *options)
{
	pid_t recorder = recorder_start("-o t --summary s --overwrite %s 2>messages", options);

	wait_for_text("messages", "recording;");
	return recorder;
}

TEST(a_flight_recorder_sleeps_until_it_is_asked)
{
	struct ledger first, all = {};
	long long switches;
	pid_t recorder;

	enter_scratch_dir();
	recorder = start_flight(NUMBERED " " SMALL_RINGS);
	wait_for_text(format("/proc/%d/wchan", recorder), "poll");
	switches = switches_of(recorder);
	make_calls(0, 0, 20000);
	usleep(1200000);
	EXPECT_EQ(switches, switches_of(recorder));
	EXPECT_STREQ("", run_output(NULL, "ls -A t"));

	EXPECT_STREQ(format("%s/t/snapshot-0001\n", getcwd(NULL, 0)),
		     run_output(NULL, "spoor snapshot"));
	first = ledger_of("t/snapshot-0001");
	EXPECT_EQ(20000, first.next[0]);
	EXPECT_EQ(40000, first.records + first.overwritten);
	EXPECT_EQ(first.records, shown_by_babeltrace("t/snapshot-0001").events);

	make_calls(0, 20000, 10);
	MUST(kill(recorder, SIGUSR1));
	wait_for_size("t/snapshot-0002/state", 1);
	EXPECT_EQ(10, ledger_of("t/snapshot-0002").calls);
	make_calls(0, 20010, 5);
	ASSERT_EQ(0, recorder_stop(recorder));
	EXPECT_EQ(3, ledger_add_series(&all, "t", "snapshot"));
	expect_exact(&all, 20015);
}

TEST(a_snapshot_without_events_says_so)
{
	pid_t recorder;

	enter_scratch_dir();
	recorder = start_flight(NUMBERED);
	for (int number = 1; number <= 4; number++) {
		char *warning = format("snapshot-000%d holds no events", number);
		bool empty = number != 2;

		make_calls(0, 0, !empty);
		EXPECT_STREQ(format("%s/t/snapshot-000%d\n", getcwd(NULL, 0), number),
			     run_output(NULL, "spoor snapshot 2>warnings"));
		EXPECT_EQ(empty, count_text(read_file("warnings", NULL), warning));
		EXPECT_EQ(empty, file_size("warnings") > 0);
	}
	ASSERT_EQ(0, recorder_stop(recorder));
	EXPECT_EQ(4, count_text(read_file("messages", NULL), "holds no events"));
	EXPECT_EQ(1, count_text(read_file("messages", NULL), "wrote snapshot"));
	expect_text(read_file("messages", NULL), "wrote snapshot-0002");

	/* Their states, which are later than every event, must not end the reading early. */
	EXPECT_EQ(2, number_after(run_output(NULL, "spoor report --json t"), "\"events\""));
	EXPECT_EQ(2, count_text(run_output(NULL, "spoor print --to 1h t"), "_lseek"));
}

TEST(snapshots_under_a_flood_account_for_every_event)
{
	struct ledger ledger = {};
	pid_t recorder, flood;

	enter_scratch_dir();
	recorder = start_flight(NUMBERED " --no-state " SMALL_RINGS);
	flood = run_background("numbered -c 1 -w 1 0 >made");
	wait_for_text(format("/proc/%d/status", flood), "SigCgt:\t0000000000004000");
	for (int i = 0; i < 8; i++)
		run_output(NULL, "spoor snapshot %d", recorder);
	MUST(kill(flood, SIGTERM));
	wait_status(flood);
	ASSERT_EQ(0, recorder_stop(recorder));

	EXPECT_EQ(9, ledger_add_series(&ledger, "t", "snapshot"));
	expect_exact(&ledger, atoll(read_file("made", NULL)));
	EXPECT_EQ(ledger.dropped, shown_by_babeltrace("t").dropped);
}

/* The recorder is stopped, so only the kernel can save the history from the flood. */
TEST(a_trigger_keeps_what_came_before_and_arms_again)
{
	struct ledger ledger = {};
	pid_t recorder;

	enter_scratch_dir();
	recorder = start_flight(format("%s %s --snapshot-interval 0 %s", NUMBERED, SMALL_RINGS,
				       "--snapshot-on lseek -f 'fd == 1000000 && whence == 1'"));
	for (int round = 0; round < 2; round++) {
		char *dir = format("t/snapshot-000%d", round + 1), *text;
		long first = round * 20000;

		wait_for_text(format("/proc/%d/wchan", recorder), "poll");
		recorder_pause(recorder);
		make_calls(0, first, 5000);
		syscall(SYS_lseek, NUMBERED_FD, first + 5000, SEEK_CUR);
		make_calls(0, first + 5001, 14999);
		MUST(kill(recorder, SIGCONT));
		wait_for_text("messages", dir + 2);

		text = run_output(NULL, "babeltrace2 %s 2>/dev/null", dir);
		EXPECT_EQ(1, count_text(text, format("offset = %ld,", first + 5000)));
		expect_text(text, format("offset = %ld,", first + 4900));
	}
	ASSERT_EQ(0, recorder_stop(recorder));
	EXPECT_EQ(3, ledger_add_series(&ledger, "t", "snapshot"));
	expect_exact(&ledger, 40000);
	EXPECT_EQ(ledger.dropped, shown_by_babeltrace("t").dropped);
}

static void fire_tracepoint(void)
{
	signal(SIGURG, SIG_IGN);
	raise(SIGURG);
}

static void fire_exit(void)
{
	syscall(SYS_fchdir, -1);
}

static void fire_mark(void)
{
	mark("alarm");
}

static void fire_unselected_call(void)
{
	syscall(SYS_lseek, 999, 4242, SEEK_SET);
}

/* A full ring whose last sub-buffer has no room for the event that fires, nor for any other. */
static void fill_rings_to_the_brim(void)
{
	char *text = zalloc(SPOOR_MARK_MAX + 1);

	memset(text, 'x', SPOOR_MARK_MAX);
	for (int i = 0; i < 5; i++)
		mark(text);
}

TEST(the_event_that_fired_is_in_the_snapshot_once)
{
	static const struct {
		const char *options;
		void (*fire)(void);
		const char *shown;
	} cases[] = {
		{ "--snapshot-on signal_generate -f 'sig == 23'", fire_tracepoint, "sig = 23" },
		{ "-e 'signal:*' --snapshot-on signal_generate -f 'sig == 23'", fire_tracepoint,
		  " signal_generate: " },
		{ "--snapshot-on syscall_exit_fchdir", fire_exit, " syscall_exit_fchdir: " },
		{ "--snapshot-on fchdir -f 'ret == -EBADF'", fire_exit, " syscall_exit_fchdir: " },
		{ "--snapshot-on mark -f 'text ~ \"al*\"'", fire_mark, "text = \"alarm\"" },
		{ "--snapshot-on lseek -f 'fd == 999'", fire_unselected_call, "offset = 4242" },
		{ "--snapshot-on kprobe_entry_do_send_specific", fire_tracepoint,
		  " kprobe_entry_" },
		{ "--snapshot-on kprobe_return_do_send_specific", fire_tracepoint,
		  " kprobe_return_" },
	};

	pin_to_cpu(0);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		pid_t recorder;

		enter_scratch_dir();
		recorder = start_flight(format("-p %d --no-state %s %s %s", getpid(), SMALL_RINGS,
					       NUMBERED, cases[i].options));
		fill_rings_to_the_brim();
		cases[i].fire();
		wait_for_text("messages", "snapshot-0001");
		ASSERT_EQ(0, recorder_stop(recorder));
		EXPECT_EQ(1, count_text(run_output(NULL, "babeltrace2 t/snapshot-0001 2>&1"),
					cases[i].shown))
		TH_LOG("with %s", cases[i].options);
	}
}

TEST(triggers_are_limited_in_rate_and_snapshots_in_number)
{
	pid_t recorder;

	enter_scratch_dir();
	recorder = start_flight(format("%s --no-state --snapshot-on lseek -f 'fd >= 1000000' %s",
				       NUMBERED, "--snapshot-interval 1h --keep 2"));
	make_calls(0, 0, 1);
	wait_for_text("messages", "snapshot-0001");
	for (int number = 2; number <= 3; number++) {
		make_calls(0, number, 1);
		expect_text(run_output(NULL, "spoor snapshot"), format("snapshot-000%d", number));
	}
	make_calls(0, 4, 1);
	ASSERT_EQ(0, recorder_stop(recorder));
	EXPECT_STREQ("snapshot-0003\nsnapshot-0004\n", run_output(NULL, "ls -A t"));
}

TEST(snapshot_signals_nothing_but_a_flight_recorder)
{
	pid_t plain, first, second;

	enter_scratch_dir();
	plain = recorder_start("-q -o plain %s", NUMBERED);
	expect_refusal(1, "spoor snapshot", "no flight recorder runs");
	expect_refusal(1, format("spoor snapshot %d", plain), "--overwrite");
	expect_refusal(1, format("spoor snapshot %d", getpid()), "is not a recorder");
	first = recorder_start("-q -o first --overwrite %s", NUMBERED);
	second = recorder_start("-q -o second --overwrite %s", NUMBERED);
	expect_refusal(1, "spoor snapshot", format(" %d", second));
	EXPECT_EQ(0, recorder_stop(plain) | recorder_stop(first) | recorder_stop(second));
}

TEST(channels_may_differ_in_mode)
{
	enter_scratch_dir();
	ASSERT_EQ(0, run("spoor record -q -o t %s --channel ring --overwrite %s -- numbered -c 0 9",
			 NUMBERED, "-e sched_process_exit"));
	EXPECT_EQ(18, shown_by_babeltrace("t").events);
	EXPECT_EQ(1, shown_by_babeltrace("t/snapshot-0001").events);
}

TEST(chunks_keep_to_their_size_and_lose_nothing_at_a_seam)
{
	struct ledger ledger = {};
	int chunks;

	enter_scratch_dir();
	ASSERT_EQ(0, run("spoor record -q -o t --summary s %s %s -- sh -c '%s'", NUMBERED,
			 "--rotate-size 100K --subbuf-size 16K --subbufs 128",
			 "numbered -c 0 -w 0 15000 & numbered -c 1 -w 1 15000; wait"));
	chunks = ledger_add_series(&ledger, "t", "chunk");
	EXPECT_EQ(30000, ledger.calls);
	expect_exact(&ledger, 30000);
	EXPECT_GT(chunks, 10);
	EXPECT_EQ(chunks, number_after(read_file("s", NULL), "\"chunks\""));
	for (int i = 1; i <= chunks; i++) {
		char *dir = format("t/chunk-%04d", i);

		EXPECT_LE(file_size(format("%s/channel0_0", dir)) +
				  file_size(format("%s/channel0_1", dir)),
			  100 << 10);
		EXPECT_GT(file_size(format("%s/state", dir)), 0);
	}
	check_readable("t/chunk-0002");
	check_readable("t");
}

TEST(chunks_by_time_each_tell_their_own_drops)
{
	long many = FOR_PAGES(2000), each = many + 10;
	struct ledger ledger = {};
	pid_t recorder;

	enter_scratch_dir();
	recorder =
		recorder_start("-o t --summary s --no-state --rotate-time 100ms %s %s 2>messages",
			       NUMBERED, SMALL_RINGS);
	for (int round = 0, chunk = 1; round < 3; round++) {
		recorder_pause(recorder);
		make_calls(0, round * each, many);
		while (file_size(format("t/chunk-%04d", chunk)) >= 0)
			chunk++;
		MUST(kill(recorder, SIGCONT));
		wait_for_size(format("t/chunk-%04d", chunk + 1), 0);
		make_calls(0, round * each + many, 10);
	}
	ASSERT_EQ(0, recorder_stop(recorder));
	EXPECT_GT(ledger_add_series(&ledger, "t", "chunk"), 3);
	EXPECT_GT(ledger.dropped, 0);
	expect_exact(&ledger, 3 * each);
	EXPECT_EQ(ledger.dropped, shown_by_babeltrace("t").dropped);
}

TEST(keep_bounds_the_chunks_at_both_ends_of_a_pipe)
{
	const char *options = NUMBERED " --rotate-size 32K --subbuf-size 16K --subbufs 64 --keep 3";
	struct ledger here = {}, there = {};

	enter_scratch_dir();
	ASSERT_EQ(0, run("spoor record -q -o t %s -- numbered -c 0 10000", options));
	EXPECT_EQ(3, ledger_add_series(&here, "t", "chunk"));
	EXPECT_EQ(10000, here.next[0]);
	EXPECT_EQ(-1, file_size("t/chunk-0001"));

	ASSERT_EQ(0,
		  run("spoor record -q -o - %s -- numbered -c 0 10000 | spoor receive u", options));
	EXPECT_EQ(3, ledger_add_series(&there, "u", "chunk"));
	EXPECT_EQ(10000, there.next[0]);
}

TEST_HARNESS_MAIN
