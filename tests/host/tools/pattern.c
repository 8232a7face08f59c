// SPDX-License-Identifier: GPL-2.0
/* Which events a pattern takes, typed or saved in a file. */
#include "expect.h"
#include "tools/select/select.h"

static const char *const events[] = { "irq:softirq_entry", "irq_vectors:reschedule_entry",
				      "sched:sched_switch", "sched:sched_wakeup" };

static struct spoor_error error;

/* Gives a letter for each of the events above that is taken, or the error. */
static const char *taken(const char *patterns)
{
	static char letters[ARRAY_SIZE(events) + 1];
	struct spoor_selection selection = {};
	int ret = spoor_selection_add(&selection, SPOOR_PROBE_TRACEPOINT, patterns, &error);

	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		letters[i] = spoor_selection_matches(&selection, events[i]) ? 'a' + i : '-';
	spoor_selection_free(&selection);
	return ret ? error.text : letters;
}

#define TAKEN_FROM_FILE(bytes) taken_from_file(bytes, sizeof(bytes) - 1)

static const char *taken_from_file(const char *bytes, size_t size)
{
	FILE *file = tmpfile();
	const char *result;
	char option[32];

	fwrite(bytes, 1, size, file);
	fflush(file);
	snprintf(option, sizeof(option), "@/dev/fd/%d", fileno(file));
	result = taken(option);
	fclose(file);
	return result;
}

TEST(typed)
{
	static const char *const samples[][2] = {
		{ "*", "abcd" },
		{ "sched_switch", "--c-" },
		{ "sched:sched_switch", "--c-" },
		{ "sched/sched_switch", "--c-" },
		{ "irq:sched_switch", "----" },
		{ "sched_sw", "----" },
		{ "sched:*", "--cd" },
		{ "sched", "--cd" },
		{ "irq:", "a---" },
		{ "irq*:*", "ab--" },
		{ "*_entry", "ab--" },
		{ "sched_[s]w?tch", "--c-" },
		{ " sched_wakeup , softirq_entry,", "a--d" },
		{ "sched_wakeup softirq_entry", "a--d" },
		{ "*,!irq:*", "-bcd" },
		{ "!irq:*", "-bcd" },
		{ "!syscalls:*", "abcd" },
		{ "!syscalls,!irq", "-bcd" },
		{ "*,!sched:*,sched_switch", "abc-" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(samples); i++)
		EXPECT_STREQ(samples[i][1], taken(samples[i][0]));
	EXPECT_CONTAINS(taken(" , "), "names nothing");
	EXPECT_CONTAINS(taken("!"), "needs a pattern");
}

TEST(templates_stay_whole_beside_operators)
{
	static const char *const names[] = { "p:f<int,int>", "p:S<a,b>::operator<", "p:operator>>",
					     "p:g<a,b>" };
	struct spoor_selection selection = {};

	ASSERT_EQ(0,
		  spoor_selection_add(&selection, SPOOR_PROBE_UPROBE,
				      "p:f<int,int>,S<a,b>::operator<,operator>>,g<a,b>", &error));
	ASSERT_EQ(ARRAY_SIZE(names), selection.nr_patterns);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		EXPECT_STREQ(names[i], selection.patterns[i].text);
	spoor_selection_free(&selection);
}

TEST(saved)
{
	EXPECT_STREQ("a-c-", TAKEN_FROM_FILE("sched_switch\nirq:*"));
	EXPECT_STREQ("a-c-", TAKEN_FROM_FILE("\xef\xbb\xbfsched_switch\r\n\r\n\tirq:* \r\n"));
	EXPECT_STREQ("a-c-", TAKEN_FROM_FILE("# sched_wakeup, later\rsched_switch # why\rirq:*\r"));
	EXPECT_STREQ("a-c-", TAKEN_FROM_FILE("\"sched_switch\";\n'irq:*',\u00a0\n"));
	EXPECT_STREQ("--c-", TAKEN_FROM_FILE("sched : sched_switch\n"));
	EXPECT_STREQ("--c-", TAKEN_FROM_FILE("sched:*\n! sched_wakeup\n"));
	EXPECT_STREQ("a---", TAKEN_FROM_FILE("\xff\xfei\0r\0q\0\r\0\n\0"));
	EXPECT_STREQ("a---", TAKEN_FROM_FILE("\xfe\xff\0i\0r\0q"));
}

TEST(bad_files)
{
	EXPECT_CONTAINS(taken("@/no/such/file"), "cannot read the list '/no/such/file'");
	EXPECT_CONTAINS(taken("@/"), "Is a directory");
	EXPECT_CONTAINS(taken("@/dev/zero"), "limit of 1 MiB");
	EXPECT_CONTAINS(TAKEN_FROM_FILE("# nothing\n\n"), "names nothing");
	EXPECT_CONTAINS(TAKEN_FROM_FILE("irq\0sched"), "is not text");
	EXPECT_CONTAINS(TAKEN_FROM_FILE("@/dev/null"), "not in a file");
}

TEST_HARNESS_MAIN
