/* SPDX-License-Identifier: GPL-2.0 */
/* What the tests of system calls and kprobes share: a session that follows the test itself. */
#ifndef SELFTESTS_CALLS_H
#define SELFTESTS_CALLS_H

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "decode.h"

struct tracing {
	int session;
	struct channel *channel;
};

/* The test and its children stay on one CPU, so that their records are in order. */
static inline struct tracing tracing_prepare(void)
{
	struct tracing tracing = { .session = session_create(0) };

	pin_to_cpu(0);
	session_follow(tracing.session, getpid());
	tracing.channel = channel_create(tracing.session, 0, 256 << 10, 4);
	channel_context(tracing.channel, "tid");
	return tracing;
}

/* @names are separated by spaces. */
static inline void tracing_add(struct tracing tracing, unsigned int probe, const char *names)
{
	char *list = strdup(names);

	while (list)
		channel_add(tracing.channel, probe, strsep(&list, " "));
}

static inline void tracing_add_all(struct tracing tracing, unsigned int probe)
{
	struct spoor_get_syscall call = { .size = sizeof(call), .probe = probe };

	for (; !ioctl(raw_device(), SPOOR_GET_SYSCALL, &call); call.number++)
		channel_add(tracing.channel, probe, call.source);
	channel_add(tracing.channel, probe, "unknown");
}

/* Add calls that record @size bytes of their data. */
static inline void tracing_add_data(struct tracing tracing, unsigned int probe, const char *names,
				    uint32_t size)
{
	struct spoor_syscall_params params = { size };
	char *list = strdup(names);

	while (list) {
		struct spoor_add_event event = { .probe = probe,
						 .params = (uintptr_t)&params,
						 .params_size = sizeof(params) };

		strcpy(event.source, strsep(&list, " "));
		MUST(channel_try_add(tracing.channel, &event));
	}
}

/* Add a source with the one test "field OP value" on a part; @text is the value if not NULL. */
static inline void tracing_add_filtered(struct tracing tracing, unsigned int probe,
					const char *source, unsigned int part, const char *field,
					unsigned int op, uint64_t value, const char *text)
{
	struct spoor_add_event event = { .probe = probe };
	struct spoor_test test = {
		.op = op,
		.index = MUST(layout_find(raw_describe(probe, source, part), field)),
		.if_true = SPOOR_TEST_ACCEPT,
		.if_false = SPOOR_TEST_REJECT,
		.value = value,
	};

	snprintf(event.source, sizeof(event.source), "%s", source);
	event.filters[part] = (struct spoor_program){
		.tests = (uintptr_t)&test,
		.text = (uintptr_t)text,
		.nr_tests = 1,
		.text_size = text ? strlen(text) + 1 : 0,
	};
	MUST(channel_try_add(tracing.channel, &event));
}

static inline struct tracing trace_calls(const char *names)
{
	struct tracing tracing = tracing_prepare();

	tracing_add(tracing, SPOOR_PROBE_SYSCALL, names);
	session_start(tracing.session);
	return tracing;
}

static inline struct cursor tracing_finish(struct tracing tracing)
{
	session_stop(tracing.session);
	channel_drain(tracing.channel);
	return cursor_on_channel(tracing.channel);
}

/* A string in a page that is mapped but not yet in the page table. */
static inline char *untouched(const char *text)
{
	int fd = MUST(memfd_create("untouched", 0));
	char *page;

	CHECK(write(fd, text, strlen(text) + 1) == strlen(text) + 1);
	page = mmap(NULL, strlen(text) + 1, PROT_READ, MAP_SHARED, fd, 0);
	CHECK(page != MAP_FAILED);
	close(fd);
	return page;
}

/* The elements of an array, as "1 2 3". */
static inline char *elements(const struct cursor *at, const char *name)
{
	const struct spoor_field *field = &at->event->fields[MUST(layout_find(at->event, name))];
	char *text = "";
	size_t size;

	field_bytes(at, name, &size);
	for (size_t i = 0; i < size / field->size; i++)
		text = format("%s%s%lld", text, i ? " " : "",
			      (long long)field_element(at, name, i));
	return text;
}

/* These are about the cursor "at". */
#define NEXT(wanted)                                  \
	do {                                          \
		ASSERT_TRUE(next_record(&at));        \
		ASSERT_STREQ(wanted, at.event->name); \
	} while (0)
#define NO_MORE()		 EXPECT_STREQ("", next_record(&at) ? at.event->name : "")
#define INT_IS(field, value)	 EXPECT_EQ((int64_t)(value), field_int(&at, field))
#define STATUS_IS(field, status) INT_IS(field "_status", SPOOR_READ_##status)
#define LIST_IS(field, ...)	 EXPECT_STREQ(format(__VA_ARGS__), elements(&at, field))
#define TO_EXIT(call)                        \
	do {                                 \
		NEXT("syscall_entry_" call); \
		NEXT("syscall_exit_" call);  \
	} while (0)
#define TEXT_IS(field, status, text)                          \
	do {                                                  \
		INT_IS(field "_status", SPOOR_READ_##status); \
		EXPECT_STREQ(text, field_text(&at, field));   \
	} while (0)

#endif
