// SPDX-License-Identifier: GPL-2.0
/* The module computes the time itself where it can. It has to stay CLOCK_MONOTONIC. */
#include <sys/timex.h>

#include "clocksource.h"
#include "kselftest_harness.h"
#include "tally.h"

#define CALLS_IN_PHASE 3000
#define MAX_CALLS      (8 * CALLS_IN_PHASE)
#define ROUND_TRIPS    3000

static struct {
	uint64_t before, after;
} timed[MAX_CALLS];
static int nr_calls;

/* For long enough to see the timekeeper updated, on both CPUs and after they were idle. */
static void make_timed_calls(void)
{
	for (int i = 0; i < CALLS_IN_PHASE; i++, nr_calls++) {
		if (i % 100 == 0) {
			pin_to_cpu(i / 100 % 2);
			usleep(i % 1000 ? 1000 : 60000);
		}
		timed[nr_calls].before = now_ns();
		numbered_call(0, nr_calls);
		timed[nr_calls].after = now_ns();
	}
}

/* The length of a tick, 10,000 as it comes, slews the clock by up to a tenth. */
static void slew(long tick, long ppm)
{
	struct timex change = { .modes = ADJ_TICK | ADJ_FREQUENCY,
				.tick = tick,
				.freq = ppm << 16 };

	MUST(adjtimex(&change));
}

FIXTURE(clock)
{
	int session;
	struct channel *channel;
};

FIXTURE_SETUP(clock)
{
	self->session = session_create(0);
}

FIXTURE_TEARDOWN(clock)
{
	slew(10000, 0);
	clocksource_set("");
}

static void check_times(struct __test_metadata *_metadata, FIXTURE_DATA(clock) * self)
{
	struct cursor cursor = cursor_on_channel(self->channel);
	int number = 0;

	ASSERT_EQ(nr_calls, tally_close(self->session, self->channel).entries);
	while (next_record(&cursor)) {
		if (record_is(&cursor, "syscall_entry_lseek"))
			number = field_int(&cursor, "offset");
		ASSERT_GE(cursor.time, timed[number].before);
		ASSERT_LE(cursor.time, timed[number].after);
	}
}

TEST_F(clock, slewed_and_stepped)
{
	self->channel = numbered_channel(self->session, 0, 1 << 20, 2);
	session_start(self->session);
	make_timed_calls();
	slew(10900, 400);
	make_timed_calls();
	step_wall_clock(86400);
	make_timed_calls();
	slew(9100, -400);
	make_timed_calls();
	step_wall_clock(-86400);
	make_timed_calls();
	check_times(_metadata, self);
}

TEST_F(clock, switched_to_other_sources_and_back)
{
	const char *usual = clocksource_get();

	self->channel = numbered_channel(self->session, 0, 1 << 20, 2);
	session_start(self->session);
	make_timed_calls();
	if (!clocksource_set("hpet") && !clocksource_set("acpi_pm"))
		SKIP(return, "this machine has no second clocksource");
	make_timed_calls();
	slew(10900, 0);
	make_timed_calls();
	ASSERT_TRUE(clocksource_set(usual));
	make_timed_calls();
	check_times(_metadata, self);
}

/* Two of these pass a byte to and fro, each asleep while the other has it. */
static void bounce(int cpu, int from, int to, bool serves)
{
	char ball = 0;

	pin_to_cpu(cpu);
	if (serves)
		MUST(write(to, &ball, 1));
	for (int i = 0; i < ROUND_TRIPS; i++) {
		MUST(read(from, &ball, 1));
		MUST(write(to, &ball, 1));
	}
}

struct step {
	uint64_t time;
	enum {
		WOKEN,
		SWITCHED_IN,
		SLEPT
	} what;
};

static int by_time(const void *a, const void *b)
{
	const struct step *left = a, *right = b;

	if (left->time != right->time)
		return left->time < right->time ? -1 : 1;
	return (int)left->what - (int)right->what;
}

/*
 * A thread that has slept runs again only once it has been woken. That may begin before it has left
 * its CPU, so a wake-up counts if it came at any time since the thread last began to run.
 */
TEST_F(clock, a_wake_up_never_comes_after_the_switch_that_it_causes)
{
	struct channel *channel = channel_create(self->session, 0, 1 << 20, 8);
	struct step *steps = zalloc(100 * ROUND_TRIPS * sizeof(*steps));
	struct cursor cursor = cursor_on_channel(channel);
	bool woken = true, slept = false;
	int there[2], back[2], count = 0, sleeps = 0;
	pid_t child;

	channel_add(channel, SPOOR_PROBE_TRACEPOINT, "sched:sched_waking");
	channel_add(channel, SPOOR_PROBE_TRACEPOINT, "sched:sched_switch");
	MUST(pipe(there) | pipe(back));
	session_start(self->session);
	child = MUST(fork());
	if (!child) {
		bounce(1, there[0], back[1], false);
		_exit(0);
	}
	bounce(0, back[0], there[1], true);
	ASSERT_EQ(0, wait_status(child));
	session_stop(self->session);
	channel_drain(channel);

	while (next_record(&cursor)) {
		if (record_is(&cursor, "sched_waking")) {
			if (field_int(&cursor, "pid") == child)
				steps[count++] = (struct step){ cursor.time, WOKEN };
		} else if (field_int(&cursor, "next_pid") == child) {
			steps[count++] = (struct step){ cursor.time, SWITCHED_IN };
		} else if (field_int(&cursor, "prev_pid") == child &&
			   field_int(&cursor, "prev_state") == 1) {
			steps[count++] = (struct step){ cursor.time, SLEPT };
		}
	}
	ASSERT_EQ(0, cursor.dropped);
	qsort(steps, count, sizeof(*steps), by_time);
	for (struct step *step = steps; step < steps + count; step++) {
		if (step->what == SWITCHED_IN) {
			ASSERT_TRUE(woken || !slept);
			sleeps += slept;
			woken = slept = false;
		}
		woken |= step->what == WOKEN;
		slept |= step->what == SLEPT;
	}
	EXPECT_LT(100, sleeps);
}

TEST_HARNESS_MAIN
