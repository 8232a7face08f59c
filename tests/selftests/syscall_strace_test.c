// SPDX-License-Identifier: GPL-2.0
/* One run of a real program, seen by strace and by spoor at once. */
#include <inttypes.h>

#include "kselftest_harness.h"
#include "calls.h"

struct views {
	char *lines;
	struct cursor at;
	pid_t pid;
};

/* Move to the program's next record. */
static bool next_own(struct views *views)
{
	while (next_record(&views->at)) {
		if (field_int(&views->at, "tid") == views->pid)
			return true;
	}
	return false;
}

/* Both views are left just before the program's exec. */
static struct views watch_program(const char *options)
{
	struct tracing tracing = tracing_prepare();
	const char *dir = scratch_dir();
	struct views views, ahead;

	CHECK(!run("cd %s && mkdir -p from/sub && echo text >from/file && ln -s file from/link",
		   dir));
	tracing.channel = channel_create(tracing.session, 0, 1 << 20, 4);
	channel_context(tracing.channel, "tid");
	tracing_add_all(tracing, SPOOR_PROBE_SYSCALL);
	session_start(tracing.session);
	CHECK(!run("cd %s && exec strace -f -s 4096 -o calls %s /bin/cp -a from to", dir, options));
	views.at = tracing_finish(tracing);
	views.lines = read_file(format("%s/calls", dir), NULL);
	views.pid = atoi(views.lines);

	for (ahead = views; next_own(&ahead); views = ahead) {
		if (record_is(&ahead.at, "syscall_entry_execve"))
			return views;
	}
	fail("the trace has no execve by %d", views.pid);
}

/* The next line that is a call, from its name on. */
static char *next_call(struct views *views)
{
	char *line = next_line(&views->lines);

	CHECK(line);
	line += strspn(line, "0123456789 ");
	return *line == '+' ? NULL : line;
}

static char *event_name(const char *part, const char *line)
{
	return format("syscall_%s_%.*s", part, (int)strcspn(line, "("), line);
}

static bool same_result(const char *text, int64_t ret)
{
	if (*text == '-')
		return ret < 0 && strerrorname_np(-ret) && strstr(text, strerrorname_np(-ret));
	return strtoull(text, NULL, 0) == ret;
}

static const char *as_in_strace(const struct cursor *at, const char *field)
{
	int status = field_int(at, format("%s_status", field));

	if (status == SPOOR_READ_NULL)
		return "NULL";
	return format("\"%s\"", status == SPOOR_READ_EMPTY ? "" : field_text(at, field));
}

static bool has_strace(void)
{
	return !run("command -v strace >/dev/null");
}

TEST(names_numbers_and_results_agree)
{
	struct views views;
	int calls = 0;

	if (!has_strace())
		SKIP(return, "strace is not installed");
	views = watch_program("-e raw=all");

	for (char *line; (line = next_call(&views)); calls++) {
		char *word = strchr(line, '(') + 1, *result = strrchr(line, '=') + 2;
		const struct spoor_field *field;
		int64_t ret;

		ASSERT_TRUE(next_own(&views));
		ASSERT_STREQ(event_name("entry", line), views.at.event->name);
		for (field = views.at.event->fields; *word != ')'; field++) {
			uint64_t value = strtoull(word, &word, 0);
			uint64_t mask = ~0ULL >> (64 - 8 * field->size);

			ASSERT_LT(field, views.at.event->fields + views.at.event->nr_fields);
			/* strace shows the two registers that hold it. */
			if (field->size > sizeof(long))
				value |= strtoull(word + strlen(", "), &word, 0) << 32;
			if (!(field->flags & SPOOR_FIELD_TEXT))
				EXPECT_EQ(value & mask, field_int(&views.at, field->name) & mask)
			TH_LOG("%s of %s", field->name, line);
			word += strspn(word, ", ");
		}
		if (*result == '?')
			continue;

		ASSERT_TRUE(next_own(&views));
		ASSERT_STREQ(event_name("exit", line), views.at.event->name);
		ret = field_int(&views.at, "ret");
		EXPECT_TRUE(same_result(result, ret)) TH_LOG("%s is not %" PRId64, line, ret);
	}
	EXPECT_FALSE(next_own(&views));
	EXPECT_GT(calls, 50);
}

TEST(paths_agree)
{
	struct views views;
	int paths = 0;

	if (!has_strace())
		SKIP(return, "strace is not installed");
	views = watch_program("");

	for (char *line; (line = next_call(&views));) {
		struct cursor entry;

		ASSERT_TRUE(next_own(&views));
		entry = views.at;
		ASSERT_STREQ(event_name("entry", line), entry.event->name);
		if (!next_own(&views))
			break;

		for (int i = 0; i < entry.event->nr_fields; i++) {
			const char *name = entry.event->fields[i].name;
			char *status = format("%s_status", name);
			const struct cursor *has = &entry;

			if (!(entry.event->fields[i].flags & SPOOR_FIELD_TEXT) ||
			    !strcmp(name, "argv") || layout_find(entry.event, status) < 0)
				continue;
			if (field_int(&views.at, status) != SPOOR_READ_NONE)
				has = &views.at;
			EXPECT_TRUE(strstr(line, as_in_strace(has, name)))
			TH_LOG("%s is not in %s", as_in_strace(has, name), line);
			paths++;
		}
	}
	EXPECT_GT(paths, 20);
}

TEST_HARNESS_MAIN
