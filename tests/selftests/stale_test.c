// SPDX-License-Identifier: GPL-2.0
/*
 * No record shows a byte of an earlier one. Before each piece of work, everything that a record
 * passes through is filled with poison: the ring, the scratch space, and the bridge's buffer.
 */
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "busy.h"
#include "decode.h"
#include "kselftest_harness.h"
#include "sample.h"

#define POISON	    ((char)0xa5)
#define SUBBUF_SIZE 65536
#define SUBBUFS	    16
#define SYSTEMS	    "sched signal task block net tcp sock skb writeback timer ext4 jbd2 spoor_sample"

static char poison[SPOOR_MARK_MAX + 1];
static size_t compiled, bridged, calls, careless;

/* These carry the poison. */
static bool is_carrier(const struct cursor *cursor)
{
	return record_is(cursor, "mark") || record_is(cursor, "sample_large") ||
	       record_is(cursor, "syscall_entry_renameat2");
}

static void flush_and_drain(struct stream *stream)
{
	MUST(REQUEST(stream->fd, SPOOR_FLUSH, 0));
	stream_drain(stream);
}

static void spread_poison(struct stream *stream)
{
	for (int packet = 0; packet < SUBBUFS + 2; packet++) {
		for (size_t i = 0; i < SUBBUF_SIZE / sizeof(poison); i++)
			mark(poison);
		stream_drain(stream);
	}
	for (int i = 0; i < 16; i++)
		sample_fire("large %d %c", 4000 - 99 * i, POISON);
	syscall(SYS_renameat2, -1, poison, -1, poison, -1);
	flush_and_drain(stream);
}

/* Calls whose pointers lead nowhere, or whose results never come. */
static void make_failing_calls(void)
{
	char *untouched = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const void *pointers[] = { NULL, (void *)8, untouched, "", "/nonexistent" };
	socklen_t length = 100;

	for (size_t i = 0; i < ARRAY_SIZE(pointers); i++) {
		syscall(SYS_openat, -1, pointers[i], O_RDONLY);
		syscall(SYS_execve, pointers[i], pointers[i % 3], NULL);
		syscall(SYS_connect, -1, pointers[i], 1);
		syscall(SYS_accept4, -1, pointers[i], &length, 0);
		syscall(SYS_pipe2, pointers[i], -1);
		syscall(SYS_clock_nanosleep, -1, 0, pointers[i % 3], NULL);
	}
	sample_fire("careless 0");
	sample_fire("odd 1 a");
}

/* By chance, one byte in 256 is the poison. Four in a row are not chance, nor is one in text. */
static void check_record(const struct cursor *cursor)
{
	bool is_bridged = cursor->event->traits & SPOOR_TRAIT_BRIDGED;

	if (memmem(cursor->context, cursor->end - cursor->context, poison, 4))
		fail("%s has poison in it", cursor->event->name);
	for (unsigned int i = 0; i < cursor->event->nr_fields; i++) {
		const struct spoor_field *field = &cursor->event->fields[i];
		size_t size;
		const char *text = field_bytes(cursor, field->name, &size);

		if (field->flags & SPOOR_FIELD_TEXT && memchr(text, POISON, size))
			fail("%s has poison in %s", cursor->event->name, field->name);
	}
	careless += record_is(cursor, "sample_careless");

	if (!strncmp(cursor->event->name, "syscall_", strlen("syscall_")))
		calls++;
	else if (is_bridged)
		bridged++;
	else
		compiled++;
}

static void record_in_poison(struct spoor_add_event event)
{
	const char *dir = busy_mount();
	int session = session_create(0);
	struct channel *channel = channel_create(session, 0, SUBBUF_SIZE, SUBBUFS);
	struct cursor cursor = cursor_on_channel(channel);
	char *sources, *source;

	memset(poison, POISON, SPOOR_MARK_MAX);
	sample_load();
	channel_context(channel, "procname");
	channel_add_syscalls(channel, event);
	channel_add(channel, SPOOR_PROBE_MARK, "mark");
	for (sources = tracepoints_of(SYSTEMS); (source = next_line(&sources)); event.id = 0) {
		strcpy(event.source, source);
		MUST(channel_try_add(channel, &event));
	}
	pin_to_cpu(0);
	session_start(session);

	for (int round = 0; round < 3; round++) {
		spread_poison(channel_stream(channel, 0));
		make_failing_calls();
		spread_poison(channel_stream(channel, 0));
		busy_round(dir);
	}
	session_stop(session);
	channel_drain(channel);
	while (next_record(&cursor))
		if (!is_carrier(&cursor))
			check_record(&cursor);
	CHECK(compiled > 300 && bridged > 100 && calls > 300 && careless == 3);
}

TEST(records_written_in_place)
{
	SKIP_WITHOUT(BRIDGE);
	record_in_poison((struct spoor_add_event){});
}

TEST(records_built_aside)
{
	SKIP_WITHOUT(BRIDGE);
	record_in_poison((struct spoor_add_event){ .filters = { filter_passing_all() } });
}

TEST_HARNESS_MAIN
