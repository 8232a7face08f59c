// SPDX-License-Identifier: GPL-2.0
/*
 * Each allocation and each copy of a whole set-up is made to fail in turn. The call that meets the
 * fault has to say so and change nothing, so that it succeeds when made again. What leaks shows in
 * the module's count of users here, and in kmemleak at the end of the run.
 */
#include <fcntl.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>

#include "kselftest_harness.h"
#include "plan.h"
#include "tally.h"
#include "sample.h"

#define DEBUGFS "/sys/kernel/debug"

static int fail_nth;

/* A set-up's calls are counted. The turn is that of one fault in one call, and only goes forward. */
static long call, turn_call, turn_fault = 1, faults, refusals;
static bool again;
/* Enabling may go on into the kernel's own code, which logs its failures. It gets so many faults. */
static long faults_of_enabling;
static bool enabling;

static void set_countdown(long count)
{
	char text[24];
	int length = sprintf(text, "%ld", count);

	/* This copy may itself be the one that fails. */
	while (write(fail_nth, text, length) < 0)
		CHECK(errno == EFAULT);
}

static bool has_the_turn(void)
{
	return call == turn_call && !again;
}

static long next_fault(void)
{
	return has_the_turn() && !(enabling && turn_fault > faults_of_enabling) ? turn_fault : 0;
}

/* Returns how far off the fault still was, or 0 if it has come. It may come in this very read. */
static long end_countdown(void)
{
	char text[24] = "";
	long left = pread(fail_nth, text, sizeof(text) - 1, 0) > 0 ? atol(text) : 1;

	set_countdown(0);
	return left;
}

/* Returns whether the call is to be made again, now with its next fault. */
static bool was_refused(long result, const char *what)
{
	int err = errno;
	bool came = next_fault() && !end_countdown();

	errno = err;
	if (result < 0 && (!came || (err != ENOMEM && err != EFAULT)))
		fail("%s, %s fault %ld: %m", what, came ? "at" : "without", turn_fault);
	if (came) {
		faults++;
		turn_fault++;
		refusals += result < 0;
		/* It got by without. Its later faults need a new set-up. */
		again = result >= 0;
	} else if (has_the_turn()) {
		turn_call++;
		turn_fault = 1;
	}
	call += result >= 0;
	return result < 0;
}

#define TRY(what)                                      \
	({                                             \
		long result_;                          \
		do {                                   \
			set_countdown(next_fault());   \
			result_ = (what);              \
		} while (was_refused(result_, #what)); \
		result_;                               \
	})

static struct channel *make_channel(int session)
{
	struct channel *channel = channel_new(0);

	channel->fd = TRY(CALL(session, SPOOR_CREATE_CHANNEL, create_channel,
			       .subbuf_size = getpagesize(), .nr_subbufs = 2));
	return channel;
}

static void add(struct channel *channel, struct spoor_add_event event)
{
	event.size = sizeof(event);
	event.id = event.id ?: channel->next_event_id;
	TRY(ioctl(channel->fd, SPOOR_ADD_EVENT, &event));
	channel_learn(channel, &event);
}

static void finish(int session, struct channel *channel, size_t records)
{
	TRY(REQUEST(session, SPOOR_STOP, 0));
	channel_drain(channel);
	if (count_records(channel, NULL) != records)
		fail("not %zu records after fault %ld of call %ld", records, turn_fault - 1,
		     turn_call);
	channel_close(channel);
	close(session);
}

/* With a splice from a ring whose spare is lent, and a last packet that reports a drop. */
static void use_the_objects(void)
{
	int session = TRY(REQUEST(raw_device(), SPOOR_CREATE_SESSION, SPOOR_SESSION_WATCH_MODULES));
	int cgroup = MUST(open("/sys/fs/cgroup", O_RDONLY)), ends[2], fd;
	struct channel *channel = make_channel(session);
	struct stream *stream = &channel->streams[0];
	static char bytes[65536];
	long got;

	fd = TRY(CALL(channel->fd, SPOOR_OPEN_STREAM, open_stream));
	TRY(CALL(session, SPOOR_FOLLOW, follow, .target = getpid()));
	TRY(CALL(session, SPOOR_FOLLOW, follow, .flags = SPOOR_FOLLOW_CGROUP, .target = cgroup));
	TRY(CALL(session, SPOOR_FOLLOW, follow, .flags = SPOOR_FOLLOW_EXCLUDE, .target = 1));
	TRY(channel_try_counter(channel, "clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK));
	add(channel, (struct spoor_add_event){ .probe = SPOOR_PROBE_MARK, .source = "mark" });
	TRY(REQUEST(session, SPOOR_START, 0));

	MUST(pipe2(ends, O_NONBLOCK));
	for (int i = 0; i < 2; i++) {
		TRY(write(raw_device(), "mark", 4));
		TRY(REQUEST(fd, SPOOR_FLUSH, 0));
		TRY(splice(fd, NULL, ends[1], NULL, sizeof(bytes), 0));
	}
	stream_append(stream, bytes, MUST(read(ends[0], bytes, sizeof(bytes))));
	for (int i = 0; i < 3; i++) {
		mark("mark");
		MUST(REQUEST(fd, SPOOR_FLUSH, 0));
	}
	TRY(REQUEST(session, SPOOR_STOP, 0));
	while ((got = TRY(read(fd, bytes, sizeof(bytes)))))
		stream_append(stream, bytes, got);
	CHECK(tally_of(channel).records == 4 && tally_of(channel).dropped == 1);

	channel_close(channel);
	close(fd);
	close(session);
	close(cgroup);
	close(ends[0]);
	close(ends[1]);
}

/* How many records these make is not known. */
static void use_samples_and_waits(void)
{
	int session = session_create(0);
	struct channel *channel = channel_create(session, 0, 4096, 2);
	unsigned int ustack = raw_context("ustack", NULL);
	static char bytes[10000];

	TRY(CALL(channel->fd, SPOOR_ADD_CONTEXT, add_context, .index = ustack, .ustack_size = 64));
	TRY(CALL(session, SPOOR_ATTACH, attach, .length = sizeof(bytes), .data = (uintptr_t)bytes));
	add(channel, (struct spoor_add_event){ .probe = SPOOR_PROBE_SAMPLE, .source = "sample" });
	add(channel, (struct spoor_add_event){ .probe = SPOOR_PROBE_WAIT, .source = "wait" });
	add(channel, (struct spoor_add_event){ .flags = SPOOR_EVENT_TIMED,
					       .probe = SPOOR_PROBE_SYSCALL,
					       .source = "getppid" });
	TRY(REQUEST(session, SPOOR_START, 0));
	channel_close(channel);
	close(session);
}

static void trace_with(struct spoor_add_event event, void (*cause)(void), size_t records)
{
	struct spoor_test test = { .operand = SPOOR_OPERAND_CONTEXT,
				   .op = SPOOR_OP_TEXT_GLOB,
				   .if_true = SPOOR_TEST_ACCEPT,
				   .if_false = SPOOR_TEST_REJECT };
	int session = session_create(0);
	struct channel *channel = channel_create(session, 0, 4096, 2);

	test.index = raw_context("procname", NULL);
	event.filters[0] = (struct spoor_program){ (uintptr_t)&test, (uintptr_t) "fault_*", 1, 8 };
	event.id = 100;
	add(channel, event);
	if (event.flags & SPOOR_EVENT_DISABLED) {
		enabling = true;
		TRY(CALL(channel->fd, SPOOR_ENABLE_EVENT, enable_event, .id = event.id));
		enabling = false;
	}
	session_start(session);
	cause();
	finish(session, channel, records);
}

static void send_a_signal(void)
{
	kill(getpid(), SIGWINCH);
}

static void fire_the_sample(void)
{
	sample_fire("task 0");
}

static void make_a_call(void)
{
	numbered_call(0, 0);
}

static void use_a_compiled_event(void)
{
	trace_with((struct spoor_add_event){ .source = "signal:signal_generate" }, send_a_signal,
		   1);
}

static void use_a_bridged_event(void)
{
	trace_with((struct spoor_add_event){ .source = "spoor_sample:sample_count",
					     .flags = SPOOR_EVENT_DISABLED },
		   fire_the_sample, 1);
}

static void use_a_system_call(void)
{
	trace_with((struct spoor_add_event){ .probe = SPOOR_PROBE_SYSCALL, .source = "lseek" },
		   make_a_call, 2);
}

static void use_a_kprobe(void)
{
	trace_with((struct spoor_add_event){ .probe = SPOOR_PROBE_KPROBE,
					     .flags = SPOOR_EVENT_DISABLED,
					     .source = "security_task_kill" },
		   send_a_signal, 2);
}

static void call_own_function(void)
{
	probed(1, 2);
}

/* With a second fetch that loads. The filter is on the entry, which is all that a uprobe has here. */
static void use_fetches_of(unsigned int probe, const char *name, void (*cause)(void),
			   size_t records)
{
	struct spoor_add_event event;
	struct plan plan;

	plan_init(&plan, probe);
	plan.fetches[plan.params.nr_fetches++] = (struct spoor_fetch){
		"text", "char", SPOOR_FIELD_TEXT, .size = 16, .has_status = 1, .nr_loads = 1
	};
	event = plan_event(&plan, probe, name);
	event.flags = SPOOR_EVENT_DISABLED;
	trace_with(event, cause, records);
}

static void use_fetches(void)
{
	use_fetches_of(SPOOR_PROBE_KPROBE, "security_task_kill", send_a_signal, 2);
}

static void use_a_uprobe(void)
{
	use_fetches_of(SPOOR_PROBE_UPROBE, "probed", call_own_function, 1);
}

static void prepare_faults(void)
{
	write_file(DEBUGFS "/failslab/ignore-gfp-wait", "N");
	write_file(DEBUGFS "/failslab/verbose", "0");
	write_file(DEBUGFS "/fail_page_alloc/ignore-gfp-wait", "N");
	write_file(DEBUGFS "/fail_page_alloc/min-order", "0");
	write_file(DEBUGFS "/fail_page_alloc/verbose", "0");
	write_file(DEBUGFS "/fail_usercopy/verbose", "0");
	/* Faults also hit the allocations that kmemleak makes for itself. */
	expect_warning("kmemleak: Cannot allocate a scan area");
	fail_nth = MUST(open("/proc/thread-self/fail-nth", O_RDWR));
}

FIXTURE(fault)
{
	long users;
};

FIXTURE_VARIANT(fault)
{
	void (*use)(void);
	long faults_of_enabling;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(fault, objects) { use_the_objects };
FIXTURE_VARIANT_ADD(fault, samples_and_waits) { use_samples_and_waits };
FIXTURE_VARIANT_ADD(fault, compiled) { use_a_compiled_event };
FIXTURE_VARIANT_ADD(fault, bridged) { use_a_bridged_event };
/* The first also makes a perf event, and perf dumps a stack when its per-CPU allocations fail. */
FIXTURE_VARIANT_ADD(fault, first_bridged) { use_a_bridged_event, 4 };
FIXTURE_VARIANT_ADD(fault, syscall) { use_a_system_call };
/* register_kretprobe() dumps a stack when its vmalloc fails. */
FIXTURE_VARIANT_ADD(fault, kprobe) { use_a_kprobe, 3 };
FIXTURE_VARIANT_ADD(fault, fetches) { use_fetches, 3 };
FIXTURE_VARIANT_ADD(fault, uprobe) { use_a_uprobe };
/* clang-format on */

FIXTURE_SETUP(fault)
{
	if (access(DEBUGFS "/failslab", F_OK))
		SKIP(return, "this needs the debug kernel's fault injection");
	prepare_faults();
	sample_load();
	pin_to_cpu(0);

	faults_of_enabling = variant->faults_of_enabling ?: LONG_MAX;
	if (variant->use == use_a_bridged_event && !variant->faults_of_enabling)
		sample_add(channel_create(session_create(0), 0, 4096, 2), "sample_init");
	raw_device();
	self->users = spoor_users();
}

FIXTURE_TEARDOWN(fault)
{
}

TEST_F(fault, each_in_turn)
{
	do {
		call = 0;
		again = false;
		variant->use();
		ASSERT_EQ(self->users, spoor_users());
	} while (again);
	TH_LOG("%ld faults in %ld calls, %ld refusals", faults, call, refusals);
	EXPECT_GE(refusals, 5);
}

/* Returns whether the fault came. Until this process is followed, only kthreadd is in scope. */
static bool follow_with_fault(long nth, long *gaps)
{
	int session = session_create(0), refusal, gap;
	struct channel *channel = channel_create(session, 0, 4096, 2);
	struct spoor_add_event event;
	struct plan plan;
	bool came;

	plan_init(&plan, SPOOR_PROBE_UPROBE);
	event = plan_event(&plan, SPOOR_PROBE_UPROBE, "probed");
	session_follow(session, 2);
	MUST(channel_try_add(channel, &event));
	session_start(session);
	/* Whoever adds a probe has its breakpoint until the first hit. */
	call_own_function();

	set_countdown(nth);
	refusal = ERRNO(CALL(session, SPOOR_FOLLOW, follow, .target = getpid()));
	came = !end_countdown();
	call_own_function();
	gap = ERRNO(CALL(channel->fd, SPOOR_ENABLE_EVENT, enable_event, .id = event.id));
	*gaps += !!gap;

	MUST(REQUEST(session, SPOOR_STOP, 0));
	channel_drain(channel);
	if (count_records(channel, NULL) != !(refusal || gap))
		fail("fault %ld: refusal %d, gap %d, and %zu records", nth, refusal, gap,
		     count_records(channel, NULL));
	channel_close(channel);
	close(session);
	return came;
}

TEST(a_uprobe_that_cannot_follow_the_scope_says_so)
{
	long nth = 1, gaps = 0;

	if (access(DEBUGFS "/failslab", F_OK))
		SKIP(return, "this needs the debug kernel's fault injection");
	prepare_faults();
	while (follow_with_fault(nth, &gaps))
		nth++;
	EXPECT_GE(gaps, 1);
}

/* Returns the errno of a load whose nth allocation fails, and in @left how far off that still was. */
static int load_with_fault(int fd, long nth, long *left)
{
	int err;

	set_countdown(nth);
	err = ERRNO(syscall(SYS_finit_module, fd, "", 0));
	*left = end_countdown();

	CHECK(!err == !access("/sys/module/spoor", F_OK));
	CHECK(!err == !access("/sys/class/misc/spoor", F_OK));
	CHECK(!err == !!strstr(read_file("/sys/devices/system/cpu/hotplug/states", NULL), "spoor"));
	CHECK(err || !module_remove("spoor"));
	return err;
}

/* The init function's allocations are the last of a load. Those before are the loader's own. */
TEST(a_load_that_fails_leaves_nothing_behind)
{
	const long plenty = 1000000, last = 80;
	long left, total, refused = 0;
	int fd;

	if (access(DEBUGFS "/failslab", F_OK))
		SKIP(return, "this needs the debug kernel's fault injection");
	prepare_faults();
	expect_warning("kobject_(add_internal failed for|create_and_add:) ");
	fd = MUST(open(getenv("SPOOR_KO"), O_RDONLY));
	ASSERT_EQ(0, module_remove("spoor"));
	ASSERT_EQ(0, load_with_fault(fd, plenty, &left));
	ASSERT_EQ(0, load_with_fault(fd, plenty, &left));
	total = plenty - left;
	for (long nth = total - last; nth <= total; nth++)
		refused += !!load_with_fault(fd, nth, &left);
	TH_LOG("%ld refusals in the last %ld of %ld faults", refused, last, total);
	EXPECT_GE(refused, 5);
	EXPECT_EQ(0, module_insert(getenv("SPOOR_KO"), ""));
}

TEST_HARNESS_MAIN
