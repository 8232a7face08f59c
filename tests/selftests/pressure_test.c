// SPDX-License-Identifier: GPL-2.0
/* Rings in a live kernel under pressure: every record is whole, in time, and accounted for. */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/time.h>

#include "kselftest_harness.h"
#include "tally.h"
#include "sample.h"

static bool finished;

static bool going_on(void)
{
	return !__atomic_load_n(&finished, __ATOMIC_RELAXED);
}

static void finish(void)
{
	__atomic_store_n(&finished, true, __ATOMIC_RELAXED);
}

TEST(a_million_calls_into_tiny_rings_are_all_accounted_for)
{
	int session = session_create(0);
	struct channel *discard = numbered_channel(session, 0, 4096, 2);
	struct channel *overwrite = numbered_channel(session, SPOOR_CHANNEL_OVERWRITE, 4096, 2);
	struct tally tally;

	/* Each ring is read once on the way, and then loses more after its last packet. */
	session_start(session);
	for (int part = 0; part < 4; part++) {
		pin_to_cpu(part % 2);
		numbered_calls(250000 * part, 250000);
		if (part == 1) {
			channel_drain(discard);
			channel_drain(overwrite);
		}
	}
	tally = tally_close(session, discard);
	EXPECT_EQ(2000000, tally.records + tally.dropped);
	tally = tally_close(session, overwrite);
	EXPECT_EQ(2000000, tally.records + tally.overwritten);
	EXPECT_EQ(999999, tally.last);
}

static void on_alarm(int signal)
{
}

static void *write_under_a_timer(void *made)
{
	struct itimerval period = { { .tv_usec = 500 }, { .tv_usec = 500 } };

	pin_to_cpu(0);
	signal(SIGALRM, on_alarm);
	MUST(setitimer(ITIMER_REAL, &period, NULL));
	while (going_on())
		numbered_call(0, __atomic_fetch_add((long *)made, 1, __ATOMIC_RELAXED));
	MUST(setitimer(ITIMER_REAL, &(struct itimerval){}, NULL));
	return NULL;
}

static long nmis_so_far(void)
{
	return atol(read_file(SAMPLE_PARAMETERS "/nmis", NULL));
}

/* These two are guest-nmi, without its processes and their calls. */
static void ask_for_nmis(void)
{
	static const char request[] = "100 0.01\n";
	int fd = MUST(open("/run/guest/nmi", O_WRONLY | O_APPEND));

	MUST(write(fd, request, strlen(request)));
	close(fd);
}

static long batches_of_nmis_sent(void)
{
	struct stat status;

	return stat("/run/guest/nmi-served", &status) ? 0 : status.st_size;
}

static void flush_against_a_writer(bool with_nmis)
{
	static const char *const interrupts[] = { "timer:hrtimer_expire_entry",
						  "timer:hrtimer_start", "irq:softirq_entry",
						  "sched:sched_waking" };
	int session = session_create(0);
	struct channel *channels[3];
	long made = 0, first, least, most;
	long batches = with_nmis ? batches_of_nmis_sent() + 1 : 0;
	pthread_t writer;
	sigset_t alarm;

	/* The last channel also has events whose number nobody knows. */
	sample_load();
	for (size_t i = 0; i < ARRAY_SIZE(channels); i++) {
		channels[i] = channel_create(session, i ? SPOOR_CHANNEL_OVERWRITE : 0, 4096, 4);
		channel_add(channels[i], SPOOR_PROBE_SYSCALL, "lseek");
		sample_add(channels[i], "sample_nmi");
	}
	for (size_t i = 0; i < ARRAY_SIZE(interrupts); i++)
		channel_add(channels[2], SPOOR_PROBE_TRACEPOINT, interrupts[i]);
	/* An NMI may hit any task. They come only in a guest, where nobody else is at work. */
	if (!with_nmis)
		session_follow(session, getpid());
	first = nmis_so_far();
	session_start(session);

	CHECK(!pthread_create(&writer, NULL, write_under_a_timer, &made));
	sigemptyset(&alarm);
	sigaddset(&alarm, SIGALRM);
	sigprocmask(SIG_BLOCK, &alarm, NULL);
	pin_to_cpu(1);
	if (with_nmis)
		ask_for_nmis();

	for (int round = 0; round < 300 || batches; round++) {
		long seen = __atomic_load_n(&made, __ATOMIC_RELAXED);

		/* A flush of nothing is quick, and all rounds might pass before the writer runs. */
		while (__atomic_load_n(&made, __ATOMIC_RELAXED) == seen)
			sched_yield();
		for (size_t i = 0; i < ARRAY_SIZE(channels); i++) {
			MUST(REQUEST(channel_stream(channels[i], 0)->fd, SPOOR_FLUSH, 0));
			stream_drain(channel_stream(channels[i], 0));
		}
		if (batches && round % 50 == 0 && batches_of_nmis_sent() == batches)
			batches = 0;
	}
	finish();
	pthread_join(writer, NULL);
	least = nmis_so_far() - first;
	session_stop(session);
	most = nmis_so_far() - first;
	CHECK(!with_nmis || least > 0);

	for (size_t i = 0; i < 2; i++) {
		long others = tally_total(tally_close(session, channels[i])) - 2 * made;

		if (others < least || others > most)
			fail("%ld records beside %ld calls, for %ld NMIs", others, made, most);
	}
	CHECK(tally_close(session, channels[2]).entries);
}

TEST(flushes_and_a_fast_timer_leave_records_whole)
{
	SKIP_WITHOUT(BRIDGE);
	flush_against_a_writer(false);
}

TEST(so_do_nmis)
{
	SKIP_WITHOUT(BRIDGE);
	/* On s390x, the same request restarts the machine. */
	if (access("/run/guest", F_OK) || run("uname -m | grep -q 86"))
		SKIP(return, "NMIs come from the monitor of an x86 guest");
	flush_against_a_writer(true);
}

TEST(a_record_that_just_fits_is_kept_and_a_larger_one_counted)
{
	size_t room = 4096 - sizeof(struct spoor_packet) - sizeof(struct spoor_extended_header);
	size_t longest = room - sizeof("the process name") + 1 - sizeof(uint16_t);
	int session = session_create(0);
	struct channel *channel = channel_create(session, 0, 4096, 4);
	struct cursor cursor = cursor_on_channel(channel);

	if (getpagesize() != 4096)
		SKIP(return, "no mark fills a page of this size");
	channel_context(channel, "procname");
	channel_add(channel, SPOOR_PROBE_MARK, "mark");
	pin_to_cpu(0);
	session_start(session);
	mark(format("%*s", (int)longest, "fits"));
	mark(format("%*s", (int)longest + 1, "does not"));
	mark("next");
	session_stop(session);
	channel_drain(channel);

	ASSERT_TRUE(next_record(&cursor));
	EXPECT_EQ(4096 * 8, cursor.packet.packet_size);
	EXPECT_STREQ(format("%*s", (int)longest, "fits"), field_text(&cursor, "text"));
	ASSERT_TRUE(next_record(&cursor));
	EXPECT_STREQ("next", field_text(&cursor, "text"));
	EXPECT_FALSE(next_record(&cursor));
	EXPECT_EQ(1, cursor.dropped);
}

static struct {
	uint64_t before, after;
} timed[32];

static void timed_call(int cpu, int number)
{
	pin_to_cpu(cpu);
	timed[number].before = now_ns();
	numbered_call(0, number);
	timed[number].after = now_ns();
}

TEST(times_are_true_across_gaps_and_steps_of_the_wall_clock)
{
	/* Around the span of a compact header, and past 32 bits of nanoseconds. */
	static const int gaps_us[] = {
		0, 500, 900, 1000, 1050, 1100, 2100, 50000, 1000000, 4400000
	};
	int session = session_create(0), number = 0, step = 86400;
	struct channel *channel = numbered_channel(session, 0, 4096, 2);
	struct cursor cursor = cursor_on_channel(channel);

	session_start(session);
	timed_call(1, number++);
	for (size_t i = 0; i < ARRAY_SIZE(gaps_us); i++) {
		usleep(gaps_us[i]);
		timed_call(0, number++);
		step = -step;
		step_wall_clock(step);
		timed_call(0, number++);
	}
	while (now_ns() - timed[0].after < 10000000000)
		usleep(100000);
	timed_call(1, number++);
	EXPECT_EQ(number, tally_close(session, channel).entries);

	while (next_record(&cursor)) {
		if (record_is(&cursor, "syscall_entry_lseek"))
			number = field_int(&cursor, "offset");
		EXPECT_GE(cursor.time, timed[number].before);
		EXPECT_LE(cursor.time, timed[number].after);
	}
}

#define THREADS 6

static struct worker {
	pthread_t thread;
	pid_t tid;
	long made, seen[3];
} workers[THREADS];

/* All of a thread's arguments say who it is. */
static void *work(void *argument)
{
	struct worker *worker = argument;
	char *path = format("%0*d", 100 + gettid() % 100, gettid());

	worker->tid = gettid();
	while (worker->made < 2000) {
		numbered_call(worker - workers, worker->made++);
		syscall(SYS_unlinkat, NUMBERED_FD + (worker - workers), path, 0);
	}
	return NULL;
}

static void shuffle_workers(void)
{
	uint64_t seed = 1;

	MUST(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }));
	for (int i = 0; i < THREADS; i++) {
		while (pthread_tryjoin_np(workers[i].thread, NULL)) {
			cpu_set_t set = {};

			CPU_SET(random_next(&seed) % 2, &set);
			sched_setaffinity(workers[random_next(&seed) % THREADS].tid, sizeof(set),
					  &set);
			usleep(300);
		}
	}
}

static void check_own_arguments(struct channel *channel)
{
	struct cursor cursor = cursor_on_channel(channel);

	while (next_record(&cursor)) {
		int kind = record_is(&cursor, "syscall_entry_lseek")	? 0 :
			   record_is(&cursor, "syscall_entry_unlinkat") ? 1 :
			   record_is(&cursor, "sys_enter")		? 2 :
									  -1;
		static const char *const descriptors[] = { "fd", "dfd", "args" };
		uint64_t index;

		CHECK(field_int(&cursor, "cpu") == cursor.packet.cpu_id);
		if (kind < 0)
			continue;
		index = field_int(&cursor, descriptors[kind]) - NUMBERED_FD;
		if (kind == 2 && field_int(&cursor, "id") != SYS_lseek)
			continue;
		CHECK(index < THREADS && workers[index].tid == field_int(&cursor, "tid"));
		if (kind == 1)
			CHECK(atoi(field_text(&cursor, "pathname")) == workers[index].tid);
		workers[index].seen[kind]++;
	}
	CHECK(!cursor.dropped);
}

TEST(migrating_threads_keep_their_own_arguments)
{
	struct spoor_add_event events[] = {
		{ .probe = SPOOR_PROBE_SYSCALL, .source = "lseek" },
		{ .probe = SPOOR_PROBE_SYSCALL, .source = "unlinkat" },
		{ .probe = SPOOR_PROBE_TRACEPOINT, .source = "raw_syscalls:sys_enter" },
	};
	int session = session_create(0);
	struct channel *channels[2];

	for (int filtered = 0; filtered < 2; filtered++) {
		channels[filtered] = channel_create(session, 0, 1 << 20, 12);
		channel_context(channels[filtered], "tid");
		channel_context(channels[filtered], "cpu");
		for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
			if (filtered)
				events[i].filters[0] = filter_passing_all();
			MUST(channel_try_add(channels[filtered], &events[i]));
		}
	}
	session_follow(session, getpid());
	session_start(session);
	for (int i = 0; i < THREADS; i++)
		ASSERT_EQ(0, pthread_create(&workers[i].thread, NULL, work, &workers[i]));
	shuffle_workers();
	session_stop(session);

	for (int i = 0; i < 2; i++) {
		channel_drain(channels[i]);
		check_own_arguments(channels[i]);
	}
	for (int i = 0; i < THREADS; i++)
		for (int kind = 0; kind < 3; kind++)
			EXPECT_EQ(2 * workers[i].made, workers[i].seen[kind]);
}

TEST_HARNESS_MAIN
