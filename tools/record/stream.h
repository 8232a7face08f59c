/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_RECORD_STREAM_H
#define SPOOR_RECORD_STREAM_H

#include "tools/record/channel.h"
#include "tools/record/writer.h"

/* A place in a ring's history, by its counts from the start. */
struct ring_position {
	uint64_t packets;
	uint64_t records;
	uint64_t dropped;
};

/**
 * struct stream - the reader of one ring
 * @channel: its channel
 * @writer: of the traces that its packets go to
 * @cpu: its CPU
 * @fd: from the module
 * @isolated: the CPU must not be interrupted, so it is polled and seldom flushed
 * @awaits_chunk: its next packet did not fit, so no consumer polls it until the next chunk
 * @file: in the current trace
 * @packet: a header that has been read, while its records have not
 * @has_packet: there is such a header
 * @peeked: bytes of records that have been written of the ring's open packet
 * @begun: the current trace has a packet of this stream
 * @listed: the current trace has had its file from the start
 * @overwritten: packets were overwritten before the first of the current trace
 * @window_begin: from when the current trace has all its events, or counts them as lost
 * @window_end: until when
 * @cut: the ring's counts when the current trace was cut
 * @origin: what the current trace counts from
 * @end: after the last packet written
 * @end_time: of that packet
 * @recorded: records written
 * @packets: packets written
 * @bytes: their size
 * @shortfall: bytes dropped since the ring last had room to spare
 * @worst_shortfall: the most that has come to
 * @packets_since_drop: how many have had no drops
 */
struct stream {
	const struct channel *channel;
	struct writer *writer;
	unsigned int cpu;
	int fd;
	bool isolated;
	bool awaits_chunk;
	struct stream_file file;

	struct spoor_packet packet;
	bool has_packet;
	uint32_t peeked;
	bool begun;
	bool listed;
	bool overwritten;
	uint64_t window_begin;
	uint64_t window_end;
	struct ring_position cut;
	struct ring_position origin;
	struct ring_position end;
	uint64_t end_time;

	uint64_t recorded;
	uint64_t packets;
	uint64_t bytes;
	uint64_t shortfall;
	uint64_t worst_shortfall;
	uint64_t packets_since_drop;
};

/* @list ends with a null pointer. Zeroed, the set is empty. */
struct stream_set {
	struct stream **list;
	size_t count;
};

#define for_each_stream(each, set) \
	for (struct stream **next = (set)->list, *(each); next && ((each) = *next); next++)

enum drained {
	DRAINED_ALL,
	DRAINED_SOME, /* it stopped at the limit, and there may be more */
	DRAINED_CHUNK_FULL,
	DRAINED_END, /* for good: the session has stopped, or the recording failed */
};

static inline bool stream_overwrites(const struct stream *stream)
{
	return stream->channel->options->overwrite;
}

/* The mean, in bytes. */
static inline uint64_t stream_record_size(const struct stream *stream)
{
	return stream->bytes / (stream->recorded ?: 1);
}

void stream_set_add(struct stream_set *set, struct stream *stream);
void streams_open(struct stream_set *streams, const struct channel *channel);
struct spoor_stream_status stream_status(const struct stream *stream);

void stream_begin_trace(struct stream *stream, bool online);
void stream_create_file(struct stream *stream, struct mover *mover);
void stream_close_file(struct stream *stream);
enum drained stream_drain(struct stream *stream, struct mover *mover, uint64_t limit);
enum drained stream_drain_open(struct stream *stream, struct mover *mover, void *buffer);

#endif
