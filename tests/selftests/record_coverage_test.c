// SPDX-License-Identifier: GPL-2.0
/* What a trace says of itself: its windows, streams, scope and filters, and its fields' roles. */
#include <sys/stat.h>

#include "kselftest_harness.h"
#include "ledger.h"

#define CGROUP	    "/sys/fs/cgroup/spoor-coverage-test"
#define SMALL_RINGS "--subbuf-size 4K --subbufs 4"

struct window {
	long long begin, end;
};

/* Return: the value of a key in the environment, without its quotes, or NULL. */
static char *env(const char *dir, const char *key)
{
	char *text = read_file(format("%s/metadata", dir), NULL);
	char *label = format("\n\t%s = ", key), *value = strstr(text, label);

	if (!value)
		return NULL;
	CHECK(count_text(text, label) == 1);
	value += strlen(label);
	value[strcspn(value, "\n") - 1] = '\0';
	return *value == '"' ? strndup(value + 1, strlen(value) - 2) : value;
}

static long long number(const char *dir, const char *key)
{
	return atoll(env(dir, key) ?: (fail("%s lacks %s", dir, key), ""));
}

/* The words of an event of the first channel, each between spaces. */
static char *words(const char *dir, const char *event)
{
	char *text = read_file(format("%s/metadata", dir), NULL);
	long long id = number_after(text, format("name = \"%s\";\n\tid = ", event));

	return format(" %s ", env(dir, format("event_0_%lld", id)) ?: "");
}

static char *filter_of(const char *dir, const char *event)
{
	char *word = strstr(words(dir, event), " filter=");

	return word ? env(dir, format("filter_%d", atoi(word + strlen(" filter=")))) : "none";
}

static struct window window_of(const char *dir, int cpu)
{
	return (struct window){
		atoll(env(dir, format("begin_0_%d", cpu)) ?: env(dir, "trace_begin")),
		atoll(env(dir, format("end_0_%d", cpu)) ?: env(dir, "trace_end")),
	};
}

/* Return: the times of a CPU's first and last numbered call, or zeros. */
static struct window calls_on(const char *dir, int cpu)
{
	char *text = babeltrace(dir), *line, *mark = format("_lseek: { cpu_id = %d }", cpu);
	struct window calls = {};

	while ((line = next_line(&text))) {
		if (!strstr(line, mark))
			continue;
		calls.end = atoll(line + 1);
		calls.begin = calls.begin ?: calls.end;
	}
	return calls;
}

static char *cpu_list(const char *which)
{
	return strtok(read_file(format("/sys/devices/system/cpu/%s", which), NULL), "\n");
}

/* Each stream's windows follow each other without a gap, and hold its events. Return: how many. */
static int check_chunks(const char *top)
{
	long long begin = number(format("%s/chunk-0001", top), "recording_begin");
	long long reached[2] = { begin, begin }, cut = begin;
	char *dir, *last = NULL;
	int count;

	for (count = 0; !access(dir = format("%s/chunk-%04d", top, count + 1), F_OK); count++) {
		CHECK(number(dir, "recording_begin") == begin);
		CHECK(number(dir, "trace_begin") == cut);
		cut = number(dir, "trace_end");
		for (int cpu = 0; cpu < 2; cpu++) {
			struct window window = window_of(dir, cpu), calls = calls_on(dir, cpu);

			CHECK(window.begin == reached[cpu] && window.end >= window.begin);
			CHECK(!calls.end ||
			      (calls.begin >= window.begin && calls.end <= window.end));
			reached[cpu] = window.end;
		}
		last = dir;
	}
	CHECK(cut == number(last, "recording_end") && reached[0] == cut && reached[1] == cut);
	return count;
}

TEST(a_recording_in_one_piece)
{
	long long before = now_ns(), running, stopping;
	struct stat namespace;
	pid_t recorder;

	enter_scratch_dir();
	recorder = recorder_start("-q -o t -C 1 -p %d,1 " NUMBERED, getpid());
	wait_for_size("t/state", 1);
	running = now_ns();
	EXPECT_EQ(NULL, env("t", "trace_end"));
	EXPECT_EQ(0, run("cp t/metadata early"));
	stopping = now_ns();
	ASSERT_EQ(0, recorder_stop(recorder));

	EXPECT_EQ(0, run("cmp -n %lld early t/metadata", file_size("early")));
	EXPECT_LT(before, number("t", "recording_begin"));
	EXPECT_GT(running, number("t", "recording_begin"));
	EXPECT_LT(stopping, number("t", "recording_end"));
	EXPECT_GT(now_ns(), number("t", "recording_end"));
	EXPECT_EQ(number("t", "recording_begin"), window_of("t", 1).begin);
	EXPECT_EQ(number("t", "recording_end"), window_of("t", 1).end);
	EXPECT_STREQ("1", env("t", "cpus"));
	EXPECT_STREQ("1", env("t", "streams_0"));
	EXPECT_STREQ(cpu_list("online"), env("t", "cpus_online"));
	EXPECT_STREQ(format("1 %d", getpid()), env("t", "scope_pids"));
	EXPECT_EQ(recorder, number("t", "ignored_pid"));
	MUST(stat("/proc/self/ns/pid", &namespace));
	EXPECT_EQ(namespace.st_ino, number("t", "pid_namespace"));
	EXPECT_EQ(1, number("t", "pid_namespace_initial"));
	EXPECT_EQ(NULL, env("t", "scope_command"));
	EXPECT_EQ(NULL, env("t", "late_streams_0"));
	check_readable("t");
}

TEST(a_command_and_a_cgroup)
{
	enter_scratch_dir();
	ASSERT_EQ(0, run("spoor record -q -o t --own-calls -s close -- sh -c 'echo $$ >pid'"));
	EXPECT_EQ(atoll(read_file("pid", NULL)), number("t", "scope_command"));
	EXPECT_STREQ(cpu_list("possible"), env("t", "cpus"));
	EXPECT_EQ(NULL, env("t", "ignored_pid"));

	MUST(mkdir(CGROUP, 0755));
	EXPECT_EQ(0, run("spoor record -q -o c --cgroup " CGROUP " -s close -- true"));
	MUST(rmdir(CGROUP));
	EXPECT_STREQ(CGROUP, env("c", "scope_cgroup_0"));
	EXPECT_EQ(NULL, env("c", "scope_command"));
}

TEST(filters_are_stated_for_the_events_that_they_thin_out)
{
	const char *dir = "t/snapshot-0001";

	enter_scratch_dir();
	ASSERT_EQ(
		0,
		run("spoor record -q -o t --overwrite -s lseek -f 'fd == 77' -s close -f 'ret < 0' -s dup -s chdir -f 'filename == \"a\"' -s fsync -f 'fd == 1' --snapshot-on lseek -f 'fd == 78' --snapshot-on fsync -- true"));
	EXPECT_STREQ("(fd == 77) || (fd == 78)", filter_of(dir, "syscall_entry_lseek"));
	EXPECT_STREQ("(fd == 77) || (fd == 78)", filter_of(dir, "syscall_exit_lseek"));
	EXPECT_STREQ("none", filter_of(dir, "syscall_entry_close"));
	EXPECT_STREQ("ret < 0", filter_of(dir, "syscall_exit_close"));
	EXPECT_STREQ("filename == \\\"a\\\"", filter_of(dir, "syscall_exit_chdir"));
	EXPECT_STREQ("none", filter_of(dir, "syscall_exit_dup"));
	EXPECT_STREQ("none", filter_of(dir, "syscall_entry_fsync"));
	check_readable(dir);
}

TEST(chunks_that_are_received_join_without_a_gap)
{
	enter_scratch_dir();
	ASSERT_EQ(
		0,
		run("spoor record -q -o - --no-state --rotate-time 200ms " NUMBERED
		    " -- sh -c 'until [ -d t/chunk-0004 ]; do numbered -c 0 200; done' | spoor receive t"));
	EXPECT_LE(4, check_chunks("t"));
}

/* The recorder is stopped meanwhile, so the rings hold more than a chunk takes. */
TEST(a_stream_that_lags_behind_the_chunks_has_its_own_windows)
{
	enter_scratch_dir();
	ASSERT_EQ(0,
		  run("spoor record -q -o t --no-state --rotate-size %dK --subbuf-size 4K " NUMBERED
		      " -- sh -c 'kill -STOP $PPID; numbered -c 0 %d; numbered -c 1 -w 1 %d; "
		      "kill -CONT $PPID'",
		      FOR_PAGES(8), FOR_PAGES(400), FOR_PAGES(400)));
	EXPECT_LE(3, check_chunks("t"));
	EXPECT_LT(window_of("t/chunk-0001", 1).end, number("t/chunk-0001", "trace_end"));
}

TEST(a_snapshot_begins_with_what_was_not_overwritten)
{
	const char *first = "t/snapshot-0001", *second = "t/snapshot-0002";
	const char *third = "t/snapshot-0003";
	long many = FOR_PAGES(5000);
	pid_t recorder;

	enter_scratch_dir();
	recorder = recorder_start("-q -o t -C 0-1 --overwrite " SMALL_RINGS " " NUMBERED
				  " --channel plain -s sync");
	make_calls(0, 0, many);
	run_output(NULL, "spoor snapshot %d", recorder);
	make_calls(0, many, 10);
	run_output(NULL, "spoor snapshot %d", recorder);
	make_calls(0, many + 10, many);
	make_calls(1, 0, many);
	ASSERT_EQ(0, recorder_stop(recorder));

	EXPECT_EQ(number(first, "recording_begin"), number(first, "trace_begin"));
	EXPECT_EQ(number(first, "trace_begin"), window_of(first, 1).begin);
	EXPECT_EQ(calls_on(first, 0).begin, window_of(first, 0).begin);
	EXPECT_EQ(NULL, env(first, "recording_end"));
	EXPECT_EQ(number(first, "trace_end"), number(second, "trace_begin"));
	EXPECT_EQ(window_of(first, 0).end, window_of(second, 0).begin);
	EXPECT_EQ(calls_on(third, 0).begin, number(third, "trace_begin"));
	EXPECT_EQ(calls_on(third, 1).begin, window_of(third, 1).begin);
	EXPECT_EQ(number(third, "recording_end"), number(third, "trace_end"));

	EXPECT_STREQ("0-1", env(first, "streams_0"));
	EXPECT_EQ(NULL, env(first, "streams_1"));
	EXPECT_STREQ("0-1", env("t", "streams_1"));
	EXPECT_EQ(NULL, env("t", "streams_0"));
}

TEST(a_cpu_that_comes_late)
{
	pid_t recorder;

	if (access(CPU1_ONLINE, W_OK))
		SKIP(return, "CPU 1 cannot go offline");
	enter_scratch_dir();
	write_file(CPU1_ONLINE, "0");
	recorder = recorder_start("-q -o t -C 0-1 " NUMBERED " 2>messages");
	wait_for_size("t/state", 1);
	EXPECT_STREQ(cpu_list("online"), env("t", "cpus_online"));
	write_file(CPU1_ONLINE, "1");
	make_calls(1, 0, 10);
	ASSERT_EQ(0, recorder_stop(recorder));
	EXPECT_STREQ("0-1", env("t", "cpus"));
	EXPECT_STREQ("0", env("t", "streams_0"));
	EXPECT_STREQ("1", env("t", "late_streams_0"));
}

TEST(a_gap_is_stated_as_soon_as_it_is_known)
{
	const char *knob = "/proc/sys/kernel/sched_schedstats";
	pid_t recorder;
	char *was;

	if (access(knob, W_OK))
		SKIP(return, "this kernel has no scheduler statistics");
	enter_scratch_dir();
	was = read_file(knob, NULL);
	write_file(knob, "1");
	recorder = recorder_start("-q -o t -e sched_stat_wait,sched_switch 2>messages");
	wait_for_size("t/state", 1);
	EXPECT_EQ(NULL, env("t", "gap_0_0"));
	write_file(knob, "0");
	wait_for_text("t/metadata", "gap_0_0");
	EXPECT_EQ(0, recorder_stop(recorder));
	write_file(knob, "%s", was);
	expect_text(env("t", "gap_0_0"), "while kernel.sched_schedstats is 0");
	EXPECT_EQ(NULL, env("t", "gap_0_1"));
}

TEST(the_state_has_the_kernels_ids_in_a_pid_namespace)
{
	long long command, recorder;
	char *text;

	enter_scratch_dir();
	ASSERT_EQ(0, run("unshare -pf --mount-proc spoor record -q -o t -s exit_group -- true"));
	command = number("t", "scope_command");
	recorder = number("t", "ignored_pid");
	text = babeltrace("t");
	EXPECT_LT(getpid(), recorder);
	expect_text(text, format("{ tid = %lld }, { error_code = 0 }", command));
	expect_text(text,
		    format("{ tid = %lld, pid = %lld, ppid = %lld,", command, command, recorder));
	expect_text(text, format("{ pid = %lld, fd = 1,", command));
	EXPECT_EQ(0, number("t", "pid_namespace_initial"));

	/* Here the numbers in /proc are not those that the recorder could ask about. */
	ASSERT_EQ(0, run("unshare -pf spoor record -q -o outer -a -s exit_group -- true"));
	EXPECT_EQ(0, count_text(babeltrace("outer"), "state_thread"));
}

TEST(the_default_events_follow_a_requeued_request)
{
	enter_scratch_dir();
	ASSERT_EQ(0, run("spoor record -q -o t -- true"));
	expect_text(words("t", "block_rq_requeue"), " system=block ");
}

TEST(fields_have_their_roles)
{
	enter_scratch_dir();
	ASSERT_EQ(
		0,
		run("spoor record -q -o t -e sched_switch -s openat,umount2,acct,fsopen,kill,connect,nanosleep,clone3 -- true"));
	EXPECT_EQ(1, number("t", "field_roles"));
	expect_text(words("t", "syscall_entry_openat"),
		    " fd:dfd path:filename status:filename=filename_status ");
	expect_text(words("t", "syscall_exit_openat"), " fd:ret errno:ret ");
	expect_text(words("t", "syscall_exit_openat"),
		    " read_status:filename_status path:filename status:filename=filename_status ");
	expect_text(words("t", "syscall_entry_umount2"), " path:name ");
	expect_text(words("t", "syscall_entry_acct"), " path:name ");
	EXPECT_EQ(0, count_text(words("t", "syscall_entry_fsopen"), " path:"));
	expect_text(words("t", "syscall_entry_fsopen"), " status:_fs_name=_fs_name_status ");
	expect_text(words("t", "syscall_entry_kill"), " vpid:pid ");
	expect_text(words("t", "syscall_entry_connect"), " address:uservaddr_addr ");
	expect_text(words("t", "syscall_entry_nanosleep"), " seconds:rqtp_sec ");
	expect_text(words("t", "syscall_entry_clone3"), " status:flags=uargs_status ");
	expect_text(words("t", "sched_switch"), " pid:next_pid ");
}

TEST_HARNESS_MAIN
