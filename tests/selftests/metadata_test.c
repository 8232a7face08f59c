// SPDX-License-Identifier: GPL-2.0
/* Real traces, as the two Babeltraces decode them from the metadata alone. */
#include <endian.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/un.h>
#include <unistd.h>

#include "kselftest_harness.h"

#include "recorder.h"

static const char *const readers[] = { "babeltrace2", "babeltrace" };

/* The whole text, which must come without a warning, unless that tells of expected losses. */
static char *read_trace(const char *reader, const char *trace, bool lossy)
{
	int status;
	char *text = run_output(&status, "%s %s 2>%s.errors", reader, trace, trace);
	char *errors = run_output(NULL, "sed '%s' %s.errors", lossy ? "/Tracer discarded/d" : "",
				  trace);

	if (status || *errors)
		fail("%s gave status %d: %.2000s", reader, status, errors);
	return text;
}

static char *read_with(const char *reader, const char *trace)
{
	return read_trace(reader, trace, false);
}

static void expect_line(const char *text, const char *event, const char *part)
{
	const char *last = "there is none";

	for (const char *at = text; (at = strstr(at, format(" %s: ", event))); at++) {
		last = format("%.*s", (int)strcspn(at, "\n"), at);
		if (strstr(last, part))
			return;
	}
	fail("no %s has '%s'; the last: %s", event, part, last);
}

/* The table that the environment gives for a field of the trace's first event with that word. */
static char *table_of(const char *metadata, const char *word)
{
	const char *table = strstr(metadata, format("table_%lld = ", number_after(metadata, word)));

	CHECK(table);
	return format("%.*s", (int)strcspn(table, "\n"), table);
}

static void make_events(void)
{
	struct sockaddr_un local = { AF_UNIX, "/no/such/socket" };
	struct sockaddr odd = { 12345 };

	CHECK(syscall(SYS_openat, AT_FDCWD, format("/no/such/file"), O_WRONLY | O_CREAT, 0640) < 0);
	CHECK(syscall(SYS_kill, getpid(), SIGURG) == 0);
	CHECK(syscall(SYS_connect, -1, &local, sizeof(local)) < 0);
	CHECK(syscall(SYS_connect, -1, &odd, sizeof(odd)) < 0);
	usleep(50000);
}

TEST(numbers_and_names)
{
	const char *trace = format("%s/t", scratch_dir());
	pid_t recorder = recorder_start(
		"-q --no-state -o %s -s openat,kill,connect -f 'pid != 0 && ctx.pid == %d' -e sched_switch,softirq_entry,hrtimer_start",
		trace, getpid());
	char *metadata;

	make_events();
	ASSERT_EQ(0, recorder_stop(recorder));
	for (size_t i = 0; i < ARRAY_SIZE(readers); i++) {
		char *text = read_with(readers[i], trace);

		expect_line(text, "syscall_entry_openat", "dfd = -100, ");
		expect_line(text, "syscall_entry_openat", "flags = 0x41, mode = 0640, ");
		expect_line(text, "syscall_entry_kill", "sig = ( \"SIGURG\" : container = 23 )");
		expect_line(text, "syscall_entry_connect", "uservaddr = 0x");
		expect_line(text, "syscall_entry_connect", "\"/no/such/socket\"");
		expect_line(text, "syscall_entry_connect", "( \"unnamed\" : container = 12345 )");
		EXPECT_EQ(1, count_text(text, "/no/such/socket"));
		expect_line(text, "softirq_entry", "\" : container = ");
		expect_line(text, "hrtimer_start", "function = 0x");
		expect_line(text, "sched_switch", "prev_state = 0x1, ");
	}

	metadata = read_file(format("%s/metadata", trace), NULL);
	EXPECT_TRUE(strstr(metadata, "\"TIMER\" = 1,"));
	EXPECT_TRUE(strstr(metadata, " symbol:function"));
	EXPECT_TRUE(strstr(metadata, format("\"nr=%d values:dfd=", SYS_openat)));
	EXPECT_TRUE(strstr(table_of(metadata, "flags:prev_state"), "0x1=S 0x2=D "));
	EXPECT_TRUE(strstr(table_of(metadata, "flags:flags"),
			   format(" %#x=O_DIRECTORY ", O_DIRECTORY)));
}

TEST(devices_have_a_major_and_a_minor)
{
	const char *dir = scratch_dir(), *trace = format("%s/t", dir);
	char *disk =
		run_output(NULL,
			   "modprobe loop && truncate -s 1M %s/disk && losetup -f --show %s/disk",
			   dir, dir);
	struct stat device;

	disk = next_line(&disk);
	MUST(stat(disk, &device));
	EXPECT_EQ(
		0,
		run("spoor record -q --no-state -a -o %s -e block_rq_issue -f 'dev == %u,%u' -- dd if=%s of=/dev/null count=1 iflag=direct status=none",
		    trace, major(device.st_rdev), minor(device.st_rdev), disk));
	run("losetup -d %s", disk);
	for (size_t i = 0; i < ARRAY_SIZE(readers); i++) {
		char *text = read_with(readers[i], trace);

		expect_line(text, "block_rq_issue", "{ dev = { m");
		EXPECT_EQ(major(device.st_rdev), number_after(text, "major"));
		EXPECT_EQ(minor(device.st_rdev), number_after(text, "minor"));
	}
}

TEST(a_trace_of_everything)
{
	/* With lockdep, these fire in the kernel's own probes of bridged events. */
	const char *unnested = "*,!lock_acquire,!lock_release,!irq_disable,!irq_enable";
	const char *events = has_lockdep() ? unnested : "*";
	const char *trace = format("%s/t", scratch_dir());
	size_t lines[ARRAY_SIZE(readers)];
	struct summary summary;

	ASSERT_EQ(0,
		  run("spoor record -q --no-state -o %s --summary %s.json -e '%s' -s '*' -- true",
		      trace, trace, events));
	/* The bridge misses an event that fires inside another. */
	summary = summary_read(format("%s.json", trace));
	EXPECT_EQ(summary.missed, summary.dropped);
	EXPECT_LT(summary.missed, summary.recorded / 100);
	for (size_t i = 0; i < ARRAY_SIZE(readers); i++) {
		char *text = read_trace(readers[i], trace, summary.missed);

		expect_line(text, "syscall_entry_exit_group", "error_code = 0");
		expect_line(text, "sched_process_exit", "comm = \"true\"");
		lines[i] = count_text(text, "\n");
	}
	EXPECT_EQ(lines[0], lines[1]);
}

static char *block_of(const char *page, const char *kind)
{
	const char *start = strstr(page, format("```%s\n", kind));

	CHECK(start);
	start = strchr(start, '\n') + 1;
	return format("%.*s", (int)(strstr(start, "```") - start), start);
}

/* Each row of the page's table is "| OFFSET | BYTES | VALUE |", and together they are the packet. */
static void check_rows(const char *page, const uint8_t *packet, size_t size)
{
	size_t next = 0;

	for (const char *row = page; (row = strstr(row, "\n| 0x")); row++) {
		long long value, found = 0;
		size_t offset, bytes;

		CHECK(sscanf(row, " | %zx | %zu | %lli", &offset, &bytes, &value) == 3);
		CHECK(offset == next && bytes <= sizeof(found) && offset + bytes <= size);
		memcpy(&found, packet + offset, bytes);
		CHECK(found == value);
		next += bytes;
	}
	CHECK(next == size);
}

/* The dump in the documentation, decoded by the metadata that the recorder writes today. */
TEST(the_documented_packet)
{
	const char *source = getenv("SPOOR_SRC"), *trace = format("%s/t", scratch_dir());
	char *page, *dump, *line;
	uint8_t packet[256];
	size_t size = 0;
	int fd, used;

	if (!source || BYTE_ORDER != LITTLE_ENDIAN)
		SKIP(return, "this needs the source, and a little-endian machine");
	page = read_file(format("%s/docs/format.md", source), NULL);
	for (dump = block_of(page, "hexdump"); (line = next_line(&dump));) {
		ASSERT_EQ(size, strtoul(line, &line, 16));
		for (; size < sizeof(packet) && sscanf(line, "%hhx%n", &packet[size], &used) == 1;
		     size++)
			line += used;
	}
	check_rows(page, packet, size);

	ASSERT_EQ(
		0,
		run("unshare -u sh -c 'echo guest >/proc/sys/kernel/hostname && spoor record -q --no-state -C 0 -o %s -s close -- true'",
		    trace));
	fd = MUST(creat(format("%s/channel0_0", trace), 0600));
	ASSERT_EQ(size, write(fd, packet, size));
	EXPECT_STREQ(block_of(page, "events"),
		     read_with("babeltrace2 --clock-cycles --no-delta", trace));
}

/* The build puts the program among the workloads. */
TEST(the_example_of_raw_ioctls)
{
	int status;
	char *text = run_output(&status, "progs/example_record"), *line;
	long long last = 0, cpu = -1;

	ASSERT_EQ(0, status);
	EXPECT_TRUE(strstr(text, " prev_comm=example_record prev_pid="));
	while ((line = next_line(&text))) {
		long long time = strtoll(line, NULL, 10);

		EXPECT_TRUE(time >= last || number_after(line, "cpu") != cpu);
		EXPECT_LT(now_ns() - time, 120 * 1000000000ULL);
		cpu = number_after(line, "cpu");
		last = time;
	}
}

TEST_HARNESS_MAIN
