// SPDX-License-Identifier: GPL-2.0
/* The bridge borrows perf's buffers. It must show none of their users' bytes, and harm nobody. */
#include <linux/bpf.h>
#include <linux/perf_event.h>
#include <sys/stat.h>

#include "kselftest_harness.h"
#include "recorder.h"
#include "sample.h"
#include "tally.h"

#define CGROUP "/sys/fs/cgroup/spoor-bridge"
#define ROUNDS 50

/* Returns a perf event that counts this tracepoint in this thread. */
static int count_with_perf(const char *event)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_TRACEPOINT,
		.size = sizeof(attr),
		.config = atoi(read_file(format(TRACEFS "/events/%s/id", event), NULL)),
	};

	return MUST(syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0));
}

/* A BPF program that returns 0 keeps the event from perf, and 1 lets it through. */
static int attach_program(int perf, int verdict)
{
	struct bpf_insn program[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_0, .imm = verdict },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	union bpf_attr attr = {
		.prog_type = BPF_PROG_TYPE_TRACEPOINT,
		.insn_cnt = ARRAY_SIZE(program),
		.insns = (uintptr_t)program,
		.license = (uintptr_t) "GPL",
	};

	MUST(ioctl(perf, PERF_EVENT_IOC_SET_BPF,
		   MUST(syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof(attr)))));
	return perf;
}

static uint64_t perf_count(int perf)
{
	uint64_t count;

	MUST(read(perf, &count, sizeof(count)));
	return count;
}

FIXTURE(bridge)
{
	struct sample_trace trace;
};

FIXTURE_SETUP(bridge)
{
	SKIP_WITHOUT(BRIDGE);
	sample_trace_start(&self->trace);
}

FIXTURE_TEARDOWN(bridge)
{
	write_file(TRACEFS "/events/spoor_sample/enable", "0");
	write_file(TRACEFS "/tracing_on", "1");
	module_remove("spoor_twin");
	rmdir(CGROUP);
}

static size_t count_nonzero(const char *from, const char *end)
{
	size_t count = 0;

	while (from != end)
		count += !!*from++;
	return count;
}

static void fire_careless_events(void)
{
	sample_fire("careless 0");
	sample_fire("forgetful 0");
}

TEST_F(bridge, unwritten_bytes_are_zero_whoever_used_the_buffer_last)
{
	struct sample_trace filler;
	struct cursor *cursor;

	/* A buffer that has never been filled is zero anyway. */
	sample_trace_start(&filler);
	sample_add(filler.channel, "sample_count");
	sample_fire("count 100000");

	sample_add(self->trace.channel, "sample_careless");
	sample_add(self->trace.channel, "sample_forgetful");
	sample_add(self->trace.channel, "sample_twelve");
	count_with_perf("spoor_sample/sample_large");
	attach_program(count_with_perf("spoor_sample/sample_odd"), 0);
	attach_program(count_with_perf("syscalls/sys_enter_tee"), 0);
	for (int i = 0; i < ROUNDS; i++) {
		sample_fire("twelve %llu", ~0ULL);
		fire_careless_events();
		sample_fire("large 4000 x");
		fire_careless_events();
		sample_fire("odd %llu xxxxxxxxxxxxxxxxxxxxxxxx", ~0ULL);
		fire_careless_events();
		syscall(SYS_tee, -1L, -1L, -1L, -1L);
		fire_careless_events();
	}

	/* "ok" twice, a 1 and two counts; or one byte. */
	for (cursor = sample_trace_stop(&self->trace); next_record(cursor);)
		if (!record_is(cursor, "sample_twelve"))
			ASSERT_EQ(record_is(cursor, "sample_careless") ? 7 : 1,
				  count_nonzero(cursor->fields, cursor->end));
	EXPECT_EQ(9 * ROUNDS, cursor->records);
}

TEST_F(bridge, ftrace_perf_and_bpf_get_the_same_event_undisturbed)
{
	int perf = attach_program(count_with_perf("spoor_sample/sample_odd"), 1);
	struct cursor *cursor;
	char *ftrace;

	sample_add(self->trace.channel, "sample_odd");
	write_file(TRACEFS "/trace", "\n");
	write_file(TRACEFS "/events/spoor_sample/sample_odd/enable", "1");
	for (int i = 0; i < ROUNDS; i++)
		sample_fire("odd %d word%d", 1000 + i, i);
	ftrace = read_file(TRACEFS "/trace", NULL);

	for (cursor = sample_trace_stop(&self->trace); next_record(cursor);) {
		long seed = field_int(cursor, "seed");

		ftrace = strstr(ftrace, "sample_odd: seed=");
		ASSERT_NE(NULL, ftrace);
		ftrace = strchr(ftrace, '=') + 1;
		EXPECT_EQ(atol(ftrace), seed);
		EXPECT_STREQ(format("word%ld", seed - 1000), field_text(cursor, "word"));
	}
	EXPECT_EQ(ROUNDS, cursor->records);
	EXPECT_EQ(ROUNDS, perf_count(perf));
}

TEST_F(bridge, needs_nothing_of_ftrace)
{
	write_file(TRACEFS "/tracing_on", "0");
	sample_add(self->trace.channel, "sample_count");
	sample_fire("count 5000");
	sample_trace_stop(&self->trace);
	EXPECT_EQ(5000, count_records(self->trace.channel, "sample_count"));
	EXPECT_STREQ("", run_output(NULL, "ls " TRACEFS "/instances"));
}

TEST_F(bridge, gets_nobody_killed_in_a_cgroup_that_is_nearly_full)
{
	int ready[2];
	pid_t tenant;

	write_file("/sys/fs/cgroup/cgroup.subtree_control", "+memory");
	MUST(mkdir(CGROUP, 0755));
	write_file(CGROUP "/memory.max", "64M");
	MUST(pipe(ready));
	tenant = MUST(fork());
	if (!tenant) {
		write_file(CGROUP "/cgroup.procs", "0");
		memset(zalloc(57 * MIB), 1, 57 * MIB);
		MUST(write(ready[1], "", 1));
		pause();
	}
	MUST(read(ready[0], &(char){ 0 }, 1));

	EXPECT_EQ(0,
		  run("sh -c 'echo 0 >%s && exec spoor record -q -o %s/t -e sample_count %s'",
		      CGROUP "/cgroup.procs", scratch_dir(), "--subbuf-size 16K --subbufs 2 true"));
	EXPECT_EQ(0, number_after(read_file(CGROUP "/memory.events", NULL), "oom_kill"));
	kill(tenant, SIGTERM);
	EXPECT_EQ(128 + SIGTERM, wait_status(tenant));
}

TEST_F(bridge, serves_the_newer_of_two_namesakes_once_and_outlives_the_older)
{
	const char *dir = scratch_dir();
	pid_t recorder;

	expect_warning("Could not create .*sample_count");
	ASSERT_EQ(0, test_module_insert("spoor_twin", ""));
	recorder = recorder_start("-o %s/t -e 'sample_c*ount' 2>%s/log", dir, dir);
	ASSERT_EQ(0, module_remove("spoor_sample"));
	ASSERT_EQ(0, module_remove("spoor_twin"));
	ASSERT_EQ(0, recorder_stop(recorder));
	EXPECT_EQ(1, count_text(babeltrace(format("%s/t", dir)), "{ twin = 2 }"));
	sample_load();
}

TEST_HARNESS_MAIN
