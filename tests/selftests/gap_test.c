// SPDX-License-Identifier: GPL-2.0
/* A recording that cannot see says so, and fails if it saw nothing. Where it can, it goes on seeing. */
#include <fcntl.h>
#include <sys/stat.h>

#include "kselftest_harness.h"
#include "ledger.h"
#include "sample.h"

#define FTRACE_ENABLED	"/proc/sys/kernel/ftrace_enabled"
#define SCHEDSTATS	"/proc/sys/kernel/sched_schedstats"
#define KPROBES		"/sys/kernel/debug/kprobes"
#define KPROBES_ENABLED KPROBES "/enabled"
#define CGROUP		"/sys/fs/cgroup/spoor-gap-test"

#define RECORD "spoor record -o t --no-state "

static pid_t start(const char *options)
{
	return recorder_start("-o t --no-state --summary s %s 2>messages", options);
}

static char *messages(void)
{
	return read_file("messages", NULL);
}

static void expect_no_gap(long long recorded)
{
	CHECK(summary_read("s").recorded == recorded);
	expect_text(read_file("s", NULL), "\"gaps\": []");
	/* The test module has no types, which is told but is no gap. */
	CHECK(count_text(messages(), "\n") - count_text(messages(), " no BTF") == 2);
}

static void call_target(void)
{
	write_file("/sys/module/spoor_target/parameters/call", "1");
}

static int try_kprobe(void)
{
	struct spoor_add_event event = { .probe = SPOOR_PROBE_KPROBE, .source = "target_sum" };

	return ERRNO(channel_try_add(channel_create(session_create(0), 0, 4096, 2), &event));
}

FIXTURE(kprobes)
{
	bool unused;
};

FIXTURE_SETUP(kprobes)
{
	SKIP_WITHOUT(KPROBES);
	enter_scratch_dir();
	module_remove("spoor_target");
	ASSERT_EQ(0, test_module_insert("spoor_target", ""));
}

FIXTURE_TEARDOWN(kprobes)
{
	run("grep -qs 0 " FTRACE_ENABLED " && echo 1 >" FTRACE_ENABLED);
	run("echo 1 >" KPROBES_ENABLED);
	module_remove("spoor_target");
	module_remove("spoor_notrace");
}

/* Some architectures have kprobes without ftrace, and the newest kernels have retired its switch. */
static bool ftrace_can_mute_kprobes(void)
{
	pid_t recorder = recorder_start("-q -o asking --no-state -k target_sum");
	bool uses = strstr(read_file(KPROBES "/list", NULL), "[FTRACE]");

	CHECK(!recorder_stop(recorder));
	expect_warning("ftrace_enabled file is deprecated");
	return uses && !run("exec 2>/dev/null; echo 0 >%1$s && echo 1 >%1$s", FTRACE_ENABLED);
}

TEST_F(kprobes, are_refused_while_ftrace_is_off)
{
	if (!ftrace_can_mute_kprobes())
		SKIP(return, "kernel.ftrace_enabled cannot mute this kernel's kprobes");
	write_file(FTRACE_ENABLED, "0");
	expect_refusal(1, RECORD "-k target_sum -- true", "sysctl kernel.ftrace_enabled=1");
	EXPECT_EQ(ENODEV, try_kprobe());
	EXPECT_EQ(NULL, strstr(read_file(KPROBES "/list", NULL), "target_"));
	EXPECT_EQ(0, run(RECORD "-q -e sched_switch -- true"));
}

/* Ftrace checks its records when its last user goes, and shuts down if it finds a stale one. */
TEST_F(kprobes, asked_for_while_ftrace_is_off_do_it_no_harm)
{
	if (!ftrace_can_mute_kprobes())
		SKIP(return, "kernel.ftrace_enabled cannot mute this kernel's kprobes");
	write_file(FTRACE_ENABLED, "0");
	run("spoor record -o off --no-state -k ksys_lseek -- true 2>/dev/null");
	write_file(FTRACE_ENABLED, "1");
	EXPECT_EQ(0, run(RECORD "-q -k vfs_read -- true"));
	EXPECT_STREQ("1\n", read_file(FTRACE_ENABLED, NULL));
	EXPECT_EQ(NULL, strstr(read_file(KPROBES "/list", NULL), "target_"));
}

TEST_F(kprobes, keep_ftrace_on_until_the_last_has_gone)
{
	pid_t first, last;

	if (!ftrace_can_mute_kprobes())
		SKIP(return, "kernel.ftrace_enabled cannot mute this kernel's kprobes");
	first = recorder_start("-q -o first --no-state -k target_outer");
	last = start("-k target_sum");
	ASSERT_EQ(0, recorder_stop(first));
	EXPECT_NE(0, run("echo 0 2>/dev/null >" FTRACE_ENABLED));
	call_target();
	ASSERT_EQ(0, recorder_stop(last));
	expect_no_gap(2);
	EXPECT_EQ(NULL, strstr(read_file(KPROBES "/list", NULL), "target_"));
	EXPECT_EQ(0, run("echo 0 >" FTRACE_ENABLED));
}

TEST_F(kprobes, are_refused_while_all_are_disarmed)
{
	write_file(KPROBES_ENABLED, "0");
	expect_refusal(1, RECORD "-k target_sum -- true", "echo 1 >" KPROBES_ENABLED);
	EXPECT_EQ(ENODEV, try_kprobe());
	EXPECT_EQ(NULL, strstr(read_file(KPROBES "/list", NULL), "target_"));
}

TEST_F(kprobes, disarmed_for_a_while_leave_a_gap)
{
	pid_t recorder = start("-k target_sum");

	write_file(KPROBES_ENABLED, "0");
	wait_for_text("messages", "channel0 has a gap: kprobes are muted");
	call_target();
	write_file(KPROBES_ENABLED, "1");
	wait_for_text("messages", "is 1 again");
	call_target();
	EXPECT_EQ(0, recorder_stop(recorder));
	EXPECT_EQ(2, summary_read("s").recorded);
	expect_text(read_file("s", NULL), "\"gaps\": [\"kprobes are muted");
}

TEST_F(kprobes, disarmed_behind_the_recorders_back_are_told_of)
{
	pid_t recorder = start("-k target_sum");

	recorder_pause(recorder);
	write_file(KPROBES_ENABLED, "0");
	write_file(KPROBES_ENABLED, "1");
	MUST(kill(recorder, SIGCONT));
	EXPECT_EQ(0, recorder_stop(recorder));
	expect_text(messages(), "if it was 0 for a moment");
}

TEST_F(kprobes, disarmed_throughout_fail_the_recording)
{
	pid_t recorder = start("-s lseek --channel probed -k target_sum");

	write_file(KPROBES_ENABLED, "0");
	numbered_call(0, 0);
	call_target();
	EXPECT_EQ(1, recorder_stop(recorder));
	expect_text(messages(), "probed recorded nothing, and had a gap");
	EXPECT_EQ(NULL, strstr(messages(), "channel0"));
}

TEST_F(kprobes, that_are_never_hit_succeed)
{
	EXPECT_EQ(0, recorder_stop(start("-k target_sum")));
	expect_no_gap(0);
}

TEST_F(kprobes, come_back_with_their_module)
{
	pid_t recorder = start("-k target_sum -k spoor_target:path_openat");

	for (int round = 0; round < 3; round++) {
		ASSERT_EQ(0, module_remove("spoor_target"));
		ASSERT_EQ(0, test_module_insert("spoor_target", "call=1"));
		call_target();
	}
	ASSERT_EQ(0, recorder_stop(recorder));
	expect_no_gap(3 * 2 * 4);
	EXPECT_EQ(6, count_text(babeltrace("t"), "kprobe_entry_spoor_target:path_openat"));
	EXPECT_EQ(6, count_text(run_output(NULL, "spoor print t"), "entry_spoor_target:path"));
}

TEST_F(kprobes, that_cannot_come_back_fail_the_recording)
{
	pid_t recorder;

	if (access(TRACEFS "/available_filter_functions", F_OK))
		SKIP(return, "without the function tracer, no function is notrace");
	recorder = start("-k target_sum");
	ASSERT_EQ(0, module_remove("spoor_target"));
	ASSERT_EQ(0, test_module_insert("spoor_notrace", ""));
	EXPECT_EQ(1, recorder_stop(recorder));
	expect_text(messages(), "target_sum was not probed again when its module came back");
}

TEST_F(kprobes, are_not_for_libraries)
{
	expect_refusal(1, RECORD "-k libc:malloc -- true", "no kernel module called libc");
	expect_refusal(1, RECORD "-k /lib/libc.so.6:malloc -- true", "a program or a library");
	expect_refusal(1, RECORD "-k spoor_target:malloc -- true",
		       "the module spoor_target has no such function");
}

FIXTURE(gap)
{
	bool unused;
};

FIXTURE_SETUP(gap)
{
	enter_scratch_dir();
}

FIXTURE_TEARDOWN(gap)
{
	run("exec 2>/dev/null; : >" TRACEFS "/dynamic_events; echo 0 >" SCHEDSTATS
	    "; echo 1 >" CPU1_ONLINE "; find " CGROUP " -depth -type d -delete");
}

TEST_F(gap, scheduler_statistics_that_are_off)
{
	if (access(SCHEDSTATS, F_OK))
		SKIP(return, "this kernel has no scheduler statistics");
	write_file(SCHEDSTATS, "0");
	expect_refusal(1, RECORD "-e sched_stat_sleep -- sleep 0.01", "kernel.sched_schedstats=1");
	write_file(SCHEDSTATS, "1");
	EXPECT_EQ(0, run("spoor record -o on --summary s -e sched_stat_sleep -- sleep 0.01"));
	EXPECT_LT(0, summary_read("s").recorded);
}

TEST_F(gap, cpus_that_are_offline)
{
	pid_t recorder;

	if (access(CPU1_ONLINE, W_OK))
		SKIP(return, "this machine cannot take a CPU offline");
	write_file(CPU1_ONLINE, "0");
	expect_refusal(1, "spoor record -o none -a -C 1 -e sched_switch -- true", "were offline");

	recorder = start("-C 1 " NUMBERED);
	expect_text(messages(), "1 of those CPUs is offline");
	write_file(CPU1_ONLINE, "1");
	make_calls(1, 0, 1);
	pin_to_cpu(0);
	write_file(CPU1_ONLINE, "0");
	EXPECT_EQ(0, recorder_stop(recorder));
}

TEST_F(gap, a_module_that_could_not_wait)
{
	pid_t recorder;

	SKIP_WITHOUT(BRIDGE);
	module_remove("spoor_sample");
	recorder = start("-e 'spoor_sample:*'");
	recorder_pause(recorder);
	sample_load();
	MUST(kill(recorder, SIGCONT));
	EXPECT_EQ(1, recorder_stop(recorder));
	expect_text(messages(), "a new module ran before its events were added");
}

TEST_F(gap, a_module_whose_events_all_lack_the_filters_field)
{
	pid_t recorder;

	module_remove("spoor_sample");
	recorder = start("-e 'spoor_sample:*' -f 'nothing == 1'");
	sample_load();
	EXPECT_EQ(1, recorder_stop(recorder));
	expect_text(messages(), "never left it an event");
}

TEST_F(gap, patterns_that_cancel_out)
{
	expect_refusal(1, RECORD "-s 'read,!read' -- true", "leave no event");
	expect_refusal(1, RECORD "-e 'sched:*,!sched_*' -e '!sched' -- true", "leave no event");
}

TEST_F(gap, events_made_through_tracefs)
{
	static const char *const samples[][3] = {
		{ "p:mine/made vfs_read+0", "mine", "with -k vfs_read\n" },
		{ "r:mine/made vfs_read", "mine", "with -k vfs_read\n" },
		{ "p:mine/made /bin/true:0", "mine", "is a uprobe" },
		{ "e:mine/made sched.sched_switch", "mine", "with -e sched_switch\n" },
		{ "s:made u64 delay", "synthetic", "is a synthetic event" },
		{ "u:made u32 count", "user_events", "is a user event" },
	};
	int tried = 0;

	for (size_t i = 0; i < ARRAY_SIZE(samples); i++) {
		const char *system = samples[i][1], *advice = samples[i][2];

		if (run("echo '%s' 2>/dev/null >" TRACEFS "/dynamic_events", samples[i][0])) {
			TH_LOG("this kernel cannot make %s", samples[i][0]);
			continue;
		}
		tried++;
		expect_refusal(1, format(RECORD "-e %s:made -- true", system), advice);
		expect_refusal(1, format(RECORD "-e '%s:*' -- true", system), advice);
	}
	if (!tried)
		SKIP(return, "this kernel cannot make events through tracefs");
}

TEST_F(gap, an_event_made_through_tracefs_beside_others)
{
	if (run("echo 'p:mine/made vfs_read' 2>/dev/null >" TRACEFS "/dynamic_events"))
		SKIP(return, "this kernel cannot make such an event");
	expect_refusal(1, RECORD "--overwrite -s read --snapshot-on mine:made -- true",
		       "with -k vfs_read");
	expect_refusal(0, RECORD "-e 'mine:*,sched_switch' -- true",
		       "'mine:*' matches no tracepoint");
}

static void call_in_cgroup(const char *cgroup, int writer, long first)
{
	pid_t child = MUST(fork());

	if (!child) {
		write_file(format("%s/cgroup.procs", cgroup), "0");
		make_calls(writer, first, 100);
		_exit(0);
	}
	CHECK(!wait_status(child));
}

/* More rounds than a scope has room for cgroups, and the recorder takes no part in them. */
TEST_F(gap, a_cgroup_that_is_made_again_loses_nothing)
{
	enum {
		ROUNDS = 40
	};
	pid_t recorder;

	ASSERT_EQ(0, run("mkdir -p " CGROUP "/service"));
	recorder = start("--cgroup " CGROUP "/service " NUMBERED);
	recorder_pause(recorder);
	for (int round = 0; round < ROUNDS; round++) {
		MUST(rmdir(CGROUP "/service"));
		MUST(rmdir(CGROUP));
		MUST(mkdir(CGROUP, 0755));
		MUST(mkdir(CGROUP "/service", 0755));
		MUST(mkdir(CGROUP "/service/below", 0755));
		MUST(mkdir(CGROUP "/service2", 0755));
		call_in_cgroup(round % 2 ? CGROUP "/service" : CGROUP "/service/below", 0,
			       100L * round);
		call_in_cgroup(CGROUP "/service2", 1, 100L * round);
		MUST(rmdir(CGROUP "/service/below"));
		MUST(rmdir(CGROUP "/service2"));
	}
	MUST(kill(recorder, SIGCONT));
	ASSERT_EQ(0, recorder_stop(recorder));
	EXPECT_EQ(100 * ROUNDS, ledger_of("t").calls);
	EXPECT_EQ(0, ledger_of("t").next[1]);
	expect_no_gap(2LL * 100 * ROUNDS);
}

TEST_F(gap, a_cgroup_whose_path_is_too_long_to_follow)
{
	char *path = format(CGROUP "/%1$0250d/%1$0250d/%1$0250d/%1$0250d/%1$0250d", 0);

	ASSERT_EQ(0, run("mkdir -p %s", path));
	expect_refusal(0, format(RECORD "--cgroup %s -s read -- true", path),
		       "will not be followed if it is removed");
}

TEST_F(gap, filters_that_cannot_match)
{
	static const char *const samples[][2] = {
		{ "-s read -f 'procname == systemd-journald'", "write \"systemd-journal\"" },
		{ "-e 'sched:*' -f 'comm ~ \"systemd-journald*\"'", "write \"systemd-journal\"" },
		{ "-e sched_switch -f 'next_comm == systemd-journald'", "15 bytes of 'next_comm'" },
		{ "-e sched_process_fork -f 'child_comm == systemd-journald'", "15 bytes" },
		{ "-e block_rq_issue -f 'rwbs == 0123456789abcdef'", "bytes of 'rwbs'" },
		{ "-s read -f 'fd < 0'", "unsigned" },
		{ "-s read -f 'cpu == 60000'", "'cpu' is always from 0 to" },
		{ "-s read -f 'pid == 1' -f 'pid == 2'", "no value of 'pid'" },
		{ "-s read --overwrite --snapshot-on mark -f 'comm == systemd-journald'", "never" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(samples); i++)
		expect_refusal(1, format(RECORD "%s -- true", samples[i][0]), samples[i][1]);
}

TEST_F(gap, a_name_that_is_too_long_to_exclude_is_told_of_once)
{
	ASSERT_EQ(0, run(RECORD "-s 'open*' -f 'comm != systemd-journald' -- true 2>messages"));
	EXPECT_EQ(1, count_text(messages(), "write \"systemd-journal\""));
}

TEST_F(gap, the_advised_name_matches)
{
	ASSERT_EQ(0, run("ln -s $(command -v numbered) systemd-journald"));
	ASSERT_EQ(0, run(RECORD "-q %s -f 'procname == \"systemd-journal\"' -- %s", NUMBERED,
			 "./systemd-journald 10"));
	EXPECT_EQ(10, ledger_of("t").calls);
}

static char *any_of(int count)
{
	char *text = format("fd == 0");

	while (--count)
		text = format("%s || fd == %d", text, count);
	return text;
}

static char *joined(const char *call, const char *filter, const char *trigger)
{
	return format(RECORD "--overwrite -s %1$s -f '%2$s' --snapshot-on %1$s -f '%3$s' -- true",
		      call, filter, trigger);
}

TEST_F(gap, joined_filters_beyond_the_limits)
{
	char *name = format("filename == x%02999d", 0);

	expect_refusal(1, joined("lseek", any_of(200), any_of(57)),
		       "has 257 comparisons, and may have 256");
	expect_refusal(1, joined("openat", name, name), "has 6002 bytes of strings");
	EXPECT_EQ(0, run("%s 2>messages", joined("lseek", any_of(200), any_of(56))));
}

TEST_HARNESS_MAIN
