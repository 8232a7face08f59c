/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The walk through a packet's records, which the decoder and "spoor repair" share. It reads the
 * file through a small buffer, so a large packet takes no more memory than a small one, and a file
 * that shrinks gives a fault where a mapping would give a signal.
 */
#ifndef SPOOR_TRACE_RECORDS_H
#define SPOOR_TRACE_RECORDS_H

#include <sys/types.h>

#include "tools/trace/packet.h"
#include "tools/trace/schema.h"

#define COMPACT_HEADER_SIZE ((SPOOR_ID_BITS + SPOOR_TIME_BITS) / 8)

/* Set @schema and @fd, and zero the rest. */
struct records {
	/* The record in hand. Its bytes last until the next call, and LOAD_SIZE more can be read. */
	uint64_t time;
	const struct event_class *class;
	const unsigned char *context, *payload;

	/* The bytes of this packet that are read and not yet walked. */
	const unsigned char *at, *end;
	uint32_t left; /* records in this packet */
	const struct stream_class *stream;
	const struct schema *schema;
	struct spoor_packet head;
	const char *fault; /* completes "the packet at byte N ...", or is NULL */
	int error;	   /* the errno behind that fault, if a read failed */

	int fd;
	off_t offset, packet_end; /* in the file, of @end and of the next packet */
	unsigned char *buffer;
	size_t buffer_size;
};

/**
 * records_begin() - check the header of a packet, and get ready for its first record
 * @records: the walk
 * @offset: of the packet in the file
 * @size: of the file
 * @previous: as for packet_fault(); it may be the walk's own @head
 *
 * Return: false if there is a fault.
 */
bool records_begin(struct records *records, off_t offset, off_t size,
		   const struct spoor_packet *previous);

/* As records_begin(), but it walks all the packet's records too. */
bool records_check_packet(struct records *records, off_t offset, off_t size,
			  const struct spoor_packet *previous);

/* Frees the buffer. The file stays open. */
void records_clear(struct records *records);

/* records_next() and records_look_ahead() for any record at all. */
bool records_next_slowly(struct records *records);
bool records_look_ahead_slowly(struct records *records);

/* Reads the id in a header, and the time that it has if it is compact. */
static inline uint32_t compact_header(const struct records *records, uint64_t *time)
{
	const uint32_t time_mask = (1U << SPOOR_TIME_BITS) - 1;
	uint32_t word;

	memcpy(&word, records->at, sizeof(word));
	if (records->schema->swapped)
		word = bswap_32(word);
	if (records->schema->big_endian)
		word = word << SPOOR_ID_BITS | word >> SPOOR_TIME_BITS;
	*time = records->time + (((word >> SPOOR_ID_BITS) - (uint32_t)records->time) & time_mask);
	return word & SPOOR_ID_EXTENDED;
}

/* Most records have a compact header and a fixed size, and lie whole in the buffer. */
static inline bool records_next_quickly(struct records *records)
{
	const struct event_class *class;
	uint64_t time;
	uint32_t id = compact_header(records, &time);

	class = id < records->stream->nr_ids ? records->stream->classes[id] : NULL;
	if (__builtin_expect(!class || id == SPOOR_ID_EXTENDED || class->dynamic ||
				     !records->left ||
				     COMPACT_HEADER_SIZE + class->size >
					     (size_t)(records->end - records->at) ||
				     time > records->head.timestamp_end,
			     false))
		return false;
	records->time = time;
	records->class = class;
	records->context = records->at + COMPACT_HEADER_SIZE;
	records->payload = records->context + class->context_size;
	records->at = records->context + class->size;
	records->left--;
	return true;
}

/* Moves to the next record. Returns false at the end of the packet, or with a fault. */
static inline bool records_next(struct records *records)
{
	return records_next_quickly(records) || records_next_slowly(records);
}

/* A place between two records, which lasts until the buffer is next filled. */
struct records_place {
	const unsigned char *at;
	uint64_t time;
	uint32_t left;
};

static inline struct records_place records_tell(const struct records *records)
{
	return (struct records_place){ records->at, records->time, records->left };
}

static inline void records_seek(struct records *records, struct records_place place)
{
	records->at = place.at;
	records->time = place.time;
	records->left = place.left;
}

/* As records_next(), but it never fills the buffer, and leaves a fault to be met again. */
static inline bool records_look_ahead(struct records *records)
{
	return records_next_quickly(records) || records_look_ahead_slowly(records);
}

/* Moves to the end of a packet that has just been begun. */
static inline void records_skip_packet(struct records *records)
{
	records->left = 0;
	records->offset = records->packet_end;
}

#endif
