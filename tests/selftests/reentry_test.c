// SPDX-License-Identifier: GPL-2.0
/* A probe ends, and records what it was asked to, even when what it calls is traced itself. */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/mman.h>

#include "busy.h"
#include "clocksource.h"
#include "kselftest_harness.h"
#include "recorder.h"
#include "sample.h"
#include "tally.h"

#define CALLS 200
/* So many kprobes at a time leave an emulated CPU time for more than its timer interrupt. */
#define BATCH 12
/*
 * To find the callees, ftrace patches every function. That fires this event for each and never
 * reschedules, so to record it then would keep an emulated CPU for minutes. It is added afterwards.
 */
#define TLB_FLUSH "tlb:tlb_flush"

#define WATCHED_TGID "/sys/module/spoor_callees/parameters/tgid"

FIXTURE(reentry)
{
	int session;
	struct channel *channel;
};

FIXTURE_SETUP(reentry)
{
	self->session = session_create(0);
	self->channel = channel_create(self->session, 0, 1 << 20, 16);
	session_follow(self->session, getpid());
	pin_to_cpu(0);
}

FIXTURE_TEARDOWN(reentry)
{
	channel_close(self->channel);
	close(self->session);
	clocksource_set("");
	module_remove("spoor_callees");
	module_remove("spoor_pmu");
}

static bool insert_pmu(void)
{
	return access("/sys/bus/event_source/devices/cpu", F_OK) &&
	       !access(TRACEFS "/events/msr/rdpmc", F_OK) && !test_module_insert("spoor_pmu", "");
}

/* Every call must be recorded. Returns how many events were missed meanwhile. */
static uint64_t make_calls(FIXTURE_DATA(reentry) * self)
{
	struct stream *stream = channel_stream(self->channel, 0);
	struct spoor_stream_status status;

	channel_add(self->channel, SPOOR_PROBE_SYSCALL, "lseek");
	session_start(self->session);
	for (int i = 0; i < CALLS; i++) {
		numbered_call(0, i);
		MUST(REQUEST(stream->fd, SPOOR_FLUSH, 0));
		stream_drain(stream);
	}
	session_stop(self->session);
	channel_drain(self->channel);

	status = stream_status(stream);
	CHECK(count_records(self->channel, "syscall_entry_lseek") == CALLS);
	CHECK(count_records(self->channel, "syscall_exit_lseek") == CALLS);
	CHECK(status.dropped == status.missed);
	return status.missed;
}

TEST_F(reentry, the_clock)
{
	if (!clocksource_set("hpet"))
		SKIP(return, "this machine has no HPET");
	channel_add(self->channel, SPOOR_PROBE_KPROBE, "read_hpet");
	EXPECT_GE(make_calls(self), 2 * CALLS);
}

TEST_F(reentry, the_clock_of_a_flight_recorder)
{
	const char *dir = scratch_dir();
	char *trace;

	if (!clocksource_set("hpet"))
		SKIP(return, "this machine has no HPET");
	ASSERT_EQ(
		0,
		run("spoor record -a --overwrite -k read_hpet -e 'sched:*' --subbuf-size 64K --subbufs 2 --duration 1s -o %s/t --summary %s/s 2>%s/log",
		    dir, dir, dir));
	trace = run_output(NULL, "babeltrace2 %s/t 2>%s/log", dir, dir);
	EXPECT_LT(0, count_text(trace, " sched_switch:"));
	EXPECT_LT(0, count_text(trace, " kprobe_entry_read_hpet:"));
	EXPECT_LT(0, summary_read(format("%s/s", dir)).missed);
}

TEST_F(reentry, a_counter)
{
	struct cursor cursor = cursor_on_channel(self->channel);
	int64_t count = 0;

	SKIP_WITHOUT(BRIDGE);
	if (!insert_pmu())
		SKIP(return, "the stand-in PMU is for an x86 that has none");
	MUST(channel_try_counter(self->channel, "cycles", PERF_TYPE_HARDWARE,
				 PERF_COUNT_HW_CPU_CYCLES));
	channel_add(self->channel, SPOOR_PROBE_TRACEPOINT, "msr:rdpmc");

	/* Each record reads the PMU once, and that read's own event is missed. */
	EXPECT_EQ(2 * CALLS, make_calls(self));
	while (next_record(&cursor)) {
		EXPECT_TRUE(!count || field_int(&cursor, "cycles") == count + 1);
		count = field_int(&cursor, "cycles");
	}
}

TEST_F(reentry, the_unwinder)
{
	size_t recorded;

	channel_context(self->channel, "stack");
	channel_add(self->channel, SPOOR_PROBE_KPROBE, "stack_trace_save");
	EXPECT_GE(make_calls(self), 2 * CALLS);
	recorded = count_records(self->channel, "kprobe_entry_stack_trace_save");
	/* A debug kernel calls it too, now and then. Spoor calls it for each record. */
	EXPECT_GE(has_lockdep() ? CALLS - 1 : 0, recorded);
}

static void add_everything(struct channel *channel)
{
	char *sources = tracepoints_of(NULL), *source;

	channel_all_contexts(channel);
	MUST(channel_try_counter(channel, "clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK));
	if (insert_pmu())
		MUST(channel_try_counter(channel, "cycles", PERF_TYPE_HARDWARE, 0));
	channel_add(channel, SPOOR_PROBE_MARK, "mark");
	channel_add_syscalls(channel, (struct spoor_add_event){});
	while ((source = next_line(&sources)))
		if (strcmp(source, TLB_FLUSH))
			channel_add(channel, SPOOR_PROBE_TRACEPOINT, source);
}

/*
 * One page fault can make more than a page of records, and then the reading would never end. So
 * it goes into memory that is mapped beforehand, and shared, so that a fork leaves it writable.
 */
#define PACKETS_ROOM (64 << 20)
static char *packets;

/* Returns how many bytes of packets there are then. */
static size_t read_packets(int fd, size_t size)
{
	ssize_t got;

	while ((got = read(fd, packets + size, PACKETS_ROOM - size)) > 0)
		size += got;
	CHECK(got < 0 && errno == EAGAIN);
	return size;
}

/* Returns whether the ring, read to its end and checked, went on to take a mark. */
static bool work(struct channel *channel, const char *dir)
{
	int fd = channel_stream(channel, 0)->fd, marks = 0;
	static struct cursor cursor;
	size_t size;

	busy_round(dir);
	syscall(SYS_openat, AT_FDCWD, 8, 0);
	sample_fire("odd 3 word");
	size = read_packets(fd, 0);
	mark("done");
	MUST(REQUEST(fd, SPOOR_FLUSH, 0));
	size = read_packets(fd, size);

	if (cursor.channel)
		cursor_continue(&cursor, packets, size);
	else
		cursor = cursor_on_data(channel, packets, size);
	while (next_record(&cursor))
		marks += record_is(&cursor, "mark");
	return marks == 1;
}

/* What the module imports, and what those were seen to call, one to a line. */
static char *find_callees(struct channel *channel, const char *dir)
{
	char *range =
		run_output(NULL, "%s | sort | %s",
			   "awk '$2 ~ /[tT]/ && $4 == \"[spoor]\" { print $1 }' /proc/kallsyms",
			   "sed -n '1s/^/first=0x/p; $s/^/last=0x/p' | xargs printf '%s '");

	CHECK(!test_module_insert("spoor_callees", format("%s tgid=-1", range)));
	/* Only now, or the module would unwind the stack at each call that the patching makes. */
	write_file(WATCHED_TGID, "%d", getpid());
	CHECK(work(channel, dir));
	write_file(WATCHED_TGID, "-1");
	run("cat /proc/spoor_callees >%s/../callees", dir);
	CHECK(!module_remove("spoor_callees"));
	return run_output(NULL, "{ cat %s/../callees; nm -u \"$SPOOR_KO\" | awk '%s'; } | %s", dir,
			  "{ print $2 }", "cut -d ' ' -f 1 | sort -u");
}

TEST_F(reentry, everything_that_a_probe_can_reach)
{
	char *callees, *name;
	int probed = 0, refused = 0;
	const char *dir;

	if (!getenv("SPOOR_LONG_TESTS"))
		SKIP(return, "it is long: make test-all sets SPOOR_LONG_TESTS");
	if (run("command -v nm >/dev/null && test -e " TRACEFS "/available_filter_functions"))
		SKIP(return, "this takes nm and the function tracer");
	packets = mmap(NULL, PACKETS_ROOM, PROT_READ | PROT_WRITE,
		       MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	ASSERT_NE(MAP_FAILED, packets);
	dir = busy_mount();
	sample_load();
	clocksource_set("hpet");
	add_everything(self->channel);
	session_start(self->session);
	callees = find_callees(self->channel, dir);
	if (!access(TRACEFS "/events/tlb/tlb_flush", F_OK))
		channel_add(self->channel, SPOOR_PROBE_TRACEPOINT, TLB_FLUSH);

	while (*callees) {
		unsigned int first = self->channel->next_event_id;
		char *batch = "";

		while (self->channel->next_event_id < first + 2 * BATCH &&
		       (name = next_line(&callees))) {
			struct spoor_add_event event = { .probe = SPOOR_PROBE_KPROBE };

			snprintf(event.source, sizeof(event.source), "%s", name);
			if (channel_try_add(self->channel, &event) < 0)
				refused++;
			else
				batch = format("%s %s", batch, name);
		}
		TH_LOG("%s", batch);
		ASSERT_TRUE(work(self->channel, dir));
		for (; first < self->channel->next_event_id; first += 2, probed++)
			channel_enable(self->channel, first, false);
	}
	TH_LOG("%d functions probed; %d symbols are data or allow no probe", probed, refused);
	EXPECT_LT(100, probed);
}

TEST_HARNESS_MAIN
