// SPDX-License-Identifier: GPL-2.0
/*
 * The decoder for spoor's own traces. An event's fields stay where they lie in the packet, so all
 * that is done for a record is to find its end, and its place among the other streams' records.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/decode/decoders.h"
#include "tools/trace/parser.h"
#include "tools/trace/records.h"

struct stream {
	struct records records;
	enum event_type type; /* of what it has to give next */
	uint64_t dropped;     /* before the packet in hand */
	const struct part_stream *file;
};

struct heap_entry {
	uint64_t time;
	struct stream *stream;
};

struct merge {
	struct trace trace;
	struct heap_entry *heap; /* the streams that have more to give, with the earliest on top */
	size_t heap_size;
	bool started;
	struct stream *state; /* while it is being given, ahead of all else */
	struct stream *streams;
	size_t nr_streams;
	struct kind **kinds; /* by the index of their class; NULL until they occur */
};

static off_t packet_offset(const struct records *records)
{
	return records->packet_end - packet_bytes(&records->head);
}

static __attribute__((noreturn)) void die_of_fault(const struct merge *merge,
						   const struct stream *stream, off_t offset)
{
	errno = stream->records.error;
	if (errno)
		die_unreadable(stream->file->path);
	die_in_packet(merge->trace.part, stream->file->path, offset, stream->records.fault);
}

/* Records that were dropped come first, and have the time at which the packet before ended. */
static bool begin_packet(const struct merge *merge, struct stream *stream, uint64_t *time)
{
	struct records *records = &stream->records;
	struct spoor_packet previous = records->head;
	off_t offset = records->packet_end;

	if (records->fault)
		die_of_fault(merge, stream, packet_offset(records));
	if (offset == stream->file->size)
		return false;
	if (!records_begin(records, offset, stream->file->size, offset ? &previous : NULL))
		die_of_fault(merge, stream, offset);
	stream->type = EVENT_PACKET;
	*time = records->time;
	if (records->head.events_discarded == previous.events_discarded)
		return true;
	stream->type = EVENT_DROPPED;
	/* Some of those that a first packet counts may belong to packets that are not here. */
	stream->dropped = offset ? records->head.events_discarded - previous.events_discarded : 0;
	*time = offset ? previous.timestamp_end : records->time;
	return true;
}

/* Finds what the stream has to give next, and its time. Returns false at the stream's end. */
static inline __attribute__((always_inline)) bool step(const struct merge *merge,
						       struct stream *stream, uint64_t *time)
{
	if (stream->type == EVENT_DROPPED)
		stream->type = EVENT_PACKET;
	else if (records_next(&stream->records))
		stream->type = EVENT_RECORD;
	else
		return begin_packet(merge, stream, time);
	*time = stream->records.time;
	return true;
}

/* At equal times the streams keep their order, which is by channel and CPU. */
static inline bool precedes(const struct heap_entry *a, const struct heap_entry *b)
{
	return a->time < b->time || (a->time == b->time && a->stream < b->stream);
}

static inline void sift_down(struct merge *merge, size_t hole, struct heap_entry entry)
{
	struct heap_entry *heap = merge->heap;
	size_t child;

	for (; (child = 2 * hole + 1) < merge->heap_size; hole = child) {
		child += child + 1 < merge->heap_size && precedes(&heap[child + 1], &heap[child]);
		if (precedes(&entry, &heap[child]))
			break;
		heap[hole] = heap[child];
	}
	heap[hole] = entry;
}

static inline __attribute__((always_inline)) void give(struct merge *merge,
						       const struct stream *stream, uint64_t time)
{
	const struct records *records = &stream->records;
	struct trace *trace = &merge->trace;
	struct event *event = &trace->event;

	event->type = stream->type;
	event->clock = time;
	event->date = time + trace->schema.epoch_offset;
	event->cpu = records->head.cpu_id;
	event->lost = 0;
	event->thread = NULL;
	event->target = NULL;
	event->call = NULL;
	event->echo = false;
	if (__builtin_expect(stream->type == EVENT_RECORD, true)) {
		struct kind **kind = &merge->kinds[records->class->index];

		if (!*kind)
			*kind = trace_add_kind(trace, records->class);
		event->kind = *kind;
		event->scopes[SCOPE_CONTEXT] = records->context;
		event->scopes[SCOPE_PAYLOAD] = records->payload;
		return;
	}
	event->kind = NULL;
	event->lost = stream->type == EVENT_DROPPED ? stream->dropped : 0;
	trace->stream = stream->file->path;
	trace->packet = &records->head;
	trace->first_packet = !packet_offset(records);
}

/*
 * The state is read from /proc a little after the start, or at the end of a snapshot. It is given
 * first, so that threads have their names from the first event on.
 */
static bool give_first(struct merge *merge)
{
	const struct part *part = merge->trace.part;
	struct stream *state = merge->state;
	uint64_t time;

	if (state && (state->records.packet_end ? step(merge, state, &time) :
						  begin_packet(merge, state, &time))) {
		give(merge, state, part->end ? part->begin : time);
		return true;
	}
	merge->started = true;
	if (merge->heap_size)
		give(merge, merge->heap->stream, merge->heap->time);
	return merge->heap_size;
}

static bool merge_advance(struct trace *trace)
{
	struct merge *merge = (struct merge *)trace;
	struct heap_entry top;

	if (!merge->started)
		return give_first(merge);
	top.stream = merge->heap->stream;
	if (!step(merge, top.stream, &top.time)) {
		records_clear(&top.stream->records);
		if (!--merge->heap_size)
			return false;
		top = merge->heap[merge->heap_size];
	}
	sift_down(merge, 0, top);
	give(merge, merge->heap->stream, merge->heap->time);
	return true;
}

/* Return: the descriptor, or -1 if the whole trace has been removed meanwhile. */
static int open_file(const struct part *part, const char *path)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC), error = errno;

	if (fd >= 0 || (error == ENOENT && part_is_gone(part)))
		return fd;
	if (error == EMFILE)
		die("cannot open all the streams of '%s'\nRaise the limit with 'ulimit -n'.",
		    part->path);
	errno = error;
	die_unreadable(path);
}

static bool read_metadata(struct trace *trace)
{
	char *path = xasprintf("%s/" METADATA_FILE, trace->part->path);
	int fd = open_file(trace->part, path), failed;
	struct spoor_error error;

	if (fd >= 0) {
		failed = schema_read(&trace->schema, fd, &error);
		if (schema_number(&trace->schema, "spoor_format") > NEWEST_FORMAT)
			die("'%s' is in a newer format; read it with a newer spoor",
			    trace->part->path);
		if (failed)
			die_in_metadata(path, error.text);
		close(fd);
	}
	free(path);
	return fd >= 0;
}

static bool open_streams(struct merge *merge)
{
	const struct part *part = merge->trace.part;

	merge->streams = xcalloc(part->nr_streams, sizeof(*merge->streams));
	for (size_t i = 0; i < part->nr_streams; i++) {
		int fd = open_file(part, part->streams[i].path);

		if (fd < 0)
			return false;
		merge->streams[merge->nr_streams++] = (struct stream){
			.records = { .schema = &merge->trace.schema, .fd = fd },
			.file = &part->streams[i],
		};
	}
	return true;
}

static int by_ring(const void *left, const void *right)
{
	const struct stream *a = left, *b = right;

	return DESCENDING(b->records.head.stream_id, a->records.head.stream_id)	  ?:
		       DESCENDING(b->records.head.cpu_id, a->records.head.cpu_id) ?:
		       DESCENDING(b->file, a->file);
}

static bool is_state_stream(const struct stream *stream)
{
	return !strcmp(basename(stream->file->path), STATE_FILE);
}

static void build_heap(struct merge *merge)
{
	struct stream *stream, *end = merge->streams + merge->nr_streams;
	uint64_t time;

	for (stream = merge->streams; stream < end; stream++)
		if (!is_state_stream(stream))
			begin_packet(merge, stream, &time);
	qsort(merge->streams, merge->nr_streams, sizeof(*stream), by_ring);
	merge->heap = xcalloc(merge->nr_streams, sizeof(*merge->heap));
	for (stream = merge->streams; stream < end; stream++) {
		if (is_state_stream(stream))
			merge->state = stream;
		else
			merge->heap[merge->heap_size++] = (struct heap_entry){ stream->records.time,
									       stream };
	}
	for (size_t i = merge->heap_size / 2; i--;)
		sift_down(merge, i, merge->heap[i]);
}

static struct trace *merge_open(const struct part *part)
{
	struct merge *merge = xcalloc(1, sizeof(*merge));

	merge->trace.part = part;
	merge->trace.event.trace = &merge->trace;
	if (read_metadata(&merge->trace) && open_streams(merge))
		build_heap(merge);
	merge->kinds = xcalloc(merge->trace.schema.nr_classes, sizeof(*merge->kinds));
	return &merge->trace;
}

static void merge_close(struct trace *trace)
{
	struct merge *merge = (struct merge *)trace;

	for (size_t i = 0; i < merge->nr_streams; i++) {
		records_clear(&merge->streams[i].records);
		close(merge->streams[i].records.fd);
	}
	free(merge->streams);
	free(merge->heap);
	free(merge->kinds);
	free(merge);
}

const struct decoder native_decoder = {
	.open = merge_open,
	.advance = merge_advance,
	.close = merge_close,
};
