// SPDX-License-Identifier: GPL-2.0
/* What filters compile to, and how bad ones are refused. filter_test runs them in a kernel. */
#include "expect.h"
#include "sample.h"
#include "tools/select/filter.h"

static struct spoor_error error;

static void put_exit(FILE *out, uint16_t next)
{
	if (next >= SPOOR_TEST_REJECT)
		fputs(next == SPOOR_TEST_ACCEPT ? " yes" : " no", out);
	else
		fprintf(out, " %u", next);
}

/* Gives "FIELD OP VALUE IF_TRUE IF_FALSE; ..." for each part, or the error. */
static const char *compiled(const char *text)
{
	static const char *const signs[] = { "==", "<", "<=", "&", "is", "~" };
	static char listing[16384];
	struct spoor_filter filter;
	FILE *out;

	if (spoor_filter_compile(&filter, text, &sample_call, &sample_contexts, &sample_info,
				 &error))
		return error.text;
	out = fmemopen(listing, sizeof(listing), "w");
	for (unsigned int part = 0; part < SPOOR_MAX_PARTS; part++) {
		const struct spoor_program *program = &filter.programs[part];
		const struct spoor_test *test = (void *)(uintptr_t)program->tests;

		for (unsigned int i = 0; i < program->nr_tests; i++, test++) {
			fputs(i ? "; " : part ? " exit: " : "", out);
			if (test->operand == SPOOR_OPERAND_CONTEXT)
				fprintf(out, "ctx.%s", sample_context_fields[test->index].name);
			else
				fputs(sample_call.parts[part].fields[test->index].name, out);
			fprintf(out, " %s ", signs[test->op]);
			if (test->op >= SPOOR_OP_TEXT_EQ)
				fputs((char *)(uintptr_t)program->text + test->value, out);
			else
				fprintf(out, "%lld", (long long)test->value);
			put_exit(out, test->if_true);
			put_exit(out, test->if_false);
		}
	}
	fclose(out);
	spoor_filter_free(&filter);
	return listing;
}

TEST(programs)
{
	static const char *const samples[][2] = {
		{ "fd>=3", "fd < 3 no yes" },
		{ " !!( fd != -1 )\n", "fd == -1 no yes" },
		{ "fd == 1 || fd == 2 && tid > 5",
		  "fd == 1 yes 1; fd == 2 2 no; ctx.tid <= 5 no yes" },
		{ "!(fd == 1 && fd == 2)", "fd == 1 1 yes; fd == 2 no yes" },
		{ "flags == -1", "flags == 4294967295 yes no" },
		{ "fd == 0xffffff9c", "fd == -100 yes no" },
		{ "fd == AT_FDCWD", "fd == -100 yes no" },
		{ "flags > -1", "flags < 0 no yes" },
		{ "flags & (O_WRONLY | 010)", "flags & 9 yes no" },
		{ "(flags & O_ACCMODE) == O_WRONLY", "flags & 1 1 no; flags & 2 no yes" },
		{ "flags & 6 != 0", "flags & 6 yes no" },
		{ "dev == 8,1", "dev == 8388609 yes no" },
		{ "dev == 8, 1 || dev == 8:2", "dev == 8388609 yes 1; dev == 8388610 yes no" },
		{ "dev == 0x800001", "dev == 8388609 yes no" },
		{ "path ~ \"/etc/*\"", "path ~ /etc/* yes no" },
		{ "path !~ '*\\*\\\\'", "path ~ *\\*\\\\ no yes" },
		{ "path == \"a \\\"b\\\" \\\\ && c\"", "path is a \"b\" \\ && c yes no" },
		{ "path == \"\"", "path_status == 2 yes no" },
		{ "path_status != null", "path_status == 1 no yes" },
		{ "comm == bash", "ctx.procname is bash yes no" },
		{ "pid == 1 && ctx.pid == 2 && common_pid == 3",
		  "pid == 1 1 no; ctx.pid == 2 2 no; ctx.tid == 3 yes no" },
		{ "ret == ENOENT || ret == -EINTR", " exit: ret == -2 yes 1; ret == -4 yes no" },
		{ "ret < 0 && (fd == 1 && (tid == 2 || ret == 3))",
		  "fd == 1 yes no exit: ret < 0 1 no; ctx.tid == 2 yes 2; ret == 3 yes no" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(samples); i++)
		EXPECT_STREQ(samples[i][1], compiled(samples[i][0]));
}

TEST(errors_point_at_their_place)
{
	/* The text, what is under it, and a part of the message */
	static const char *const samples[][3] = {
		{ "", "^", "name of a field" },
		{ "fd = 3", "   ^", "write '=='" },
		{ "fd ==", "     ^", "a value" },
		{ "fd && fd", "   ^", "one of ==" },
		{ "(fd == 3", "        ^", "')'" },
		{ "fd == 3)", "       ^", "closes nothing" },
		{ "fd == 3 and tid == 1", "        ^", "&& or ||" },
		{ "path == \"\u00e9\" x", "            ^", "&& or ||" },
		{ "path == \"abc", "        ^", "never closed" },
		{ "fd == 1 && flgas == 1", "           ^", "Did you mean 'flags'?" },
		{ "nope == 1 && no == 2", "^", "has: fd flags dev path path_status args pid" },
		{ "fd == 09", "      ^", "not a number" },
		{ "fd == 1|EFOO", "        ^", "'EFOO' is not the name" },
		{ "fd == 4294967296", "      ^", "does not fit in the 32 bits" },
		{ "ret < 18446744073709551616", "      ^", "64 bits" },
		{ "flags & O_RDONLY", "        ^", "never matches" },
		{ "flags & 1 == 2", "             ^", "outside the mask" },
		{ "dev == 8,1048576", "       ^", "MAJOR,MINOR" },
		{ "fd ~ \"1*\"", "   ^", "patterns are for text" },
		{ "path < 3", "     ^", "is text" },
		{ "args == 1", "^", "an array" },
		{ "fd == 1 || ret < 0", "           ^", "only an outermost &&" },
		{ "!(fd == 1 && ret < 0)", "             ^", "only an outermost &&" },
	};
	char place[128];

	for (size_t i = 0; i < ARRAY_SIZE(samples); i++) {
		snprintf(place, sizeof(place), "\n%s\n%s", samples[i][0], samples[i][1]);
		EXPECT_CONTAINS(compiled(samples[i][0]), place);
		EXPECT_CONTAINS(compiled(samples[i][0]), samples[i][2]);
	}
}

static const char *repeated(const char *before, int count, const char *middle, const char *after)
{
	static char text[2 * SPOOR_FILTER_MAX_LENGTH];
	char *end = text;

	for (int i = 0; i < count; i++)
		end = stpcpy(end, before);
	end = stpcpy(end, middle);
	for (int i = 0; i < count; i++)
		end = stpcpy(end, after);
	return compiled(text);
}

TEST(limits)
{
	EXPECT_STREQ("fd == 1 yes no", repeated("(", 32, "fd == 1", ")"));
	EXPECT_CONTAINS(repeated("(", 33, "fd == 1", ")"), "32 deep at most");
	EXPECT_STREQ("fd == 1 yes no", repeated("!", 16000, "fd == 1", ""));
	EXPECT_CONTAINS(repeated(" ", 16384, "fd == 1", ""), "16384 bytes at most");
	EXPECT_CONTAINS(repeated("fd == 1 || ", 255, "fd == 2", ""), "yes 255; fd == 2 yes no");
	EXPECT_CONTAINS(repeated("fd == 1 || ", 256, "fd == 2", ""), "256 comparisons at most");
	EXPECT_CONTAINS(repeated("", 4095, "path == ", "x"), "xx yes no");
	EXPECT_CONTAINS(repeated("", 4096, "path == ", "x"), "4096 bytes in all");
}

static const char *analysed(const char *text, int expected)
{
	struct spoor_filter filter;
	int ret;

	if (spoor_filter_compile(&filter, text, &sample_call, &sample_contexts, &sample_info,
				 &error))
		return "it does not compile";
	ret = spoor_filter_analyse(&filter, &sample_call, &sample_contexts, &sample_info, &error);
	spoor_filter_free(&filter);
	if (ret != expected)
		return "the wrong verdict";
	return ret ? error.text : "sound";
}

TEST(filters_that_can_never_match)
{
	static const char *const samples[][2] = {
		{ "procname == systemd-journald", "write \"systemd-journal\"" },
		{ "fd == 1 && comm ~ \"systemd-journald*\"", "write \"systemd-journal\"" },
		{ "procname ~ '*0123456789[a-c][!]]?\\*xy'", "match only its first 15" },
		{ "!(procname != 0123456789abcdef || fd == 1)", "keeps 15 bytes" },
		{ "flags < 0", "unsigned" },
		{ "flags <= -1", "unsigned" },
		{ "flags > 4294967295", "from 0 to 4294967295" },
		{ "fd < -2147483648", "from -2147483648 to 2147483647" },
		{ "fd == 1 && fd == 2", "no value of 'fd'" },
		{ "fd > 5 && tid == 1 && fd < 6", "no value of 'fd'" },
		{ "(fd == 1 || fd == 2) && fd < -1", "no value of 'fd'" },
		{ "fd == 1 && ret < 0 && ret >= 0", "no value of 'ret'" },
		{ "path == a && path == b", "no value of 'path'" },
		{ "path == a && path != a", "no value of 'path'" },
		{ "flags < 0 || procname == 0123456789abcdef", "can never match" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(samples); i++)
		EXPECT_CONTAINS(analysed(samples[i][0], -1), samples[i][1]);
}

TEST(tests_that_have_one_answer)
{
	EXPECT_CONTAINS(analysed("procname != systemd-journald", 1), "keeps 15 bytes");
	EXPECT_CONTAINS(analysed("procname == systemd-journald || fd == 1", 1), "keeps 15 bytes");
	EXPECT_CONTAINS(analysed("flags >= 0 && ret == 1", 1), "unsigned");
}

TEST(filters_that_can_match)
{
	static const char *const samples[] = {
		"procname == systemd-journal",
		"procname ~ '*0123456789[a-c][!]]?\\*x**'",
		"path == a-path-that-is-longer-than-a-name",
		"path == a && path == a && path != b",
		"path ~ 'a*' && path ~ '*b'",
		"flags == -1 && fd == -1",
		"fd > 5 && fd < 7",
		"fd > -2 && fd < 0",
		"fd <= -2147483648",
		"ret > 9223372036854775806",
		"pid == 1 && ctx.pid == 2",
		"(fd == 1 || fd == 3) && fd != 1",
		"fd == 1 && fd == 2 || tid == 1",
		"flags & 3 == 1 && flags > 1",
	};

	for (size_t i = 0; i < ARRAY_SIZE(samples); i++)
		EXPECT_STREQ("sound", analysed(samples[i], 0));
}

TEST_HARNESS_MAIN
