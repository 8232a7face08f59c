// SPDX-License-Identifier: GPL-2.0
/* A small machine that is asked for too much: a refusal, nobody killed, and nothing kept. */
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "kselftest_harness.h"
#include "tally.h"
#include "sample.h"

#define CGROUP	"/sys/fs/cgroup/spoor-scarcity"
#define KPROBES 100

static long long oom_kills(void)
{
	return number_after(read_file("/proc/vmstat", NULL), "\noom_kill");
}

/* In KiB, and exact: every sub-buffer is a mapping of its own. */
static long long mapped_by_spoor(void)
{
	char *text = read_file("/proc/vmallocinfo", NULL), *line;
	long long total = 0;

	while ((line = next_line(&text)))
		if (strstr(line, "[spoor]") && strstr(line, " vmap"))
			total += atoll(strchr(line, ' ')) >> 10;
	return total;
}

static int try_channel(int session, unsigned int id, uint32_t subbuf_size, uint32_t subbufs)
{
	return CALL(session, SPOOR_CREATE_CHANNEL, create_channel, .id = id,
		    .subbuf_size = subbuf_size, .nr_subbufs = subbufs);
}

static void expect_tracing_works(int session)
{
	struct channel *channel = numbered_channel(session, 0, 3 * 4096, 3);

	session_start(session);
	numbered_calls(0, 100);
	CHECK(tally_close(session, channel).entries == 100);
}

TEST(huge_rings_are_refused)
{
	struct spoor_info info = raw_info();
	long long kills = oom_kills(), all = total_mib();
	int session = session_create(0);
	long long mapped = mapped_by_spoor();

	if (all > 2048)
		SKIP(return, "this needs a small machine");
	EXPECT_EQ(ENOMEM, ERRNO(try_channel(session, 9, info.max_subbuf_size, info.max_subbufs)));
	/* 32 bits of bytes would wrap to nothing. */
	EXPECT_EQ(ENOMEM, ERRNO(try_channel(session, 9, 64 * MIB, 63)));
	EXPECT_EQ(ENOMEM, ERRNO(try_channel(session, 9, 64 * MIB, 64)));
	EXPECT_EQ(ENOMEM, ERRNO(try_channel(session, 9, MIB, all / 2)));
	EXPECT_EQ(mapped, mapped_by_spoor());
	EXPECT_EQ(kills, oom_kills());
	expect_tracing_works(session);
}

/* Puts a kprobe in each channel. Returns how many were taken before the first refusal. */
static int add_kprobes(struct channel *channels[KPROBES])
{
	int count;

	for (count = 0; count < KPROBES; count++) {
		struct spoor_add_event event = { .probe = SPOOR_PROBE_KPROBE,
						 .source = "vfs_rename" };

		if (channel_try_add(channels[count], &event) < 0)
			break;
	}
	return count;
}

TEST(rings_and_kprobes_stop_short_of_the_last_memory)
{
	long long kills = oom_kills(), before = available_mib();
	int session = session_create(0), fds[64], count = 0, sessions[KPROBES];
	long long mapped = mapped_by_spoor();
	struct channel *channels[KPROBES];

	if (before > 2048)
		SKIP(return, "this needs a small machine");
	/* A session's kprobes on one function share their memory, so each gets its own session. */
	for (int i = 0; i < KPROBES; i++) {
		sessions[i] = session_create(0);
		channels[i] = channel_create(sessions[i], 0, 4096, 2);
	}
	for (int subbufs = 256; subbufs >= 2; subbufs /= 2)
		while ((fds[count] = try_channel(session, 100 + count, MIB, subbufs)) >= 0)
			count++;
	EXPECT_EQ(ENOMEM, errno);
	EXPECT_GT(mapped_by_spoor() >> 10, before / 2);
	/* What is left above the reserve is less than a ring, and each takes a fifth of a MiB. */
	EXPECT_LT(add_kprobes(channels), KPROBES);
	EXPECT_EQ(ENOMEM, errno);
	EXPECT_EQ(0, run("true"));

	for (int i = 0; i < KPROBES; i++) {
		channel_close(channels[i]);
		close(sessions[i]);
	}
	while (count)
		close(fds[--count]);
	EXPECT_EQ(mapped, mapped_by_spoor());
	EXPECT_EQ(kills, oom_kills());
	expect_tracing_works(session);
}

TEST(a_cpu_comes_though_its_ring_does_not_fit)
{
	int session = session_create(0);
	struct channel *channel;
	struct tally tally;

	if (total_mib() > 1024 || access(CPU1_ONLINE, W_OK))
		SKIP(return, "this needs a small machine that can take a CPU offline");
	write_file(CPU1_ONLINE, "0");
	channel = numbered_channel(session, 0, MIB, available_mib() / 2);
	session_start(session);
	numbered_calls(0, 10);
	write_file(CPU1_ONLINE, "1");
	pin_to_cpu(1);
	numbered_calls(10, 100);

	tally = tally_close(session, channel);
	EXPECT_EQ(20, tally.records);
	EXPECT_EQ(200, tally.dropped);
}

TEST(rings_count_against_the_callers_cgroup)
{
	long long kills = oom_kills();
	int session = session_create(0);

	write_file("/sys/fs/cgroup/cgroup.subtree_control", "+memory");
	MUST(mkdir(CGROUP, 0755));
	write_file(CGROUP "/memory.max", "16M");
	write_file(CGROUP "/cgroup.procs", "0");
	EXPECT_EQ(ENOMEM, ERRNO(try_channel(session, 9, MIB, 12)));
	EXPECT_EQ(ENOMEM, ERRNO(try_channel(session, 9, getpagesize(), 2048)));
	EXPECT_EQ(0, ERRNO(try_channel(session, 9, MIB, 2)));
	EXPECT_LE(4 * MIB, atoll(read_file(CGROUP "/memory.current", NULL)));
	EXPECT_EQ(kills, oom_kills());
	write_file("/sys/fs/cgroup/cgroup.procs", "0");
	MUST(rmdir(CGROUP));
}

TEST(without_descriptors_nothing_is_made)
{
	int session = session_create(0), spare;
	struct channel *channel = channel_create(session, 0, 4096, 2);
	long long mapped = mapped_by_spoor(), users = spoor_users();
	struct rlimit limit;

	spare = MUST(dup(session));
	close(spare);
	MUST(getrlimit(RLIMIT_NOFILE, &limit));
	MUST(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ spare, limit.rlim_max }));
	EXPECT_EQ(EMFILE,
		  ERRNO(REQUEST(raw_device(), SPOOR_CREATE_SESSION, SPOOR_SESSION_WATCH_MODULES)));
	EXPECT_EQ(EMFILE, ERRNO(try_channel(session, 9, MIB, 2)));
	EXPECT_EQ(EMFILE, ERRNO(CALL(channel->fd, SPOOR_OPEN_STREAM, open_stream)));
	MUST(setrlimit(RLIMIT_NOFILE, &limit));

	EXPECT_EQ(mapped, mapped_by_spoor());
	EXPECT_EQ(users, spoor_users());
	channel_stream(channel, 0);
	EXPECT_EQ(0, ERRNO(try_channel(session, 9, MIB, 2)));
	expect_tracing_works(session);
}

TEST_HARNESS_MAIN
