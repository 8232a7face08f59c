// SPDX-License-Identifier: GPL-2.0
/* rounds COUNT: load the module, record, and unload it, and see that the memory comes back. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "tally.h"
#include "sample.h"

/* By then the kernel's own caches and pools have their size. */
#define WARM_UP 10

static void record(void)
{
	int session = session_create(SPOOR_SESSION_WATCH_MODULES);
	struct channel *channel = channel_create(session, 0, 65536, 4);

	channel_context(channel, "procname");
	channel_add(channel, SPOOR_PROBE_TRACEPOINT, "sched:sched_switch");
	channel_add(channel, SPOOR_PROBE_KPROBE, "vfs_write");
	channel_add(channel, SPOOR_PROBE_MARK, "mark");
	sample_add(channel, "sample_count");
	MUST(channel_try_add(channel,
			     &(struct spoor_add_event){ .probe = SPOOR_PROBE_SYSCALL,
							.source = "lseek",
							.filters = { filter_passing_all() } }));
	session_follow(session, getpid());
	session_start(session);
	numbered_calls(0, 100);
	sample_fire("count 100");
	mark("round");
	CHECK(tally_close(session, channel).entries == 100);
	CHECK(count_records(channel, "sample_count") == 100);
}

static void one_round(void)
{
	pid_t child;

	CHECK(!module_insert(getenv("SPOOR_KO"), ""));
	child = MUST(fork());
	if (!child) {
		record();
		_exit(0);
	}
	CHECK(!wait_status(child));
	CHECK(!module_remove("spoor"));
}

/* In KiB: all that is neither free, on a CPU's list of free pages, nor a cache of files. */
static long long memory_in_use(void)
{
	long long used, listed = 0;
	char *text;

	for (int i = 0; i < 3; i++) {
		sleep(1);
		write_file("/proc/sys/vm/drop_caches", "3");
		write_file("/proc/sys/vm/stat_refresh", "1");
	}
	for (text = read_file("/proc/zoneinfo", NULL); (text = strstr(text, " count:")); text++)
		listed += number_after(text, "count") * getpagesize() / 1024;
	text = read_file("/proc/meminfo", NULL);
	used = number_after(text, "MemTotal") - number_after(text, "MemFree") - listed;
	return used - number_after(text, "\nCached") - number_after(text, "AnonPages");
}

int main(int argc, char **argv)
{
	long rounds = argc == 2 ? atol(argv[1]) : 0;
	long long before, growth;

	if (rounds <= 0)
		fail("usage: rounds COUNT");
	sample_load();
	for (int i = 0; i < WARM_UP; i++)
		one_round();
	before = memory_in_use();
	for (long i = 0; i < rounds; i++)
		one_round();
	growth = memory_in_use() - before;
	printf("%ld rounds: memory in use has changed by %+lld KiB\n", rounds, growth);

	/* Less than a page a round. KASAN holds freed memory back, but there kmemleak is the judge. */
	return growth >= rounds * getpagesize() / 1024 &&
	       access("/sys/kernel/debug/kmemleak", F_OK);
}
