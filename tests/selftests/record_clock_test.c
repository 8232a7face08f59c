// SPDX-License-Identifier: GPL-2.0
/* A wall clock that is stepped during a recording: right dates, and one timeline all the same. */
#include <signal.h>
#include <time.h>

#include "kselftest_harness.h"
#include "ledger.h"
#include "sample.h"

#define SECOND	 1000000000LL
#define WAIT_FD	 777
#define EVENTS	 "-s read -f 'fd == 777'"
#define NR_MARKS 4

/* One follows each mark but the last. They leave the clock as it was. */
static const int steps[NR_MARKS - 1] = { 3600, -7200, 3600 };

/* What the wall clock showed around each mark, and how long a call lasted that spans all steps. */
static long long earliest[NR_MARKS], latest[NR_MARKS], shortest, longest;

static long long wall_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return now.tv_sec * SECOND + now.tv_nsec;
}

static char *iso(long long date)
{
	time_t second = date / SECOND;
	char text[32];

	strftime(text, sizeof(text), "%FT%T", gmtime(&second));
	return format("%s.%09lldZ", text, date % SECOND);
}

static long long date_after(const char *text, const char *key)
{
	const char *at = strstr(text, key);
	struct tm fields = {};

	CHECK(at && (at = strptime(at + strlen(key), "\":\"%FT%T.", &fields)));
	return timegm(&fields) * SECOND + strtoll(at, NULL, 10);
}

/* All are made on one CPU, since only then does an export for Perfetto have them in order. */
static void make_mark(int number)
{
	pin_to_cpu(0);
	earliest[number] = wall_ns();
	mark(format("dated-%d", number));
	latest[number] = wall_ns();
	pin_to_cpu(-1);
}

static void expect_date(int number, long long date)
{
	if (date < earliest[number] || date > latest[number])
		fail("mark %d was made at %s, but is dated %s", number, iso(earliest[number]),
		     iso(date));
}

static void take_snapshot(void)
{
	run_output(NULL, "spoor snapshot 2>&1");
}

/* Returns once a chunk has begun after all that has happened so far. */
static void await_next_chunk(void)
{
	static int calls;
	char *text = format("seam-%d", calls++);

	mark(text);
	while (run("grep -qsa %s t/chunk-*/channel0_*", text))
		usleep(50000);
	text = run_output(NULL, "grep -la %s t/chunk-*/channel0_*", text);
	wait_for_size(format("t/chunk-%04d/metadata", atoi(text + strlen("t/chunk-")) + 1), 1);
}

static pid_t start_waiter(int *wake)
{
	int ends[2];
	pid_t pid;
	char byte;

	MUST(pipe(ends));
	MUST(dup2(ends[0], WAIT_FD));
	pid = MUST(fork());
	if (!pid)
		_exit(read(WAIT_FD, &byte, 1) != 1);
	wait_for_text(format("/proc/%d/wchan", pid), "pipe_read");
	*wake = ends[1];
	return pid;
}

static void record_steps(const char *options, bool streamed, void (*end_part)(void))
{
	pid_t recorder, waiter, receiver = 0;
	int wake;

	enter_scratch_dir();
	if (streamed) {
		CHECK(!run("mkfifo link"));
		receiver = run_background("spoor receive t <link");
	}
	recorder = recorder_start("%s %s -o %s 2>messages", EVENTS, options,
				  streamed ? "- >link" : "t");
	wait_for_text("messages", "recording");
	longest = -now_ns();
	waiter = start_waiter(&wake);
	shortest = -now_ns();
	for (int i = 0; i < NR_MARKS - 1; i++) {
		make_mark(i);
		end_part();
		step_wall_clock(steps[i]);
		if (end_part == await_next_chunk)
			end_part();
	}
	make_mark(NR_MARKS - 1);
	shortest += now_ns();
	MUST(write(wake, "", 1));
	CHECK(!wait_status(waiter));
	longest += now_ns();
	CHECK(!recorder_stop(recorder));
	CHECK(!receiver || !wait_status(receiver));
}

/* The numbers of the marks in a command's output, in its order. */
static char *marks_of(const char *command)
{
	return run_output(NULL, "%s >shown && grep -ao 'dated-.' shown | cut -c7 | tr -d '\\n'",
			  command);
}

static void expect_marks(const char *wanted, const char *command)
{
	char *found = marks_of(command);

	if (strcmp(found, wanted))
		fail("'%s' shows the marks %s, not %s", command, found, wanted);
}

static void check_print(void)
{
	char *text = run_output(NULL, "spoor print --json t"), *line;
	long long last = 0, duration = number_after(text, "\"duration_ns\"");

	CHECK(shortest <= duration && duration <= longest);
	while ((line = next_line(&text))) {
		long long clock = number_after(line, "\"clock_ns\"");

		CHECK(clock >= last);
		CHECK(number_after(line, "\"gap_ns\"") == (last ? clock - last : 0));
		last = clock;
		if (strstr(line, "dated-"))
			expect_date(number_after(line, "dated-"), date_after(line, "\"time"));
	}
	expect_marks("0123", "spoor print t");
	text = read_file("shown", NULL);
	CHECK(count_text(text, "that is 3600 s ahead") == 2);
	CHECK(count_text(text, "that is 7200 s behind") == 1);
}

static void check_windows(void)
{
	for (int i = 0; i < NR_MARKS; i++)
		expect_marks(format("%d", i), format("spoor print --from %s --to %s t",
						     iso(earliest[i]), iso(latest[i])));
	/* The clock never showed these. */
	expect_marks("123", format("spoor print --from %s t", iso(earliest[1] - 1800 * SECOND)));
	expect_marks("012", format("spoor print --to %s t", iso(latest[2] + 1800 * SECOND)));
	expect_refusal(1, format("spoor print --from %s t", iso(latest[1] + 1800 * SECOND)),
		       "outside the trace");
}

static void check_report(void)
{
	char *text = run_output(NULL, "spoor report --json t");
	long long duration = number_after(text, "\"duration_ns\"");

	CHECK(shortest <= duration && duration < 1800 * SECOND);
	CHECK(number_after(text, "\"events\"") == shown_by_babeltrace("t").events);
	duration = number_after(strstr(text, "\"slowest\""), "\"duration_ns\"");
	CHECK(shortest <= duration && duration <= longest);

	text = run_output(NULL, "spoor report --json --from %s --to %s t", iso(earliest[1]),
			  iso(latest[2]));
	expect_date(1, date_after(text, "\"begin"));
	expect_date(2, date_after(text, "\"end"));
}

static void check_other_readers(void)
{
	char *text = run_output(NULL, "babeltrace2 --clock-seconds t | grep dated-"), *line, *rest;

	CHECK(count_text(text, "\n") == NR_MARKS);
	while ((line = next_line(&text))) {
		long long date = strtoll(line + 1, &rest, 10) * SECOND;

		expect_date(number_after(line, "dated-"), date + strtoll(rest + 1, NULL, 10));
	}
	expect_text(run_output(NULL, "spoor export --to lttng t -o lttng 2>&1"), "clock jumped");
	expect_marks("0123", "babeltrace2 lttng");
	expect_marks("0123", "spoor export --to perfetto t -o - | grep -ao 'dated-.' | uniq");
}

static void check_timeline(void)
{
	check_print();
	check_windows();
	check_report();
	check_other_readers();
}

TEST(snapshots_are_dated_by_their_own_clock)
{
	record_steps("--overwrite", false, take_snapshot);
	check_timeline();
	EXPECT_EQ(3, count_text(read_file("messages", NULL), "the wall clock jumped"));
}

TEST(chunks_are_dated_by_their_own_clock)
{
	record_steps("--no-state --rotate-time 500ms", false, await_next_chunk);
	check_timeline();
}

TEST(received_parts_are_dated_by_their_own_clock)
{
	record_steps("--no-state --overwrite", true, take_snapshot);
	check_print();
	record_steps("--no-state --rotate-time 500ms", true, await_next_chunk);
	check_print();
}

TEST(separate_recordings_merge_by_date)
{
	pid_t recorder;

	enter_scratch_dir();
	recorder = recorder_start("-q -o t --no-state --overwrite %s", EVENTS);
	make_mark(0);
	take_snapshot();
	step_wall_clock(3600);
	CHECK(!run("spoor record -q -o u --no-state %s -- spoor mark dated-1", EVENTS));
	make_mark(2);
	EXPECT_EQ(0, recorder_stop(recorder));
	step_wall_clock(-3600);
	expect_marks("0112", "spoor print t u");
	expect_marks("2", format("spoor print --from %s t u", iso(earliest[2])));
}

/* The new module has the metadata written again, after a snapshot has been dated otherwise. */
TEST(a_trace_in_one_piece_keeps_its_clock_and_says_so)
{
	pid_t recorder;

	SKIP_WITHOUT(BRIDGE);
	enter_scratch_dir();
	module_remove("spoor_sample");
	recorder = recorder_start("-o t --no-state %1$s -e 'spoor_sample:*' %2$s %1$s 2>messages",
				  EVENTS, "--channel ring --overwrite");
	wait_for_text("messages", "recording");
	make_mark(0);
	step_wall_clock(3600);
	take_snapshot();
	sample_load();
	wait_for_text("t/metadata", "system=spoor_sample");
	recorder_stop(recorder);
	step_wall_clock(-3600);
	CHECK(!run("rmmod spoor_sample && rm -r t/snapshot-*"));

	expect_date(0, date_after(run_output(NULL, "spoor print --json -e mark t"), "\"time"));
	expect_text(read_file("messages", NULL), "the wall clock jumped by +");
	expect_text(read_file("messages", NULL),
		    "the trace is dated by the clock as it was before");
}

TEST(parts_have_the_very_same_offset_without_a_step)
{
	enter_scratch_dir();
	ASSERT_EQ(0, run("spoor record -o t --no-state %s %s 2>messages", EVENTS,
			 "--rotate-time 20ms -- sh -c 'until [ -e t/chunk-0009 ]; do :; done'"));
	EXPECT_STREQ("2\n", run_output(NULL, "grep -h offset t/*/metadata | sort -u | wc -l"));
	EXPECT_EQ(0, count_text(read_file("messages", NULL), "clock"));
}

TEST_HARNESS_MAIN
