// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "tools/trace/records.h"

/* Large enough to make few calls, and small enough for the buffers of many CPUs to stay cached. */
#define READ_SIZE (64 << 10)

static const char overrun[] = "has a record that runs past its end";

static bool fail(struct records *records, const char *fault)
{
	records->fault = fault;
	return false;
}

static bool read_at(struct records *records, void *data, size_t size, off_t offset)
{
	ssize_t got = pread(records->fd, data, size, offset);

	if (got < 0) {
		records->error = errno;
		return fail(records, "cannot be read");
	}
	return (size_t)got == size || fail(records, packet_cut_short);
}

/* Moves what is not yet walked to the front of a buffer of at least @size bytes. */
static void make_room(struct records *records, size_t size)
{
	size_t kept = records->end - records->at;

	if (kept)
		memmove(records->buffer, records->at, kept);
	if (size > records->buffer_size) {
		records->buffer = xreallocarray(records->buffer, size + LOAD_SIZE, 1);
		records->buffer_size = size;
	}
	records->at = records->buffer;
	records->end = records->buffer + kept;
}

static bool refill(struct records *records, uint64_t needed)
{
	size_t kept = records->end - records->at, size;
	uint64_t available = kept + (records->packet_end - records->offset);

	if (needed > available)
		return fail(records, overrun);
	size = MAX(MIN(available, READ_SIZE), needed);
	make_room(records, size);
	if (!read_at(records, records->buffer + kept, size - kept, records->offset))
		return false;
	memset(records->buffer + size, 0, LOAD_SIZE);
	records->offset += size - kept;
	records->end = records->buffer + size;
	return true;
}

/* Makes sure that the buffer holds so many bytes of the record, which may move. */
static bool need(struct records *records, uint64_t size)
{
	return size <= (size_t)(records->end - records->at) || refill(records, size);
}

/* Adds to @size that of the structure which begins so far into the record. */
static bool add_structure(struct records *records, const struct type *type, uint64_t *size)
{
	const struct schema_member *member;
	uint64_t begin = *size;

	*size += type->size;
	if (!need(records, *size))
		return false;
	for (member = type->dynamic; member; member = member->next)
		*size += (uint64_t)member->element_size *
			 member_count(member, records->at + begin, records->schema->swapped);
	return need(records, *size);
}

static bool read_header(struct records *records, uint64_t *size)
{
	const struct stream_class *stream = records->stream;
	struct spoor_extended_header header;
	uint64_t time;
	uint32_t id;

	*size = COMPACT_HEADER_SIZE;
	if (!need(records, *size))
		return false;
	id = compact_header(records, &time);
	if (id == SPOOR_ID_EXTENDED) {
		*size = sizeof(header);
		if (!need(records, *size))
			return false;
		memcpy(&header, records->at, sizeof(header));
		id = records->schema->swapped ? bswap_16(header.id) : header.id;
		time = records->schema->swapped ? bswap_64(header.timestamp) : header.timestamp;
	}
	if (id >= stream->nr_ids || !stream->classes[id])
		return fail(records, "has a record of an event that the metadata does not declare");
	if (time < records->time || time > records->head.timestamp_end)
		return fail(records, "has a record with an impossible time");
	records->class = stream->classes[id];
	records->time = time;
	return true;
}

bool records_next_slowly(struct records *records)
{
	bool at_end = records->at == records->end && records->offset == records->packet_end;
	const struct type *context = records->stream->context;
	uint64_t header_size, payload_offset, size;

	if (at_end != !records->left)
		return fail(records, "does not hold as many records as it says");
	if (at_end || !read_header(records, &header_size))
		return false;
	payload_offset = header_size;
	if (context && !add_structure(records, context, &payload_offset))
		return false;
	size = payload_offset;
	if (!add_structure(records, records->class->payload, &size))
		return false;
	records->context = records->at + header_size;
	records->payload = records->at + payload_offset;
	records->at += size;
	records->left--;
	return true;
}

bool records_look_ahead_slowly(struct records *records)
{
	off_t offset = records->offset;
	bool found;

	/* The packet seems to end with the buffer, so nothing more is read. */
	records->offset = records->packet_end;
	found = records_next_slowly(records);
	records->offset = offset;
	records->fault = NULL;
	return found;
}

bool records_begin(struct records *records, off_t offset, off_t size,
		   const struct spoor_packet *previous)
{
	static const unsigned char nothing[LOAD_SIZE];
	struct spoor_packet head;
	bool swapped;

	if (!read_at(records, &head, sizeof(head), offset))
		return false;
	swapped = packet_load(&head, &head);
	records->fault = packet_fault(&head, previous, size - offset);
	if (records->fault)
		return false;
	if (swapped != records->schema->swapped)
		return fail(records, "is not in the byte order of the metadata");
	records->stream = schema_stream(records->schema, head.stream_id);
	if (!records->stream)
		return fail(records, "is of a channel that the metadata does not declare");
	records->head = head;
	records->time = head.timestamp_begin;
	records->left = head.records;
	records->offset = offset + sizeof(head);
	records->packet_end = offset + packet_bytes(&head);
	records->at = nothing;
	records->end = nothing;
	return true;
}

bool records_check_packet(struct records *records, off_t offset, off_t size,
			  const struct spoor_packet *previous)
{
	if (!records_begin(records, offset, size, previous))
		return false;
	while (records_next(records))
		;
	return !records->fault;
}

void records_clear(struct records *records)
{
	free(records->buffer);
	records->buffer = NULL;
	records->buffer_size = 0;
}
