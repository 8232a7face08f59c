// SPDX-License-Identifier: GPL-2.0
/* Perf counters as context, against the same counters read through perf_event_open(). */
#include <linux/perf_event.h>
#include <sys/syscall.h>

#include "kselftest_harness.h"
#include "ledger.h"
#include "tally.h"

#define PAGES 300

FIXTURE(counter)
{
	int reference;
	int session;
	struct channel *channel;
};

FIXTURE_VARIANT(counter)
{
	const char *name;
	uint32_t type;
	uint64_t config;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(counter, cycles) { "cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES };
FIXTURE_VARIANT_ADD(counter, instructions) { "instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS };
FIXTURE_VARIANT_ADD(counter, faults) { "faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS };
/* clang-format on */

FIXTURE_SETUP(counter)
{
	struct perf_event_attr attr = { variant->type, sizeof(attr), variant->config, .pinned = 1 };

	pin_to_cpu(0);
	self->reference = syscall(SYS_perf_event_open, &attr, -1, 0, -1, 0);
	if (self->reference < 0 && variant->type == PERF_TYPE_HARDWARE)
		SKIP(return, "this processor does not count %s", variant->name);
	MUST(self->reference);
	self->session = session_create(0);
	self->channel = channel_create(self->session, 0, 4096, 2);
}

FIXTURE_TEARDOWN(counter)
{
}

static int64_t count_of(int fd)
{
	int64_t count;

	CHECK(read(fd, &count, sizeof(count)) == sizeof(count));
	return count;
}

static void touch_pages(void)
{
	size_t page = getpagesize();
	char *memory = mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			    -1, 0);

	madvise(memory, PAGES * page, MADV_NOHUGEPAGE);
	for (int i = 0; i < PAGES; i++)
		((volatile char *)memory)[i * page] = 1;
}

/* Between two marks, spoor counts no less than we do just inside them, and no more than outside. */
static void check_between_marks(FIXTURE_DATA(counter) * self)
{
	struct cursor cursor = cursor_on_channel(self->channel);
	int64_t inner, outer, counted;

	channel_add(self->channel, SPOOR_PROBE_MARK, "mark");
	session_start(self->session);
	outer = count_of(self->reference);
	mark("before");
	inner = count_of(self->reference);
	touch_pages();
	inner = count_of(self->reference) - inner;
	mark("after");
	outer = count_of(self->reference) - outer;
	session_stop(self->session);
	channel_drain(self->channel);

	CHECK(next_record(&cursor));
	counted = field_int(&cursor, "count");
	CHECK(next_record(&cursor));
	counted = field_int(&cursor, "count") - counted;
	printf("# %lld <= %lld <= %lld\n", (long long)inner, (long long)counted, (long long)outer);
	CHECK(inner >= PAGES && inner <= counted && counted <= outer);
}

TEST_F(counter, agrees_with_perf)
{
	ASSERT_EQ(0, channel_try_counter(self->channel, "count", variant->type, variant->config));
	check_between_marks(self);
}

TEST_F(counter, one_too_many_is_refused_and_the_others_count)
{
	while (!channel_try_counter(self->channel, "count", variant->type, variant->config))
		;
	EXPECT_EQ(ENOSPC, errno);
	if (variant->type == PERF_TYPE_HARDWARE)
		EXPECT_LT(self->channel->context.nr_fields, raw_info().max_contexts);
	check_between_marks(self);
}

TEST_F(counter, reaches_the_trace_by_its_name)
{
	const char *field = format("perf_%s = ", variant->name);
	char *text, *line;
	long long last = -1, first = -1;

	enter_scratch_dir();
	ASSERT_EQ(0,
		  run("spoor record -q -o t --no-state -s '*' -x perf:%s -- true", variant->name));
	for (text = babeltrace("t"); (line = next_line(&text));) {
		char *value = strstr(line, field);

		ASSERT_TRUE(value && atoll(value + strlen(field)) >= last);
		last = atoll(value + strlen(field));
		first = first < 0 ? last : first;
	}
	EXPECT_GT(last, first);
}

TEST_HARNESS_MAIN
