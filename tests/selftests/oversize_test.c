// SPDX-License-Identifier: GPL-2.0
/* The kernel formats a bridged record in 8 KiB, and warns once of one that does not fit. */
#include "kselftest_harness.h"
#include "sample.h"

#define PANIC_ON_WARN "/proc/sys/kernel/panic_on_warn"

FIXTURE(oversize)
{
	struct sample_trace trace;
};

FIXTURE_SETUP(oversize)
{
	SKIP_WITHOUT(BRIDGE);
	sample_trace_start(&self->trace);
}

FIXTURE_TEARDOWN(oversize)
{
	write_file(PANIC_ON_WARN, "0");
}

/* This has to come first, while the kernel has yet to warn. */
TEST_F(oversize, gives_the_kernel_nothing_to_warn_of_when_that_is_fatal)
{
	struct stream *stream = channel_stream(self->trace.channel, 0);
	struct spoor_add_event event = { .source = "spoor_sample:sample_odd" };
	const char *dir = scratch_dir();
	int status;

	sample_add(self->trace.channel, "sample_large");
	write_file(PANIC_ON_WARN, "1");
	EXPECT_EQ(EMSGSIZE, ERRNO(channel_try_add(self->trace.channel, &event)));
	EXPECT_NE(NULL,
		  strstr(run_output(&status, "spoor record -o %s/a -e sample_odd true 2>&1", dir),
			 "panic_on_warn"));
	EXPECT_NE(0, status);
	EXPECT_NE(NULL,
		  strstr(run_output(&status, "spoor record -o %s/b -e 'sample_*' true 2>&1", dir),
			 "panic_on_warn"));
	EXPECT_EQ(0, status);

	/* What was added before is missed from the moment that the module has looked again. */
	while (!stream_status(stream).missed) {
		sample_fire("large 1 x");
		usleep(20000);
	}
	sample_fire("large 20000 x");
	EXPECT_EQ(2, stream_status(stream).missed);

	sample_add(self->trace.channel, "sample_count");
	sample_fire("count 10");
	sample_trace_stop(&self->trace);
	EXPECT_EQ(10, count_records(self->trace.channel, "sample_count"));
}

TEST_F(oversize, a_large_record_is_whole_or_counted)
{
	static const int sizes[] = {
		0, 1, 255, 256, 2000, 4000, 4096, 8168, 8192, 20000, 65000, 7
	};
	struct cursor *cursor;
	size_t size = 0, largest = 0;

	/* Any line may be part of that warning, so the log is checked here instead. */
	expect_warning(".");
	sample_add(self->trace.channel, "sample_large");
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		sample_fire("large %d %c", sizes[i], (int)('a' + i));

	for (cursor = sample_trace_stop(&self->trace); next_record(cursor);) {
		const char *bytes = field_bytes(cursor, "bytes", &size);

		EXPECT_EQ(sizes[size ? *bytes - 'a' : 0], size);
		EXPECT_TRUE(!size || !memcmp(bytes, bytes + 1, size - 1));
		largest = size > largest ? size : largest;
	}
	EXPECT_EQ(7, size);
	EXPECT_EQ(8168, largest);
	EXPECT_EQ(ARRAY_SIZE(sizes), cursor->records + cursor->dropped);
	EXPECT_STREQ("1\n", run_output(NULL, "dmesg | grep -v nvram | grep -cE 'WARNING:|BUG:'"));
	EXPECT_EQ(0, run("dmesg | grep -q 'perf buffer not large enough'"));
}

TEST_HARNESS_MAIN
