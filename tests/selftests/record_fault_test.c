// SPDX-License-Identifier: GPL-2.0
/* "spoor record" when it is killed, or when disks, descriptors and CPUs give out. */
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "kselftest_harness.h"
#include "ledger.h"

#define ENDLESS "numbered -c 0 -p 1000 -b 200 100000000"

static void mount_small_disk(const char *size)
{
	MUST(unshare(CLONE_NEWNS));
	MUST(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	MUST(mkdir("disk", 0700));
	MUST(mount("small", "disk", "tmpfs", 0, format("size=%s", size)));
}

TEST(a_killed_recorder_stops_tracing_and_its_trace_is_repaired)
{
	pid_t recorder, command;
	struct ledger ledger;

	enter_scratch_dir();
	pin_to_cpu(0);
	recorder = recorder_start(
		"-q -o t --flush 50ms %s -- sh -c '%s'", NUMBERED,
		"echo $$ >pid; numbered -c 0 1000; spoor mark flushed; exec sleep 1000");
	wait_for_text("pid", "\n");
	command = atoi(read_file("pid", NULL));
	wait_for_text(format("/proc/%d/comm", command), "sleep");
	wait_for_text("t/channel0_0", "flushed");
	expect_refusal(1, "spoor repair t", "still writing");
	MUST(kill(recorder, SIGKILL));
	ASSERT_EQ(128 + SIGKILL, wait_status(recorder));

	/* The command lives on, and holds nothing of the session. */
	EXPECT_STREQ("0\n", read_file("/sys/module/spoor/refcnt", NULL));
	MUST(kill(command, SIGKILL));

	/* As if it had died in the middle of a packet. */
	ASSERT_EQ(0, run("head -c 100 t/channel0_0 >torn && cat torn >>t/channel0_0"));
	EXPECT_NE(0, run("babeltrace2 t >/dev/null 2>&1"));
	expect_refusal(0, "spoor repair t", "cut 100 bytes");
	EXPECT_EQ(2001, shown_by_babeltrace("t").events);

	ASSERT_EQ(0, run("spoor record -q -o next %s -- numbered -c 0 10", NUMBERED));
	ledger = ledger_of("next");
	EXPECT_EQ(10, ledger.calls);
}

TEST(a_recorder_killed_at_any_moment_leaves_chunks_that_repair_can_mend)
{
	uint64_t seed = 1;
	pid_t flood;

	enter_scratch_dir();
	flood = run_background("numbered -c 1 -p 1000 -b 200 100000000");
	for (int round = 0; round < 4; round++) {
		pid_t recorder = run_background("spoor record -q -o t%d --no-state %s %s", round,
						"--rotate-size 16K --subbuf-size 8K", NUMBERED);
		struct ledger ledger = {};

		wait_for_size(format("t%d/chunk-0002", round), 0);
		usleep(random_next(&seed) % 20000);
		MUST(kill(recorder, SIGKILL));
		wait_status(recorder);
		ASSERT_EQ(0, run("spoor repair t%d 2>/dev/null", round));
		check_readable(format("t%d", round));
		/* The kill can come before the last chunk has its first file, the metadata. */
		run("set -- t%d/chunk-*; shift $(($# - 1)); ls $1 | grep -q . || rm -r $1", round);
		ledger_add_series(&ledger, format("t%d", round), "chunk");
		EXPECT_GT(ledger.calls, 0);
	}
	MUST(kill(flood, SIGKILL));
	check_readable("t0 t1 t2 t3");
}

static void expect_failure_with_trace(const char *command, const char *dir, const char *cause)
{
	struct ledger ledger = {};

	expect_refusal(1, command, cause);
	expect_text(read_file("s", NULL), cause);
	if (!ledger_add_series(&ledger, dir, "*"))
		ledger_add(&ledger, dir);
	CHECK(ledger.calls > 0);
	CHECK(ledger.records == summary_read("s").recorded);
	CHECK(number_after(read_file("s", NULL), "\"unwritten\"") > 0);
	check_readable(dir);
}

TEST(a_full_disk_is_named_and_leaves_a_readable_trace)
{
	static const char *const modes[] = {
		"-- " ENDLESS,
		"--no-splice -- " ENDLESS,
		"--rotate-size 40K -- " ENDLESS,
		"--overwrite -- numbered -c 0 10000",
	};

	enter_scratch_dir();
	mount_small_disk("200K");
	for (size_t i = 0; i < ARRAY_SIZE(modes); i++) {
		expect_failure_with_trace(
			format("spoor record -o disk/t --summary s --subbuf-size 32K %s %s",
			       NUMBERED, modes[i]),
			"disk/t", "No space left on device");
		ASSERT_EQ(0, run("rm -r disk/t"));
	}
}

TEST(a_disk_that_is_full_already_does_not_run_the_command)
{
	enter_scratch_dir();
	mount_small_disk("4K");
	write_file("disk/filler", "x");
	expect_refusal(1, "spoor record -o disk/t " NUMBERED " -- touch ran", "No space left");
	EXPECT_EQ(-1, file_size("ran"));
	EXPECT_EQ(-1, file_size("disk/t"));
}

TEST(a_limit_on_file_size_is_a_write_error_like_any_other)
{
	enter_scratch_dir();
	expect_failure_with_trace(
		"ulimit -f 201; spoor record -o t --summary s --subbuf-size 32K " NUMBERED
		" -- " ENDLESS,
		"t", "File too large");
}

TEST(too_few_descriptors_are_refused_before_anything_is_written)
{
	int status = 1;

	enter_scratch_dir();
	for (int limit = 5; status; limit += 2) {
		char *text = run_output(&status,
					"exec 2>&1; ulimit -n %d; spoor record -o t %s -- %s",
					limit, NUMBERED, "numbered -c 0 20000");

		ASSERT_LT(limit, 40);
		if (!status)
			break;
		expect_text(text, "Too many open files");
		ASSERT_EQ(-1, file_size("t"));
	}
	EXPECT_EQ(20000, ledger_of("t").calls);
	EXPECT_GT(file_size("t/state"), 200);
}

TEST(traces_are_private_and_belong_to_who_called_sudo)
{
	enter_scratch_dir();
	umask(0);
	ASSERT_EQ(0,
		  run("SUDO_UID=1234 SUDO_GID=567 spoor record -q -o out/t --summary out/s %s %s",
		      "--rotate-size 1M -s lseek", "--channel ring --overwrite -s lseek -- true"));
	EXPECT_STREQ("d 700 1234 567\nf 600 1234 567\n",
		     run_output(NULL, "find out/* -printf '%%y %%m %%U %%G\\n' | sort -u"));
	EXPECT_STREQ("1234\n", run_output(NULL, "stat -c %%u out"));
}

TEST(a_cpu_may_come_and_go)
{
	const int cycles = getenv("SPOOR_LONG_TESTS") ? 100 : 5;
	struct ledger ledger;
	pid_t recorder;

	if (access(CPU1_ONLINE, W_OK))
		SKIP(return, "this machine cannot take a CPU offline");
	enter_scratch_dir();
	write_file(CPU1_ONLINE, "0");
	recorder = recorder_start("-q -o t --flush 20ms %s", NUMBERED);
	wait_for_size("t/state", 0);
	EXPECT_EQ(-1, file_size("t/channel0_1"));
	for (int cycle = 0; cycle < cycles; cycle++) {
		write_file(CPU1_ONLINE, "1");
		make_calls(1, cycle * 100, 100);
		pin_to_cpu(0);
		write_file(CPU1_ONLINE, "0");
	}
	EXPECT_EQ(0, recorder_stop(recorder));
	write_file(CPU1_ONLINE, "1");

	ledger = ledger_of("t");
	EXPECT_EQ(cycles * 100, ledger.calls);
	check_readable("t");
}

TEST(everything_on_an_idle_machine_does_not_feed_on_the_recorder)
{
	struct cursor cursor;
	pid_t recorder;
	int calls = 0;

	enter_scratch_dir();
	recorder = run_background("spoor record -q -o t -e '*' -s '*' -x pid --duration 1s %s",
				  "--flush 100ms --no-state --subbufs 64 --summary s 2>messages");
	ASSERT_EQ(0, wait_status(recorder));
	cursor = cursor_on_channel(trace_open("t", "channel0", "pid"));
	while (next_record(&cursor))
		calls += (!strncmp(cursor.event->name, "syscall_", 8) ||
			  !strncmp(cursor.event->name, "sys_e", 5)) &&
			 field_int(&cursor, "pid") == recorder;
	EXPECT_EQ(0, calls);
	EXPECT_GT(cursor.records, 0);
	/* Feeding on itself, it would fill whole sub-buffers without end. */
	EXPECT_EQ(summary_read("s").missed, cursor.dropped);
}

/* Checks the whole packets from *@offset on, and gives their memory back. */
static void consume_file(int fd, off_t *offset, struct cursor *cursor)
{
	static char data[1 << 20];
	struct spoor_packet *packet = (struct spoor_packet *)data;
	ssize_t got;

	while ((got = MUST(pread(fd, data, sizeof(data), *offset))) >= (ssize_t)sizeof(*packet) &&
	       packet->packet_size / 8 <= (size_t)got) {
		cursor_continue(cursor, data, packet->packet_size / 8);
		while (next_record(cursor))
			;
		*offset += packet->packet_size / 8;
		MUST(fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, *offset));
	}
}

TEST(a_file_grows_past_4_gib)
{
	char *text = memset(zalloc(SPOOR_MARK_MAX + 1), 'x', SPOOR_MARK_MAX);
	int marks = MUST(open(SPOOR_DEVICE, O_WRONLY | O_CLOEXEC)), fd;
	struct cursor cursor;
	long long made = 0;
	off_t offset = 0;
	pid_t recorder;

	if (!getenv("SPOOR_LONG_TESTS"))
		SKIP(return, "it is long: make test-all sets SPOOR_LONG_TESTS");
	if (has_lockdep())
		SKIP(return, "it tests the recorder, and is too slow on a debug kernel");
	enter_scratch_dir();
	recorder = recorder_start("-o t --summary s --subbuf-size 1M --subbufs 16 %s 2>messages",
				  NUMBERED);
	wait_for_size("t/state", 0);
	cursor = cursor_on_data(trace_open("t", "channel0", "tid"), NULL, 0);
	fd = MUST(open("t/channel0_0", O_RDWR));
	pin_to_cpu(0);
	while (offset < (4LL << 30) + (16 << 20)) {
		for (int i = 0; i < 4000; i++, made++)
			MUST(write(marks, text, SPOOR_MARK_MAX));
		consume_file(fd, &offset, &cursor);
	}
	ASSERT_EQ(0, recorder_stop(recorder));
	consume_file(fd, &offset, &cursor);

	EXPECT_EQ(file_size("t/channel0_0"), offset);
	EXPECT_EQ(made, cursor.records + cursor.dropped);
	EXPECT_EQ(offset, number_after(read_file("s", NULL), "\"bytes\""));
}

TEST_HARNESS_MAIN
