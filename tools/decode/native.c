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

#define BLOCK_SIZE 4096

struct native_stream {
	struct records records;
	enum event_type type; /* of what it has to give next */
	uint64_t dropped;     /* before the packet in hand */
	size_t index;	      /* among its part's */
	bool first_packet;    /* the one in hand has none before it */
	bool losing;	      /* it has given no record since it told of a loss */
	bool in_heap;
};

struct heap_entry {
	uint64_t time;
	struct native_stream *stream;
};

struct merge {
	struct trace trace;
	struct heap_entry *heap; /* the streams that have more to give, with the earliest on top */
	size_t heap_size;
	bool started;
	struct native_stream *state; /* while it is being given, ahead of all else */
	struct native_stream **streams;
	size_t nr_streams;
	struct kind **kinds; /* by the index of their class; NULL until they occur */
};

static const struct part_stream *file_of(const struct merge *merge,
					 const struct native_stream *stream)
{
	return &merge->trace.part->streams[stream->index];
}

static off_t packet_offset(const struct records *records)
{
	return records->packet_end - packet_bytes(&records->head);
}

static __attribute__((noreturn)) void die_of_fault(const struct merge *merge,
						   const struct native_stream *stream, off_t offset)
{
	errno = stream->records.error;
	if (errno)
		die_unreadable(file_of(merge, stream)->path);
	die_in_packet(merge->trace.part, file_of(merge, stream)->path, offset,
		      stream->records.fault);
}

/* Records that were dropped come first, and have the time at which the packet before ended. */
static bool begin_packet(const struct merge *merge, struct native_stream *stream, uint64_t *time)
{
	const struct part_stream *file = file_of(merge, stream);
	struct records *records = &stream->records;
	struct spoor_packet previous = records->head;
	off_t offset = records->packet_end;

	if (stream->type == EVENT_RECORD)
		stream->losing = false;
	if (records->fault)
		die_of_fault(merge, stream, packet_offset(records));
	if (merge->trace.part->piped) {
		records->fd = file->fd;
		/* Where a file system cannot give the room back, the file merely grows. */
		if (offset >= BLOCK_SIZE && !merge->trace.part->read_again)
			fallocate(file->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
				  offset - offset % BLOCK_SIZE);
	}
	if (offset == file->size)
		return false;
	stream->first_packet = !previous.magic;
	if (!records_begin(records, offset, file->size, stream->first_packet ? NULL : &previous))
		die_of_fault(merge, stream, offset);
	stream->type = EVENT_PACKET;
	*time = records->time;
	if (records->head.events_discarded == previous.events_discarded) {
		/* Only a record shows that a loss has ended. */
		if (merge->trace.independent && !stream->losing && stream != merge->state &&
		    records->head.timestamp_end < merge->trace.wanted_from)
			records_skip_packet(records);
		return true;
	}
	stream->type = EVENT_DROPPED;
	stream->losing = true;
	/* Some of those that a first packet counts may belong to packets that are not here. */
	stream->dropped = 0;
	if (!stream->first_packet) {
		stream->dropped = records->head.events_discarded - previous.events_discarded;
		*time = previous.timestamp_end;
	}
	return true;
}

static enum weight weight_of(const struct merge *merge, const struct records *records)
{
	const struct kind *kind = merge->kinds[records->class->index];

	return kind && records->time < merge->trace.wanted_from ? kind->weight : WEIGHT_ESSENTIAL;
}

/* Within the run that the record in hand begins, moves to the last of the heaviest records. */
static __attribute__((noinline)) void skip_in_run(const struct merge *merge,
						  struct records *records)
{
	struct records_place here = records_tell(records), target = here;
	enum weight weight, heaviest = WEIGHT_ESSENTIAL;
	const struct field *tid;
	int64_t thread;

	if (!weight_of(merge, records))
		return;
	tid = merge->kinds[records->class->index]->tid;
	thread = load_number(&tid->load, records->context + tid->offset);
	while (records_look_ahead(records) && (weight = weight_of(merge, records)) &&
	       load_number(&tid->load, records->context + tid->offset) == thread) {
		if (weight >= heaviest) {
			heaviest = weight;
			target = here;
		}
		here = records_tell(records);
	}
	records_seek(records, target);
}

/* Finds what the stream has to give next, and its time. Returns false at the stream's end. */
static inline __attribute__((always_inline)) bool step(const struct merge *merge,
						       struct native_stream *stream, uint64_t *time)
{
	if (stream->records.time < merge->trace.wanted_from && stream->type == EVENT_RECORD)
		skip_in_run(merge, &stream->records);
	if (stream->type == EVENT_DROPPED)
		stream->type = EVENT_PACKET;
	else if (records_next(&stream->records))
		stream->type = EVENT_RECORD;
	else
		return begin_packet(merge, stream, time);
	*time = stream->records.time;
	return true;
}

/* At equal times the streams go by channel and CPU. */
static bool wins_tie(const struct native_stream *a, const struct native_stream *b)
{
	const struct spoor_packet *left = &a->records.head, *right = &b->records.head;

	if (left->stream_id != right->stream_id)
		return left->stream_id < right->stream_id;
	return left->cpu_id != right->cpu_id ? left->cpu_id < right->cpu_id : a->index < b->index;
}

static inline bool precedes(const struct heap_entry *a, const struct heap_entry *b)
{
	if (__builtin_expect(a->time == b->time, false))
		return wins_tie(a->stream, b->stream);
	return a->time < b->time;
}

static void heap_add(struct merge *merge, struct heap_entry entry)
{
	struct heap_entry *heap = merge->heap;
	size_t hole = merge->heap_size++;

	for (; hole && precedes(&entry, &heap[(hole - 1) / 2]); hole = (hole - 1) / 2)
		heap[hole] = heap[(hole - 1) / 2];
	heap[hole] = entry;
	entry.stream->in_heap = true;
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
						       const struct native_stream *stream,
						       uint64_t time)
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
	trace->stream = file_of(merge, stream)->path;
	trace->packet = &records->head;
	trace->first_packet = stream->first_packet;
}

/*
 * The state is read from /proc a little after the start, or at the end of a snapshot. It is given
 * first, so that threads have their names from the first event on. It must not hold back a loss
 * that began before the part's first record, while the part before was still being written.
 */
static bool give_first(struct merge *merge)
{
	const struct part *part = merge->trace.part;
	struct native_stream *state = merge->state;
	uint64_t time;

	if (state && (state->records.packet_end ? step(merge, state, &time) :
						  begin_packet(merge, state, &time))) {
		if (part->end)
			time = MIN(part->begin, merge->heap_size ? merge->heap->time : UINT64_MAX);
		give(merge, state, time);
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
		top.stream->in_heap = false;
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
	const struct part *part = trace->part;
	char *path = xasprintf("%s/" METADATA_FILE, part->path);
	int fd = part->piped ? part->metadata_fd : open_file(part, path), failed;
	struct spoor_error error;

	if (fd >= 0) {
		failed = schema_read(&trace->schema, fd, &error);
		if (schema_number(&trace->schema, "spoor_format") > NEWEST_FORMAT)
			die("'%s' is in a newer format; read it with a newer spoor", part->path);
		if (failed)
			die_in_metadata(path, error.text);
		if (!part->piped)
			close(fd);
	}
	free(path);
	return fd >= 0;
}

/* Opens those of the part's streams that are new. */
static bool open_streams(struct merge *merge)
{
	const struct part *part = merge->trace.part;

	while (merge->nr_streams < part->nr_streams) {
		const struct part_stream *file = &part->streams[merge->nr_streams];
		int fd = part->piped ? file->fd : open_file(part, file->path);
		struct native_stream *stream;

		if (fd < 0 && !part->piped)
			return false;
		stream = xcalloc(1, sizeof(*stream));
		stream->records.schema = &merge->trace.schema;
		stream->records.fd = fd;
		stream->records.head = file->before;
		stream->type = EVENT_PACKET;
		stream->index = merge->nr_streams;
		merge->heap = xgrow(merge->heap, merge->nr_streams, sizeof(*merge->heap));
		merge->streams = xgrow(merge->streams, merge->nr_streams, sizeof(void *));
		merge->streams[merge->nr_streams++] = stream;
	}
	return true;
}

/* Takes in every stream that has a packet to begin. */
static void fill_heap(struct merge *merge)
{
	for (size_t i = 0; i < merge->nr_streams; i++) {
		const struct part_stream *file = &merge->trace.part->streams[i];
		struct heap_entry entry = { .stream = merge->streams[i] };

		if (entry.stream->in_heap || entry.stream->records.packet_end == file->size)
			continue;
		if (is_state_file(file))
			merge->state = entry.stream;
		else if (begin_packet(merge, entry.stream, &entry.time))
			heap_add(merge, entry);
	}
}

static struct trace *merge_open(const struct part *part)
{
	struct merge *merge = xcalloc(1, sizeof(*merge));

	merge->trace.part = part;
	merge->trace.event.trace = &merge->trace;
	if (read_metadata(&merge->trace) && open_streams(merge))
		fill_heap(merge);
	merge->kinds = xcalloc(merge->trace.schema.nr_classes, sizeof(void *));
	return &merge->trace;
}

void native_resume(struct trace *trace)
{
	struct merge *merge = (struct merge *)trace;

	open_streams(merge);
	fill_heap(merge);
	if (!merge->started || !merge->heap_size)
		return;
	give(merge, merge->heap->stream, merge->heap->time);
	trace->ended = false;
}

static void merge_close(struct trace *trace)
{
	struct merge *merge = (struct merge *)trace;

	for (size_t i = 0; i < merge->nr_streams; i++) {
		records_clear(&merge->streams[i]->records);
		if (!trace->part->piped)
			close(merge->streams[i]->records.fd);
		free(merge->streams[i]);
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
