// SPDX-License-Identifier: GPL-2.0
/* Sizes, times and lists as people type them, and text that must stay text. */
#include "expect.h"
#include "tools/common/format.h"
#include "tools/common/parse.h"
#include "tools/common/text.h"

struct sample {
	const char *text;
	uint64_t value;
};

static struct spoor_error error;

TEST(sizes)
{
	static const struct sample good[] = {
		{ "0", 0 },	      { "4096", 4096 },	     { "4M", 4 << 20 },	 { "4m", 4 << 20 },
		{ "4MiB", 4 << 20 },  { " 4 MB ", 4 << 20 }, { "1.5k", 1536 },	 { ".5G", 1 << 29 },
		{ "2T", 2ULL << 40 }, { "010", 10 },	     { "12 bytes", 12 },
	};
	static const char *const bad[] = { "", "M", "-1", "4X", "4M4", "1,5M", "1e3", ".", "0x10" };
	uint64_t value;

	for (size_t i = 0; i < ARRAY_SIZE(good); i++) {
		ASSERT_EQ(0, parse_size(good[i].text, &value, &error));
		EXPECT_EQ(good[i].value, value);
	}
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		ASSERT_EQ(-1, parse_size(bad[i], &value, &error));
		EXPECT_CONTAINS(error.text, "is not a size");
	}
	ASSERT_EQ(-1, parse_size("16777216T", &value, &error));
	EXPECT_CONTAINS(error.text, "too large");
}

TEST(durations_round_to_three_digits)
{
	static const struct sample samples[] = {
		{ "0 ns", 0 },
		{ "999 ns", 999 },
		{ "1.00 us", 1004 },
		{ "1.01 us", 1005 },
		{ "9.99 us", 9994 },
		{ "10.0 us", 9995 },
		{ "10.0 us", 10049 },
		{ "999 us", 999499 },
		{ "1.00 ms", 999500 },
		{ "1.50 s", 1500000000 },
		{ "1000 s", 999500000000 },
		{ "18446744074 s", UINT64_MAX },
	};

	for (size_t i = 0; i < ARRAY_SIZE(samples); i++)
		EXPECT_STREQ(samples[i].text, DURATION(samples[i].value));
}

TEST(times)
{
	static const struct sample good[] = {
		{ "2", 2000000000 },	   { "1.5s", 1500000000 },     { "200ms", 200000000 },
		{ "5 min", 300000000000 }, { "1h30m", 5400000000000 }, { "1m 5s", 65000000000 },
		{ "7\u00b5s", 7000 },	   { "0.000000001", 1 },       { "1d", 86400000000000 },
	};
	static const char *const bad[] = { "", "s", "-1s", "1h30", "1y", "1,5s", "1:30" };
	uint64_t value;

	for (size_t i = 0; i < ARRAY_SIZE(good); i++) {
		ASSERT_EQ(0, parse_time(good[i].text, &value, &error));
		EXPECT_EQ(good[i].value, value);
	}
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		ASSERT_EQ(-1, parse_time(bad[i], &value, &error));
		EXPECT_CONTAINS(error.text, "is not a time");
	}
	ASSERT_EQ(-1, parse_time("99999999999999999999s", &value, &error));
	EXPECT_CONTAINS(error.text, "too long");
}

TEST(lists)
{
	static const unsigned int expected[] = { 0, 1, 2, 3, 8, 10 };
	static const char *const bad[] = { "", ",", "3-1", "1-", "-1", "a", "1x" };
	unsigned int *numbers;
	size_t count;

	ASSERT_EQ(0, parse_list(" 8, 0 - 3,2\n10,", 10, &numbers, &count, &error));
	ASSERT_EQ(ARRAY_SIZE(expected), count);
	EXPECT_EQ(0, memcmp(expected, numbers, sizeof(expected)));
	free(numbers);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		EXPECT_EQ(-1, parse_list(bad[i], 10, &numbers, &count, &error));
	ASSERT_EQ(-1, parse_list("0-11", 10, &numbers, &count, &error));
	EXPECT_CONTAINS(error.text, "beyond 10");
	EXPECT_EQ(-1, parse_list("0-4294967295", UINT32_MAX, &numbers, &count, &error));
}

static const char *written(void (*put)(FILE *, const char *, size_t), const char *text)
{
	static char result[256];
	FILE *out = fmemopen(result, sizeof(result), "w");

	put(out, text, strlen(text));
	fclose(out);
	return result;
}

TEST(text_stays_text)
{
	/* An escape, a C1 control, a turn of direction, an overlong slash and a cut character */
	const char *text = "\u00e9\"\\\n\x1b[m\xc2\x9b\xe2\x80\xae\xc0\xaf\xe2\x82";
	const char *safe = "\u00e9\"\\\\n\\x1b[m\\xc2\\x9b\\xe2\\x80\\xae\\xc0\\xaf\\xe2\\x82";
	char buffer[64];

	EXPECT_STREQ(safe, written(put_safe, text));
	EXPECT_STREQ(safe, safe_text(buffer, sizeof(buffer), text, strlen(text)));
	EXPECT_STREQ("a", safe_text(buffer, 3, "a\u00e9", 3));
	EXPECT_STREQ("\"\\\"\\\\\\t\"", written(put_quoted, "\"\\\t"));
	EXPECT_STREQ("\"\u00e9\\\"\\\\\\n\\u001b[m\\u009b\\u202e\\ufffd\\ufffd\\ufffd\\ufffd\"",
		     written(put_json, text));
}

TEST(suggestions)
{
	struct suggestion near = { "sched_swtich" }, far = { "banana" };

	EXPECT_FALSE(suggest(&near, "sched_wakeup"));
	EXPECT_TRUE(suggest(&near, "sched_switch"));
	EXPECT_FALSE(suggest(&near, "sched_switch2"));
	EXPECT_STREQ("sched_switch", near.best);
	EXPECT_FALSE(suggest(&far, "record"));
}

TEST_HARNESS_MAIN
