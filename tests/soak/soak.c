// SPDX-License-Identifier: GPL-2.0
/*
 * soak SECONDS: everything at once, for a long time. Each activity below is a process that repeats
 * its turn until the time is up and fails at the first thing that is wrong. The kernel's log is
 * judged by whoever runs the guest.
 */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "busy.h"
#include "clocksource.h"
#include "tally.h"
#include "ledger.h"
#include "recorder.h"
#include "sample.h"

#define WRITERS 2
#define CPUS	2

static uint64_t deadline, seed;
static const char *dir;

static bool time_is_left(void)
{
	return now_ns() < deadline;
}

static void sleep_up_to(unsigned int most_ms)
{
	usleep(random_next(&seed) % (most_ms * 1000));
}

static void expect_success(int status)
{
	if (status)
		fail("status %d:\n%s", status, read_file(format("%s/log", dir), NULL));
}

static void clear_dir(void)
{
	CHECK(!run("rm -rf %s/*", dir));
}

/* One session for the whole time, whose every call is read or counted. */

static long made[WRITERS];

static void *make_numbered_calls(void *argument)
{
	long *count = argument;

	while (time_is_left()) {
		for (int i = 0; i < 300; i++)
			numbered_call(count - made, (*count)++);
		usleep(50000);
	}
	return NULL;
}

struct account {
	struct stream *stream;
	struct cursor cursor;
	int64_t next[WRITERS];
};

static void read_on(struct account *account)
{
	struct cursor *cursor = &account->cursor;
	struct stream *stream = account->stream;

	stream->size = 0;
	stream_drain(stream);
	for (cursor_continue(cursor, stream->data, stream->size); next_record(cursor);) {
		uint64_t writer;

		if (cursor->id) {
			CHECK(field_int(cursor, "ret") == -EBADF);
			continue;
		}
		writer = field_int(cursor, "fd") - NUMBERED_FD;
		CHECK(writer < WRITERS && field_int(cursor, "offset") >= account->next[writer]);
		account->next[writer] = field_int(cursor, "offset") + 1;
	}
}

static void close_accounts(struct account *accounts, const char *mode)
{
	unsigned long long read = 0, dropped = 0, overwritten = 0, total = 0;

	for (int cpu = 0; cpu < CPUS; cpu++) {
		read_on(&accounts[cpu]);
		read += accounts[cpu].cursor.records;
		dropped += accounts[cpu].cursor.dropped;
		overwritten += accounts[cpu].cursor.overwritten;
	}
	for (int i = 0; i < WRITERS; i++)
		total += 2 * made[i];
	printf("%s ring: %llu made, %llu read, %llu dropped, %llu overwritten\n", mode, total, read,
	       dropped, overwritten);
	CHECK(read && read + dropped + overwritten == total);
}

static void keep_accounts(void)
{
	struct account accounts[2][CPUS] = {};
	int session = session_create(0);
	pthread_t threads[WRITERS];

	for (int overwrite = 0; overwrite < 2; overwrite++) {
		unsigned int flags = overwrite ? SPOOR_CHANNEL_OVERWRITE : 0;
		struct channel *channel = numbered_channel(session, flags, 8192, 4);

		for (int cpu = 0; cpu < CPUS; cpu++) {
			accounts[overwrite][cpu].stream = channel_stream(channel, cpu);
			accounts[overwrite][cpu].cursor = cursor_on_data(channel, NULL, 0);
		}
	}
	session_start(session);
	for (int i = 0; i < WRITERS; i++)
		CHECK(!pthread_create(&threads[i], NULL, make_numbered_calls, &made[i]));

	while (time_is_left()) {
		struct account *account =
			&accounts[random_next(&seed) % 2][random_next(&seed) % CPUS];

		MUST(REQUEST(account->stream->fd, SPOOR_FLUSH, 0));
		read_on(account);
		sleep_up_to(20);
	}
	for (int i = 0; i < WRITERS; i++)
		pthread_join(threads[i], NULL);
	session_stop(session);
	close_accounts(accounts[0], "discarding");
	close_accounts(accounts[1], "overwriting");
}

/* Recorders */

static char *in_dir(const char *options)
{
	return format("-o %s/trace --summary %s/summary --subbufs 4 %s 2>%s/log", dir, dir, options,
		      dir);
}

static void run_recorder(const char *options)
{
	expect_success(run("spoor record %s", in_dir(options)));
}

static pid_t start(const char *options)
{
	return recorder_start("%s", in_dir(options));
}

/* The packets of a trace have to be in order. Returns the cursor, for its totals. */
static struct cursor check_packets(const char *trace)
{
	struct channel *channel = trace_open(trace, "channel0", "");
	struct cursor cursor = cursor_on_channel(channel);

	while (next_packet(&cursor))
		;
	free((char *)channel->metadata);
	channel_close(channel);
	return cursor;
}

/* Adds up and deletes the chunks that are complete, which the last is once the recorder has ended. */
static void take_chunks(struct summary *totals, int *number, bool ended)
{
	while (!access(format("%s/trace/chunk-%04d", dir, *number + !ended), F_OK)) {
		char *chunk = format("%s/trace/chunk-%04d", dir, (*number)++);
		struct cursor cursor = check_packets(chunk);

		totals->recorded += cursor.records;
		totals->dropped += cursor.dropped;
		CHECK(!run("rm -r %s", chunk));
	}
}

/* One recorder has every event for the whole time, so all else happens under its probes. */
static void record_everything(void)
{
	pid_t recorder = start("-e '*' -s '*' --subbuf-size 64k --flush 100ms --rotate-time 5s");
	struct summary summary, totals = {};
	int chunk = 1;

	for (; time_is_left(); sleep_up_to(2000))
		take_chunks(&totals, &chunk, false);
	expect_success(recorder_stop(recorder));
	take_chunks(&totals, &chunk, true);

	summary = summary_read(format("%s/summary", dir));
	printf("every event: %lld recorded, %lld dropped, in %d chunks\n", totals.recorded,
	       totals.dropped, chunk - 1);
	CHECK(totals.recorded && totals.recorded == summary.recorded);
	CHECK(totals.dropped == summary.dropped);
}

static void record_a_command(void)
{
	struct channel *channel;

	run_recorder("-s lseek --subbuf-size 16k -- numbered -p 1000 -b 100 5000");
	channel = trace_open(format("%s/trace", dir), "channel0", "tid");
	CHECK(tally_total(tally_of(channel)) == 2 * 5000);
	channel_close(channel);
	clear_dir();
}

static void take_snapshots(void)
{
	const char *events = "-e 'sched:*,irq:*,cpuhp:*,nmi:*,ext4:*,spoor_sample:*' -k vfs_read";
	const char *contexts = "-x procname,vtid,stack,perf:page-faults";
	pid_t recorder = start(format("--overwrite --subbuf-size 16k %s %s", events, contexts));
	char *trace;
	int count;

	for (int i = 0; i < 3; i++) {
		sleep_up_to(2000);
		MUST(kill(recorder, SIGUSR1));
	}
	expect_success(recorder_stop(recorder));
	for (count = 0;
	     trace = format("%s/trace/snapshot-%04d", dir, count + 1), !access(trace, F_OK);
	     count++)
		check_packets(trace);
	CHECK(count);
	expect_success(run("babeltrace2 -o dummy %s/trace/snapshot-0001 2>%s/log", dir, dir));
	clear_dir();
}

static void kill_a_recorder(void)
{
	pid_t recorder =
		start("--subbuf-size 16k --flush 50ms -e 'sched:*,jbd2:*' -s 'read,open*'");

	/* Tracing starts first, and until this file follows there is no trace to repair. */
	wait_for_size(format("%s/trace/metadata", dir), 1);
	sleep_up_to(3000);
	MUST(kill(recorder, SIGKILL));
	CHECK(wait_status(recorder) == 128 + SIGKILL);
	expect_success(run("spoor repair %s/trace >%s/log 2>&1", dir, dir));
	check_packets(format("%s/trace", dir));
	clear_dir();
}

/* The sleep is a stall, which samples, waits and user stacks must explain. */
static void catch_a_stall(void)
{
	const char *events =
		"--overwrite --subbuf-size 256k -F 199 --waits 1ms -s clock_nanosleep -x tid,ustack";
	const char *stall = "--snapshot-on clock_nanosleep -f 'duration > 200ms' -- sleep 0.3";

	run_recorder(format("%s %s", events, stall));
	expect_success(run("spoor explain %s/trace/snapshot-0001 >%s/log 2>&1", dir, dir));
	expect_success(run("grep -q '^clock_nanosleep.* took' %s/log", dir));
	clear_dir();
}

/* Four threads call a function 50 times each, while another recorder dies with it probed. */
static void probe_functions(void)
{
	pid_t other = recorder_start("-a -o %s/other -u functions:step 2>/dev/null", dir);
	pid_t recorder = start(
		"-u functions:step -k 'do_sys_openat2(name=(char *)arg1)' -- functions threads 50");

	sleep_up_to(1000);
	MUST(kill(other, SIGKILL));
	wait_status(other);
	expect_success(wait_status(recorder));
	expect_success(run("spoor print %s/trace >%s/log 2>&1", dir, dir));
	expect_success(run("test $(grep -c uprobe_return_step %s/log) = 200", dir));
	expect_success(run("grep -q 'name=.*libc.so' %s/log", dir));
	clear_dir();
}

static void watch_a_command(void)
{
	expect_success(run("spoor watch -s lseek -- numbered 100 >%s/log 2>&1", dir));
	expect_success(run("test $(grep -c 'lseek(' %s/log) = 100", dir));
}

/* The machine */

/* Each reader above checks that its stream's time never goes back. */
static void disturb_the_clock(void)
{
	char *own = clocksource_get();

	CHECK(clocksource_set("hpet"));
	sleep_up_to(2000);
	CHECK(clocksource_set(own));
	CHECK(!run("date -s '%+d seconds' >/dev/null", (int)(random_next(&seed) % 200) - 100));
	sleep_up_to(15000);
}

static void cycle_a_cpu(void)
{
	write_file(CPU1_ONLINE, "0");
	sleep_up_to(1000);
	write_file(CPU1_ONLINE, "1");
	sleep_up_to(8000);
}

static void cycle_a_module(void)
{
	int err;

	sample_load();
	for (int i = 0; i < 5; i++) {
		sample_fire("count 100");
		sample_fire("odd %d text", i);
		sample_fire("large %d x", 1500 * i);
		sample_fire("hardirq 0");
		sleep_up_to(500);
	}
	/* A recorder holds it for the moment that it takes to look at an event. */
	while ((err = module_remove("spoor_sample")) == EWOULDBLOCK)
		sleep_up_to(100);
	CHECK(!err);
}

static void send_nmis(void)
{
	CHECK(!run("guest-nmi 50 0.1"));
}

static void keep_busy(void)
{
	static const char *ext4;

	ext4 = ext4 ?: busy_mount();
	busy_round(ext4);
	sleep_up_to(1000);
}

/* clang-format off */
#define ACTIVITY(turn) { #turn, turn }
/* clang-format on */

static struct activity {
	const char *name;
	void (*turn)(void);
	pid_t pid;
} activities[] = {
	ACTIVITY(keep_accounts),     ACTIVITY(record_everything), ACTIVITY(record_a_command),
	ACTIVITY(take_snapshots),    ACTIVITY(kill_a_recorder),	  ACTIVITY(cycle_a_cpu),
	ACTIVITY(cycle_a_module),    ACTIVITY(send_nmis),	  ACTIVITY(keep_busy),
	ACTIVITY(catch_a_stall),     ACTIVITY(probe_functions),	  ACTIVITY(watch_a_command),
	ACTIVITY(disturb_the_clock),
};

static void run_activity(const struct activity *activity)
{
	long turns = 0;

	seed = 1 + (activity - activities);
	dir = scratch_dir();
	do {
		activity->turn();
		turns++;
	} while (time_is_left());
	printf("%s: %ld turns\n", activity->name, turns);
	exit(0);
}

int main(int argc, char **argv)
{
	int status;
	pid_t pid;

	if (argc != 2 || atol(argv[1]) <= 0 || access("/run/guest", F_OK))
		fail("usage, in a guest: soak SECONDS");
	setlinebuf(stdout);
	deadline = now_ns() + atol(argv[1]) * 1000000000ULL;
	for (size_t i = 0; i < ARRAY_SIZE(activities); i++) {
		activities[i].pid = MUST(fork());
		if (!activities[i].pid)
			run_activity(&activities[i]);
	}

	while ((pid = wait(&status)) > 0)
		for (size_t i = 0; i < ARRAY_SIZE(activities); i++)
			if (status && pid == activities[i].pid)
				fail("%s has failed", activities[i].name);
	CHECK(spoor_users() == 0);
	return 0;
}
