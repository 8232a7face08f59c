// SPDX-License-Identifier: GPL-2.0
/* Seeded fuzzing of what the module parses: series of ioctls, and filter programs. */
#include <fcntl.h>
#include <fnmatch.h>
#include <poll.h>
#include <pthread.h>

#include "kselftest_harness.h"
#include "fuzz.h"
#include "tally.h"
#include "sample.h"

#define MAX_TESTS 8
#define STEPS	  2000

/* Most often one at the edge of some type. */
static uint64_t any_number(void)
{
	uint64_t edge = (1ULL << (8 << below(3)) >> below(2)) + below(3) - 1;
	uint64_t choices[] = { below(4),	  -below(4), edge, -edge, (1ULL << 63) - below(2),
			       random_next(&seed) };

	return PICK(choices);
}

static const char texts[] = "\0*\0ab\0a*\0?b*\0[a-c]*c\0[!a]*\0abcab\0abcabc\0fuzz_*\0*a*b*";

static uint16_t any_target(unsigned int from, unsigned int count)
{
	uint16_t target = from + 1 + below(count - from + 1);

	return target < count ? target : SPOOR_TEST_REJECT + below(2);
}

/* One that the module should take, for an event with this layout. */
static struct spoor_program make_program(struct spoor_test *tests, const struct layout *layout)
{
	unsigned int count = 1 + below(MAX_TESTS);

	for (unsigned int i = 0; i < count;) {
		struct spoor_test test = { .index = below(layout->nr_fields),
					   .if_true = any_target(i, count),
					   .if_false = any_target(i, count) };
		unsigned int flags = layout->fields[test.index].flags;

		if (flags & SPOOR_FIELD_TEXT) {
			test.op = SPOOR_OP_TEXT_EQ + below(2);
			do
				test.value = below(sizeof(texts));
			while (test.value && texts[test.value - 1]);
		} else if (flags & (SPOOR_FIELD_ARRAY | SPOOR_FIELD_DYNAMIC)) {
			continue;
		} else {
			test.op = below(SPOOR_OP_AND + 1);
			test.value = any_number();
		}
		tests[i++] = test;
	}
	return (struct spoor_program){ (uintptr_t)tests, (uintptr_t)texts, count, sizeof(texts) };
}

/* What the ABI says that a test means. */
static bool is_true(const struct spoor_test *test, const struct cursor *cursor)
{
	const struct spoor_field *field = &cursor->event->fields[test->index];
	bool is_signed = field->flags & SPOOR_FIELD_SIGNED;
	uint64_t number;

	if (test->op == SPOOR_OP_TEXT_EQ)
		return !strcmp(texts + test->value, field_text(cursor, field->name));
	if (test->op == SPOOR_OP_TEXT_GLOB)
		return !fnmatch(texts + test->value, field_text(cursor, field->name), 0);
	number = field_int(cursor, field->name);
	if (test->op == SPOOR_OP_AND)
		return number & test->value;
	if (test->op == SPOOR_OP_EQ || number == test->value)
		return number == test->value && test->op != SPOOR_OP_LT;
	return is_signed ? (int64_t)number < (int64_t)test->value : number < test->value;
}

static bool passes(const struct spoor_test *tests, const struct cursor *cursor)
{
	unsigned int next = 0;

	while (next < SPOOR_TEST_REJECT)
		next = is_true(&tests[next], cursor) ? tests[next].if_true : tests[next].if_false;
	return next == SPOOR_TEST_ACCEPT;
}

/* The first channel has no filter, and the second has the event once for each program. */
static void try_filters(size_t verdicts[2])
{
	static const char *const words[] = { "", "a", "ab", "abc", "bbc", "abcab", "abcabc" };
	static struct spoor_test programs[50][MAX_TESTS];
	int session = session_create(0);
	struct channel *plain = channel_create(session, 0, 65536, 2);
	struct channel *filtered = channel_create(session, 0, 1 << 20, 2);
	struct cursor all = cursor_on_channel(plain), passed = cursor_on_channel(filtered);
	const struct layout *layout = plain->events[sample_add(plain, "sample_odd")];

	for (size_t id = 0; id < ARRAY_SIZE(programs); id++)
		MUST(channel_try_add(filtered,
				     &(struct spoor_add_event){
					     .source = "spoor_sample:sample_odd",
					     .filters = { make_program(programs[id], layout) } }));
	session_start(session);
	for (int i = 0; i < 50; i++)
		sample_fire("odd %llu %s", (unsigned long long)any_number(), PICK(words));
	session_stop(session);
	channel_drain(plain);
	channel_drain(filtered);

	while (next_record(&all)) {
		for (size_t id = 0; id < ARRAY_SIZE(programs); id++) {
			bool verdict = passes(programs[id], &all);

			verdicts[verdict]++;
			if (verdict && (!next_record(&passed) || passed.id != id ||
					field_int(&passed, "seed") != field_int(&all, "seed")))
				fail("for %#llx, program %zu should pass next, not %u",
				     (unsigned long long)field_int(&all, "seed"), id, passed.id);
		}
	}
	CHECK(!next_record(&passed));
	channel_close(plain);
	channel_close(filtered);
	close(session);
}

TEST(filters_mean_what_the_abi_says)
{
	size_t verdicts[2] = {};

	SKIP_WITHOUT(BRIDGE);
	seed = fuzz_seed();
	sample_load();
	pin_to_cpu(0);
	for (long round = 0; round < 8 * fuzz_scale(); round++)
		try_filters(verdicts);
	TH_LOG("%zu rejected, %zu accepted", verdicts[false], verdicts[true]);
	EXPECT_TRUE(verdicts[false] > 1000 && verdicts[true] > 1000);
}

/* Threads share a few descriptors of each kind, at fixed numbers, and replace them at will. */
enum kind {
	DEVICE,
	SESSION,
	CHANNEL,
	STREAM,
	NR_KINDS,
	NOTHING = NR_KINDS
};

#define FIRST_SLOT     100
#define SLOTS_PER_KIND 2

static int any_slot(enum kind kind)
{
	return FIRST_SLOT + kind * SLOTS_PER_KIND + below(SLOTS_PER_KIND);
}

/* clang-format off */
#define COMMAND(number, type, on, makes, weight) \
	{ number, sizeof(struct spoor_##type), on, makes, weight }
/* clang-format on */

static struct command {
	unsigned int number, size;
	enum kind on, makes;
	unsigned int weight;
	bool succeeded;
} commands[] = {
	COMMAND(SPOOR_GET_INFO, info, DEVICE, NOTHING, 1),
	COMMAND(SPOOR_DESCRIBE_EVENT, describe_event, DEVICE, NOTHING, 3),
	COMMAND(SPOOR_DESCRIBE_CONTEXT, describe_context, DEVICE, NOTHING, 1),
	COMMAND(SPOOR_GET_SYSCALL, get_syscall, DEVICE, NOTHING, 1),
	COMMAND(SPOOR_CREATE_SESSION, request, DEVICE, SESSION, 2),
	COMMAND(SPOOR_GET_TASK_IDS, task_ids, DEVICE, NOTHING, 1),
	COMMAND(SPOOR_CREATE_CHANNEL, create_channel, SESSION, CHANNEL, 6),
	COMMAND(SPOOR_FOLLOW, follow, SESSION, NOTHING, 2),
	COMMAND(SPOOR_START, request, SESSION, NOTHING, 4),
	COMMAND(SPOOR_STOP, request, SESSION, NOTHING, 1),
	COMMAND(SPOOR_SET_TRIGGER, request, SESSION, NOTHING, 2),
	COMMAND(SPOOR_GET_SESSION_STATUS, session_status, SESSION, NOTHING, 1),
	COMMAND(SPOOR_ACK_MODULES, ack_modules, SESSION, NOTHING, 1),
	COMMAND(SPOOR_ATTACH, attach, SESSION, NOTHING, 2),
	COMMAND(SPOOR_ADD_CONTEXT, add_context, CHANNEL, NOTHING, 10),
	COMMAND(SPOOR_ADD_EVENT, add_event, CHANNEL, NOTHING, 20),
	COMMAND(SPOOR_ENABLE_EVENT, enable_event, CHANNEL, NOTHING, 5),
	COMMAND(SPOOR_OPEN_STREAM, open_stream, CHANNEL, STREAM, 6),
	COMMAND(SPOOR_FLUSH, request, STREAM, NOTHING, 10),
	COMMAND(SPOOR_GET_STREAM_STATUS, stream_status, STREAM, NOTHING, 1),
	COMMAND(SPOOR_PEEK, peek, STREAM, NOTHING, 6),
};

static struct source {
	unsigned int probe;
	const char *name;
	const struct layout *layout;
} sources[] = {
	{ SPOOR_PROBE_TRACEPOINT, "sched:sched_switch" },
	{ SPOOR_PROBE_TRACEPOINT, "kmem:kmalloc" },
	{ SPOOR_PROBE_TRACEPOINT, "timer:hrtimer_start" },
	{ SPOOR_PROBE_TRACEPOINT, "raw_syscalls:sys_enter" },
	{ SPOOR_PROBE_TRACEPOINT, "spoor_sample:sample_odd" },
	{ SPOOR_PROBE_SYSCALL, "lseek" },
	{ SPOOR_PROBE_SYSCALL, "ioctl" },
	{ SPOOR_PROBE_SYSCALL, "openat" },
	{ SPOOR_PROBE_SYSCALL, "unknown" },
	{ SPOOR_PROBE_COMPAT_SYSCALL, "openat" },
	{ SPOOR_PROBE_KPROBE, "vfs_read" },
	{ SPOOR_PROBE_MARK, "mark" },
	{ SPOOR_PROBE_SAMPLE, "sample" },
	{ SPOOR_PROBE_WAIT, "wait" },
};

union argument {
	struct spoor_request request;
	struct spoor_describe_event describe;
	struct spoor_create_channel channel;
	struct spoor_add_event event;
	struct spoor_add_context context;
	struct spoor_attach attach;
	struct spoor_peek peek;
	uint32_t words[256];
};

static void scramble(void *memory, size_t size)
{
	uint64_t number = any_number();
	size_t width = 1 << below(3);

	memcpy((char *)memory + below(size / width) * width, &number, width);
}

static unsigned int ustack_index;
static struct spoor_field fields_area[RAW_MAX_FIELDS];
static struct spoor_role roles_area[RAW_MAX_FIELDS];

/* Samples stay rare enough for an emulator, which may spend a millisecond on one. */
static void add_params(struct spoor_add_event *event)
{
	static __thread union {
		struct spoor_syscall_params call;
		struct spoor_sample_params sample;
		struct spoor_wait_params wait;
	} params;
	uint32_t ustack_size = below(4) ? 8 * below(1000) : any_number();

	event->params = (uintptr_t)&params;
	if (event->probe == SPOOR_PROBE_SAMPLE) {
		params.sample = (struct spoor_sample_params){ any_number() | 1 << 24, ustack_size };
		event->params_size = sizeof(params.sample);
	} else if (event->probe == SPOOR_PROBE_WAIT) {
		params.wait = (struct spoor_wait_params){ any_number(), ustack_size, !below(20) };
		event->params_size = sizeof(params.wait);
	} else {
		params.call.data_size = below(2 * SPOOR_DATA_MAX);
		event->params_size = sizeof(params.call);
	}
}

static void make_event(struct spoor_add_event *event, struct spoor_test *tests)
{
	const struct source *source = &PICK(sources);

	event->flags = below(2) ? 0 : below(32);
	event->probe = source->probe;
	event->id = below(8) ? below(16) : SPOOR_ID_EXTENDED - below(3);
	strcpy(event->source, source->name);
	if (!below(3))
		add_params(event);
	if (below(2) || !source->layout)
		return;
	event->filters[0] = make_program(tests, source->layout);
	if (!below(3))
		scramble(tests, event->filters[0].nr_tests * sizeof(*tests));
	if (!below(8))
		event->filters[1] = event->filters[0];
}

/* A likely argument, and now and then a change to it. */
static void make_argument(const struct command *command, union argument *arg,
			  struct spoor_test *tests)
{
	static char peek_area[1 << 22];
	static const uint8_t masks[] = { 1, 2, 3, 0, 0xff };
	const struct source *source = &PICK(sources);

	*arg = (union argument){ .request = { command->size, below(3) ? 0 : below(4) } };
	if (command->number == SPOOR_DESCRIBE_EVENT) {
		arg->describe.probe = source->probe;
		arg->describe.nr_fields = below(10);
		strcpy(arg->describe.source, source->name);
	} else if (command->number == SPOOR_CREATE_CHANNEL) {
		arg->channel.id = below(100);
		arg->channel.subbuf_size = getpagesize() * (1 + below(3));
		arg->channel.nr_subbufs = 2 + below(3);
		arg->channel.cpus = (uintptr_t)&PICK(masks);
		arg->channel.cpus_size = !below(4);
	} else if (command->number == SPOOR_ADD_EVENT) {
		make_event(&arg->event, tests);
	} else if (command->number == SPOOR_FOLLOW || command->number == SPOOR_GET_TASK_IDS) {
		arg->words[2] = getpid();
		if (!below(4))
			arg->request.flags = SPOOR_FOLLOW_EXCLUDE |
					     below(2) * SPOOR_FOLLOW_CHILDREN;
	} else if (command->number == SPOOR_ADD_CONTEXT && arg->request.flags) {
		arg->words[3] = below(3);
		arg->words[4] = below(12);
	} else if (command->number == SPOOR_ADD_CONTEXT && !below(4)) {
		arg->context.index = ustack_index;
		arg->context.ustack_size = 8 * below(1000);
	} else if (command->number == SPOOR_ATTACH) {
		arg->attach.kind = below(SPOOR_NR_ATTACHMENTS + 1);
		arg->attach.length = below(20000);
		arg->attach.data = (uintptr_t)peek_area;
	} else if (command->size > sizeof(arg->request)) {
		arg->words[2] = below(below(2) ? 2 : 26);
	}
	while (!below(5))
		scramble(arg, command->size + 8);

	/* Neither have our own memory overwritten, nor spend the time on filling large rings. */
	if (command->number == SPOOR_DESCRIBE_EVENT) {
		arg->describe.fields = below(10) ? (uintptr_t)fields_area : 8;
		arg->describe.roles = below(2) ? (uintptr_t)roles_area : 0;
	}
	if (command->number == SPOOR_PEEK)
		arg->peek.buffer = below(10) ? (uintptr_t)peek_area : 8;
	if (command->number == SPOOR_CREATE_CHANNEL && arg->channel.subbuf_size <= 1 << 26 &&
	    arg->channel.nr_subbufs <= 2048 &&
	    (uint64_t)arg->channel.subbuf_size * arg->channel.nr_subbufs > 1 << 22)
		arg->channel.nr_subbufs = 1;
}

static void any_ioctl(void)
{
	static const int errors[] = { EAGAIN, ENOTTY, E2BIG,  EOPNOTSUPP, EINVAL, EBUSY, ENOENT,
				      EFAULT, EEXIST, ENOSPC, ENODEV,	  ESRCH,  EBADF };
	struct spoor_test tests[MAX_TESTS];
	struct command *command;
	union argument arg;
	int result, slot;

	do
		command = &PICK(commands);
	while (below(20) >= command->weight);
	make_argument(command, &arg, tests);
	/* Drawn now, so that the series does not depend on what the other thread lets succeed. */
	slot = any_slot(command->makes);
	result = ioctl(any_slot(below(20) ? command->on : below(NR_KINDS)), command->number, &arg);

	if (result >= 0) {
		__atomic_store_n(&command->succeeded, true, __ATOMIC_RELAXED);
		if (command->makes == NOTHING)
			return;
		MUST(dup2(result, slot));
		close(result);
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(errors); i++)
		if (errno == errors[i])
			return;
	fail("command %#x: %m", command->number);
}

static bool all_have_succeeded(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!__atomic_load_n(&commands[i].succeeded, __ATOMIC_RELAXED))
			return false;
	return true;
}

/* A rare command may need more than the usual steps to meet a live descriptor. */
static bool goes_on(long step)
{
	long usual = STEPS * fuzz_scale();

	return step < usual || (step < usual + 20 * STEPS && !all_have_succeeded());
}

/* Returns how many steps it took. */
static void *fuzz(void *first_seed)
{
	static __thread char bytes[16384];
	int ends[2], fire = MUST(open(SAMPLE_PARAMETERS "/fire", O_WRONLY));
	long step;

	seed = (uintptr_t)first_seed;
	MUST(pipe2(ends, O_NONBLOCK));
	for (step = 0; goes_on(step); step++) {
		int stream = any_slot(STREAM), other = below(40);

		numbered_call((uintptr_t)first_seed % 2, step);
		if (other == 0)
			close(any_slot(SESSION + below(3)));
		else if (other < 3)
			(void)!read(below(2) ? stream : ends[0], bytes, below(sizeof(bytes)));
		else if (other < 6)
			splice(stream, NULL, ends[1], NULL, below(sizeof(bytes)),
			       SPLICE_F_NONBLOCK);
		else if (other < 7)
			poll(&(struct pollfd){ any_slot(below(NR_KINDS)), POLLIN }, 1, 0);
		else if (other < 8)
			(void)!write(any_slot(below(NR_KINDS)), bytes, below(SPOOR_MARK_MAX + 100));
		else if (other < 9)
			MUST(write(fire, "odd 3 abcab", strlen("odd 3 abcab")));
		else
			any_ioctl();
	}
	return (void *)step;
}

TEST(no_series_of_ioctls_disturbs_another_session)
{
	int session = session_create(0);
	struct channel *channel = numbered_channel(session, SPOOR_CHANNEL_OVERWRITE, 65536, 4);
	long first_seed = 2 * fuzz_seed(), users = spoor_users();
	void *steps[2];
	pthread_t thread;

	sample_load();
	ustack_index = raw_context("ustack", NULL);
	for (size_t i = 0; i < ARRAY_SIZE(sources); i++)
		sources[i].layout = raw_describe(sources[i].probe, sources[i].name, 0);
	for (int i = 0; i < SLOTS_PER_KIND; i++)
		MUST(dup2(raw_device(), FIRST_SLOT + i));

	session_start(session);
	ASSERT_EQ(0, pthread_create(&thread, NULL, fuzz, (void *)first_seed));
	steps[0] = fuzz((void *)(first_seed + 1));
	pthread_join(thread, &steps[1]);
	TH_LOG("%ld and %ld steps", (long)steps[0], (long)steps[1]);
	closefrom(FIRST_SLOT);

	EXPECT_EQ(users, spoor_users());
	EXPECT_EQ(2 * ((long)steps[0] + (long)steps[1]),
		  tally_total(tally_close(session, channel)));
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		EXPECT_TRUE(commands[i].succeeded)
		TH_LOG("command %#x never succeeded", commands[i].number);
	}
}

TEST_HARNESS_MAIN
