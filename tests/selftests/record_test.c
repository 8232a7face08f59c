// SPDX-License-Identifier: GPL-2.0
/* "spoor record" as people use it: events, context, channels, the command, and bad input. */
#include <fcntl.h>
#include <pty.h>
#include <regex.h>
#include <sys/prctl.h>

#include "kselftest_harness.h"
#include "ledger.h"
#include "sample.h"

static void expect_match(const char *text, const char *pattern)
{
	regex_t regex;

	CHECK(!regcomp(&regex, pattern, REG_EXTENDED | REG_NEWLINE | REG_NOSUB));
	if (regexec(&regex, text, 0, NULL, 0))
		fail("nothing matches '%s' in: %.1500s", pattern, text);
}

TEST(switches_form_a_chain_and_both_babeltraces_read_them)
{
	long next_pid[RAW_MAX_CPUS], switches = 0;
	struct summary summary;
	char *text;

	enter_scratch_dir();
	ASSERT_EQ(0, run("spoor record -q -a -e 'sched:*,irq:*,block:*' -o t --summary s -- %s",
			 "tar czf /dev/null -C /usr/include scsi net"));
	summary = summary_read("s");
	ASSERT_EQ(0, summary.dropped);
	EXPECT_EQ(summary.recorded, shown_by_babeltrace("t").events);

	text = babeltrace("t");
	EXPECT_EQ(count_text(text, "\n"), count_text(run_output(NULL, "babeltrace t"), "\n"));
	memset(next_pid, -1, sizeof(next_pid));
	for (const char *line; (line = next_line(&text));) {
		long cpu;

		if (!strstr(line, " sched_switch: "))
			continue;
		cpu = number_after(line, "cpu_id");
		if (next_pid[cpu] >= 0)
			ASSERT_EQ(next_pid[cpu], number_after(line, "prev_pid"));
		ASSERT_EQ(number_after(line, "{ tid"), number_after(line, "prev_pid"));
		next_pid[cpu] = number_after(line, "next_pid");
		switches++;
	}
	EXPECT_GT(switches, 10);
}

TEST(the_default_is_useful_and_starts_at_the_exec)
{
	char *text;

	enter_scratch_dir();
	ASSERT_EQ(0, run("spoor record -q -- sh -c 'sleep 0.01; exit 0'"));
	text = run_output(NULL, "babeltrace2 spoor-[0-9]*-[0-9]*");
	expect_text(text, " sched_switch: ");
	expect_text(text, " sched_process_fork: ");
	expect_text(text, " syscall_entry_exit_group: ");
	EXPECT_EQ(2, count_text(text, " sched_process_exec: "));
	EXPECT_EQ(NULL, memmem(text, strstr(text, " sched_process_exec: ") - text, "_read: ", 7));
}

TEST(splice_comes_with_its_whole_context)
{
	int ends[2], zero = MUST(open("/dev/zero", O_RDONLY));
	pid_t recorder;

	enter_scratch_dir();
	recorder = recorder_start(
		"-q -o t -p %d -s splice -x perf:page-faults,perf:context-switches -x '%s'",
		getpid(), "pid, tid, ppid, vpid, vtid, vppid, nice, prio, procname, pid");
	MUST(pipe(ends));
	MUST(prctl(PR_SET_NAME, "splicer"));
	MUST(nice(5));
	pin_to_cpu(1);
	splice(zero, NULL, ends[1], NULL, 123, SPLICE_F_NONBLOCK);
	ASSERT_EQ(0, recorder_stop(recorder));

	expect_match(babeltrace("t"),
		     format("syscall_entry_splice: \\{ cpu_id = 1 \\}, %s, %s, %s, %s%s",
			    "\\{ perf_page_faults = [0-9]+, perf_context_switches = [1-9][0-9]*",
			    format("pid = %1$d, tid = %1$d, ppid = %2$d, vpid = %1$d, vtid = %1$d",
				   getpid(), getppid()),
			    format("vppid = %d, nice = 5, prio = 125, procname = \"splicer\" \\}",
				   getppid()),
			    format("\\{ fd_in = %d, off_in = 0x0, fd_out = %d, ", zero, ends[1]),
			    "off_out = 0x0, len = 123, flags = (0x)?2 \\}"));
}

TEST(a_stack_comes_with_the_symbols_to_read_it)
{
	struct cursor cursor;
	bool found = false;
	uint64_t start;
	char *symbols, *line;

	enter_scratch_dir();
	ASSERT_EQ(0, run("spoor record -q -o t -e sched_process_exit -x stack -- true"));
	check_readable("t");
	symbols = read_file("t/.symbols", NULL);
	line = strstr(symbols, " do_exit\n");
	ASSERT_NE(NULL, line);
	start = strtoull((char *)memrchr(symbols, '\n', line - symbols) + 1, NULL, 16);

	cursor = cursor_on_channel(trace_open("t", "channel0", "stack"));
	ASSERT_TRUE(next_record(&cursor));
	for (size_t size, i = 0; field_bytes(&cursor, "stack", &size) && i < size / 8; i++)
		found |= field_element(&cursor, "stack", i) - start < 8192;
	EXPECT_TRUE(found);
}

TEST(a_flood_in_one_channel_spares_another)
{
	pid_t recorder;
	char *text;

	enter_scratch_dir();
	recorder = recorder_start("-o t --summary s 2>messages %s --subbuf-size 4K --subbufs 2 %s",
				  NUMBERED, "--channel rare -s getppid -x procname");
	wait_for_size("t/state", 0);
	recorder_pause(recorder);
	for (int i = 0; i < 10; i++) {
		make_calls(0, i * 2000, 2000);
		syscall(SYS_getppid);
	}
	MUST(kill(recorder, SIGCONT));
	ASSERT_EQ(0, recorder_stop(recorder));

	text = run_output(NULL, "babeltrace2 t 2>/dev/null");
	EXPECT_EQ(2 * 10,
		  count_text(text, "getppid: { cpu_id = 0 }, { procname = \"record_test\" }"));
	EXPECT_STREQ("true\n",
		     run_output(NULL, "jq '%s' s",
				"[.streams[] | select(.dropped > 0) | .name] == [\"channel0_0\"]"));
}

/* The recorder is stopped through a burst; its advice must be enough for the same again. */
TEST(drops_are_exact_and_the_advice_would_have_helped)
{
	char *geometry = "--subbuf-size 4K --subbufs 4";

	enter_scratch_dir();
	for (int round = 0; round < 2; round++) {
		pid_t recorder = recorder_start("-o t%d --summary s %s %s 2>messages", round,
						NUMBERED, geometry);
		struct summary summary;
		struct ledger ledger;

		recorder_pause(recorder);
		make_calls(0, 0, 50000);
		MUST(kill(recorder, SIGCONT));
		ASSERT_EQ(0, recorder_stop(recorder));

		summary = summary_read("s");
		ledger = ledger_of(format("t%d", round));
		EXPECT_EQ(100000, summary.recorded + summary.dropped);
		EXPECT_EQ(summary.recorded, ledger.records);
		EXPECT_EQ(summary.dropped, ledger.dropped);
		EXPECT_EQ(round == 0, summary.dropped > 0);
		if (round)
			break;
		EXPECT_EQ(summary.dropped, shown_by_babeltrace("t0").dropped);
		geometry = strstr(read_file("messages", NULL), "--subbuf-size");
		ASSERT_NE(NULL, geometry);
		*strstr(geometry, " would") = '\0';
	}
}

TEST(a_consumer_that_falls_behind_gets_help)
{
	pid_t recorder;
	char *status;

	enter_scratch_dir();
	recorder = recorder_start("-q -o t --subbuf-size 4K --subbufs 64 %s", NUMBERED);
	status = format("/proc/%d/status", recorder);
	wait_for_size("t/state", 0);
	/* They are the main thread, the watchdog and one consumer. */
	EXPECT_EQ(3, number_after(read_file(status, NULL), "Threads"));

	recorder_pause(recorder);
	make_calls(0, 0, FOR_PAGES(3000));
	make_calls(1, 0, FOR_PAGES(3000));
	MUST(kill(recorder, SIGCONT));
	wait_for_text(status, "Threads:\t4");
	ASSERT_EQ(0, recorder_stop(recorder));
	EXPECT_EQ(FOR_PAGES(6000), ledger_of("t").calls);
}

TEST(splice_and_write_give_the_same_trace)
{
	enter_scratch_dir();
	for (int copies = 0; copies < 2; copies++) {
		char *calls;

		ASSERT_EQ(
			0,
			run("spoor record -q -o outer%d -s splice -- spoor record -q -o t%d %s %s %s",
			    copies, copies, copies ? "--no-splice" : "", NUMBERED,
			    "-- numbered -c 0 20000"));
		EXPECT_EQ(20000, ledger_of(format("t%d", copies)).calls);
		calls = babeltrace(format("outer%d", copies));
		EXPECT_EQ(!copies, strstr(calls, "syscall_entry_splice") != NULL);
	}
}

TEST(its_own_calls_are_left_out_unless_asked_for)
{
	enter_scratch_dir();
	for (int own = 0; own < 2; own++) {
		pid_t recorder = run_background(
			"spoor record -q -o t%d -s '*' -x pid --flush 10ms --duration 100ms --no-state %s",
			own, own ? "--own-calls" : "");
		struct cursor cursor;
		int calls = 0;

		ASSERT_EQ(0, wait_status(recorder));
		cursor = cursor_on_channel(trace_open(format("t%d", own), "channel0", "pid"));
		while (next_record(&cursor))
			calls += field_int(&cursor, "pid") == recorder;
		EXPECT_EQ(own, calls > 0);
	}
}

TEST(marks_and_kprobes_are_recorded)
{
	char *text;

	enter_scratch_dir();
	ASSERT_EQ(0, run("spoor record -q -o t -k do_sys_openat2 -- spoor mark 'a \"note\"'"));
	text = babeltrace("t");
	EXPECT_EQ(1, count_text(text, "text = \"a \\\"note\\\"\""));
	expect_text(text, " kprobe_entry_do_sys_openat2: ");
	EXPECT_EQ(count_text(text, " kprobe_entry_"), count_text(text, " kprobe_return_"));
}

TEST(a_new_module_is_picked_up_before_its_first_event)
{
	pid_t recorder;
	char *text;

	SKIP_WITHOUT(BRIDGE);
	enter_scratch_dir();
	module_remove("spoor_sample");
	recorder = recorder_start("-q -o t -e '*:sample_*' 2>messages");
	ASSERT_EQ(0, sample_insert(77));
	sample_fire("count 5");
	EXPECT_EQ(0, recorder_stop(recorder));
	EXPECT_EQ(0, module_remove("spoor_sample"));

	text = babeltrace("t");
	expect_match(text, " sample_init: .* = 77 \\}");
	EXPECT_EQ(5, count_text(text, " sample_count: "));
}

TEST(the_state_names_threads_files_devices_and_interrupts)
{
	char *text, *cwd;
	int fd;

	enter_scratch_dir();
	cwd = getcwd(NULL, 0);
	ASSERT_EQ(0, run("modprobe loop"));
	MUST(prctl(PR_SET_NAME, "a) R 1 \"(b"));
	fd = MUST(open("odd \"name\"", O_CREAT | O_WRONLY | O_CLOEXEC, 0600));
	ASSERT_EQ(0, run("spoor record -q -o t -a -e sched_process_exec -- true"));

	text = babeltrace("t");
	expect_text(text, format("{ tid = %1$d, pid = %1$d, ppid = %2$d, ", getpid(), getppid()));
	expect_text(text, "name = \"a) R 1 \\\"(b\", state = \"S\" }");
	expect_match(text, format("state_file: .*pid = %d, fd = %d, .*path = \"%s/odd \\\\\"name",
				  getpid(), fd, cwd));
	expect_match(text, "state_block_device: .*(minor = 1, major = 7|7, minor = 1).*\"loop1\"");
	expect_match(text, "state_irq: .*irq = [0-9]+, .*name = \"[^\"]");
}

TEST(the_command_is_run_as_if_alone)
{
	const char *probe =
		"sh -c 'ulimit -n; ls /proc/$$/fd; grep ^Sig[BI] /proc/self/status; cat'";
	const char *setting = "ulimit -Sn 300; echo input |";

	enter_scratch_dir();
	EXPECT_STREQ(run_output(NULL, "%s %s", setting, probe),
		     run_output(NULL, "%s spoor record -q -o t %s -- %s", setting, NUMBERED,
				probe));
	EXPECT_EQ(42, run("spoor record -q -o u %s sh -c 'exit 42'", NUMBERED));
	EXPECT_EQ(128 + SIGKILL, run("spoor record -q -o v %s sh -c 'kill -9 $$'", NUMBERED));
}

TEST(a_duration_ends_the_command_too)
{
	char *pid;

	enter_scratch_dir();
	pid = run_output(NULL, "spoor record -q -o t --duration 1.5s --summary s %s -- %s",
			 NUMBERED, "sh -c 'echo $$; exec sleep 1000'");
	EXPECT_GE(number_after(read_file("s", NULL), "\"duration_ns\""), 1500000000);
	if (*pid)
		EXPECT_EQ(ESRCH, ERRNO(kill(atoi(pid), 0)));
}

TEST(a_terminal_gets_progress_and_ctrl_c_stops_cleanly)
{
	char screen[1 << 16] = "";
	size_t used = 0;
	ssize_t got;
	int terminal;
	pid_t recorder;

	enter_scratch_dir();
	setenv("TERM", "xterm", 1);
	recorder = MUST(forkpty(&terminal, NULL, NULL, NULL));
	if (!recorder) {
		signal(SIGINT, SIG_DFL);
		execl("/bin/sh", "sh", "-c",
		      "exec spoor record -o t " NUMBERED " -- sh -c 'numbered 21; exec sleep 1000'",
		      NULL);
		_exit(1);
	}
	while (!strstr(screen, "42 events, 0 dropped]")) {
		used += MUST(read(terminal, screen + used, sizeof(screen) - 1 - used));
		ASSERT_LT(used, sizeof(screen) / 2);
	}
	MUST(write(terminal, "\003", 1));
	while ((got = read(terminal, screen + used, sizeof(screen) - 1 - used)) > 0)
		used += got;
	EXPECT_EQ(128 + SIGINT, wait_status(recorder));
	expect_text(screen, "42 events recorded, 0 dropped");
	EXPECT_EQ(42, shown_by_babeltrace("t").events);
}

TEST(bad_input_is_refused_and_changes_nothing)
{
	static const struct {
		int status;
		const char *options, *message;
	} cases[] = {
		{ 1, "-e sched_swich", "sched_switch" },
		{ 1, "-s opnat", "openat" },
		{ 1, "-k no_such_function", "no such function" },
		{ 1, "-s lseek -f 'fdd == 1'", "whence" },
		{ 1, "-s lseek -x procnam", "did you mean procname" },
		{ 1, "-s lseek -x perf:page-fault", "did you mean perf:page-faults" },
		{ 1, "-s lseek -x perf:node-prefetch-misses",
		  "no counter perf:node-prefetch-misses" },
		{ 1, "-s lseek --subbuf-size 5000", "multiple of the page size" },
		{ 1, "-s lseek --subbuf-size 1T", "out of range" },
		{ 1, "-s lseek --subbufs 1", "out of range" },
		{ 1, "-s lseek --subbuf-size 16M --subbufs 1000", "not enough memory" },
		{ 1, "-s lseek -C 5000", "no CPU 5000" },
		{ 1, "-s lseek -p 4000000", "no process 4000000" },
		{ 1, "-s lseek --cgroup /no/such", "no cgroup /no/such" },
		{ 1, "-s lseek --overwrite --snapshot-on sched_swich", "sched_switch" },
		{ 1, "-s lseek --summary no/such", "cannot write no/such" },
		{ 1, "-s lseek --summary t/s.json", "part of the trace" },
		{ 1, "-s lseek -o full", "full is not empty" },
		{ 1, "-s lseek -o full/file", "Not a directory" },
		{ 127, "no-such-command", "cannot run no-such-command" },
		{ 126, "full/file", "Permission denied" },
	};

	enter_scratch_dir();
	ASSERT_EQ(0, run("mkdir full && echo precious >full/file"));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		expect_refusal(cases[i].status,
			       format("spoor record -o t %s -- touch ran", cases[i].options),
			       cases[i].message);
		ASSERT_EQ(-1, file_size("t"));
		ASSERT_EQ(-1, file_size("ran"));
	}
	EXPECT_STREQ("file\nprecious\n", run_output(NULL, "ls -A full; cat full/file"));
}

TEST_HARNESS_MAIN
