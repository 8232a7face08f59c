// SPDX-License-Identifier: GPL-2.0
/* "spoor record -o -" into "spoor receive", over pipes and sockets that misbehave. */
#include <fcntl.h>

#include "busy.h"
#include "kselftest_harness.h"
#include "ledger.h"

/* The shell can redirect only from a descriptor of one digit. */
#define PASSED 9

static pid_t run_on(int fd, const char *command)
{
	pid_t pid;

	MUST(dup2(fd, PASSED));
	pid = run_background("%s 9>&-", command);
	close(PASSED);
	close(fd);
	return pid;
}

TEST(the_command_cannot_write_into_the_stream)
{
	enter_scratch_dir();
	EXPECT_STREQ("hello\n",
		     run_output(NULL,
				"{ spoor record -q -o - %s -- sh -c '%s' | spoor receive t; } 2>&1",
				NUMBERED, "echo hello; numbered -c 0 1000"));
	EXPECT_EQ(2000, shown_by_babeltrace("t").events);
	EXPECT_STREQ("channel0_0\nchannel0_1\nmetadata\nstate\n", run_output(NULL, "ls -A t"));
}

/* A file opened for appending refuses splice. */
TEST(an_output_that_refuses_splice_is_written)
{
	enter_scratch_dir();
	ASSERT_EQ(0, run("spoor record -q -o - --overwrite %s -- numbered -c 0 20000 >>saved",
			 NUMBERED));
	ASSERT_EQ(0, run("spoor receive t <saved"));
	EXPECT_EQ(20000, ledger_of("t/snapshot-0001").calls);
}

static int unread_bytes(int fd)
{
	int count;

	MUST(ioctl(fd, FIONREAD, &count));
	return count;
}

/* The socket holds the pages of many packets while the ring goes round. */
TEST(a_stalled_socket_delivers_intact_data)
{
	int ends[2], rounds = 0;
	pid_t recorder, receiver;
	struct ledger ledger;
	int before;

	enter_scratch_dir();
	tcp_pair(ends);
	recorder = run_on(ends[0],
			  "spoor record -o - --no-state --subbuf-size 4K --subbufs 4 " NUMBERED
			  " 2>messages >&9");
	wait_for_text("messages", "recording to");
	before = unread_bytes(ends[1]);
	while (rounds < 50 || unread_bytes(ends[1]) - before < 32 << 10) {
		make_calls(0, 200 * rounds++, 200);
		usleep(2000);
	}
	receiver = run_on(ends[1], "spoor receive t <&9");
	EXPECT_EQ(0, recorder_stop(recorder));
	EXPECT_EQ(0, wait_status(receiver));

	ledger = ledger_of("t");
	EXPECT_GT(ledger.calls, 500);
	EXPECT_EQ(2 * 200 * rounds, ledger.records + ledger.dropped);
}

/* Small, non-blocking, read in odd pieces, and with both ends stopped and signalled throughout. */
TEST(a_slow_pipe_and_frequent_signals_lose_no_byte)
{
	pid_t recorder, receiver;
	int in[2], out[2];
	uint64_t seed = 1;
	char piece[4096];
	ssize_t got;

	MUST(pipe2(in, O_CLOEXEC));
	MUST(pipe2(out, O_CLOEXEC));
	MUST(fcntl(in[1], F_SETFL, O_NONBLOCK));
	MUST(fcntl(out[0], F_SETFL, O_NONBLOCK));
	enter_scratch_dir();
	recorder =
		run_on(in[1],
		       "spoor record -q -o - --flush 1ms --subbuf-size 64K --subbufs 256 " NUMBERED
		       " -- numbered -c 0 -p 1000 -b 500 20000 >&9");
	receiver = run_on(out[0], "spoor receive t <&9");

	while ((got = MUST(read(in[0], piece, 1 + random_next(&seed) % sizeof(piece))))) {
		fcntl(in[0], F_SETPIPE_SZ, 4096);
		ASSERT_EQ(got, write(out[1], piece, got));
		kill(recorder, SIGUSR1);
		kill(recorder, SIGSTOP);
		kill(receiver, SIGSTOP);
		kill(recorder, SIGCONT);
		kill(receiver, SIGCONT);
	}
	close(out[1]);
	EXPECT_EQ(0, wait_status(recorder));
	EXPECT_EQ(0, wait_status(receiver));
	EXPECT_EQ(20000, ledger_of("t").calls);
}

TEST(a_cut_connection_leaves_a_readable_trace_and_stops_the_recorder)
{
	struct ledger ledger;
	char *messages;

	enter_scratch_dir();
	ASSERT_EQ(1, run("{ spoor record -o - --subbuf-size 16K %s -- %s; echo $? >status; } %s",
			 NUMBERED, "numbered -c 0 -p 1000 -b 100 100000000",
			 "2>messages | head -c 200001 | spoor receive t 2>>far"));
	EXPECT_STREQ("1\n", read_file("status", NULL));
	messages = read_file("messages", NULL);
	expect_text(messages, "Broken pipe");
	expect_text(read_file("far", NULL), "cut short");

	ledger = ledger_of("t");
	EXPECT_GT(ledger.calls, 1000);
	check_readable("t");
}

/* To spoor this is another machine: its name, its boot id and its clock's zero all differ. */
static void record_as_host(const char *host, int id)
{
	write_file("boot_id", "%08d-1111-4111-8111-111111111111\n", id);
	CHECK(!run(
		"unshare -mu sh -c 'echo %1$s >/proc/sys/kernel/hostname && %2$s && %3$s %1$s' %4$s %1$s",
		host, "mount --bind boot_id /proc/sys/kernel/random/boot_id",
		"spoor record -q -o - --no-state -s chroot -- spoor mark", "| spoor receive"));
}

TEST(hosts_merge_by_wall_clock)
{
	char *text;

	enter_scratch_dir();
	record_as_host("second", 1);
	step_wall_clock(-3600);
	record_as_host("first", 2);
	step_wall_clock(3600);
	record_as_host("third", 3);

	text = run_output(NULL, "babeltrace2 third second first");
	expect_text(next_line(&text), " first mark: ");
	expect_text(next_line(&text), " second mark: ");
	expect_text(next_line(&text), " third mark: ");
}

TEST_HARNESS_MAIN
