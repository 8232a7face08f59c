/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A strict reader of packets and records. Whatever breaks the format fails the test: sizes,
 * counts, packet numbers, an unknown id, or a time that goes back or leaves its packet.
 */
#ifndef SELFTESTS_DECODE_H
#define SELFTESTS_DECODE_H

#include "abi/spoor_packet.h"
#include "raw.h"

/* A place in a stream, or in all of a channel's streams, one CPU after another. */
struct cursor {
	/* The current packet and record */
	struct spoor_packet packet;
	const struct layout *event;
	unsigned int id;
	uint64_t time;
	const char *context, *fields, *end;

	/* Totals so far: the packets seen, their records, and the losses that they report */
	uint64_t packets, records, dropped, overwritten;

	struct channel *channel;
	int next_cpu;
	const char *next_packet, *data_end;
	unsigned int records_left;
	bool in_stream;
};

struct cursor cursor_on_data(struct channel *channel, const void *data, size_t size);
struct cursor cursor_on_channel(struct channel *channel);
void cursor_continue(struct cursor *cursor, const void *data, size_t size);
bool next_packet(struct cursor *cursor);
bool next_record(struct cursor *cursor);

/* Of the current record. A name is one of its fields, or else of its context, as "$name" is. */
bool record_is(const struct cursor *cursor, const char *event);
int64_t field_int(const struct cursor *cursor, const char *name);
int64_t field_element(const struct cursor *cursor, const char *name, size_t index);
const void *field_bytes(const struct cursor *cursor, const char *name, size_t *size);
const char *field_text(const struct cursor *cursor, const char *name);

size_t count_records(struct channel *channel, const char *event);
struct channel *trace_open(const char *dir, const char *name, const char *contexts);

#endif
