// SPDX-License-Identifier: GPL-2.0
/*
 * Moves a ring's packets to its file. Only a packet's header passes through
 * here, to have its counts restated from the beginning of the chunk or the
 * snapshot: each trace then tells of its own losses, and of no other's.
 *
 * For a reader that is waiting, the ring's open packet is written in pieces, each
 * as a packet of its own. That needs no interrupt, and wastes none of the ring.
 */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "tools/record/failure.h"
#include "tools/record/stream.h"

void stream_set_add(struct stream_set *set, struct stream *stream)
{
	set->list = xreallocarray(set->list, set->count + 2, sizeof(struct stream *));
	set->list[set->count++] = stream;
	set->list[set->count] = NULL;
}

/* Any other ring is flushed, which costs nothing for each record. */
static bool is_peekable(const struct channel *channel, bool isolated)
{
	const struct session *session = channel->session;

	return session->options->live ||
	       (session->options->to_stdout && isolated && !channel->options->overwrite &&
		session->info.features & SPOOR_FEATURE_LIVE);
}

static struct stream *stream_open(const struct channel *channel, unsigned int cpu)
{
	struct stream *stream = xcalloc(1, sizeof(*stream));
	bool isolated = channel->session->host.isolated[cpu];
	unsigned int flags = is_peekable(channel, isolated) ? SPOOR_STREAM_PEEKABLE : 0;

	if (isolated || channel->options->overwrite)
		flags |= SPOOR_STREAM_NO_WAKEUPS;
	stream->channel = channel;
	stream->cpu = cpu;
	stream->isolated = isolated;
	stream->file.fd = -1;
	stream_file_name(channel->options->name, cpu, stream->file.name);
	stream->fd = channel_open_stream(channel, cpu, flags);
	return stream;
}

/**
 * streams_open() - open a channel's stream on each CPU that may ever record
 * @streams: gains them
 * @channel: the channel
 */
void streams_open(struct stream_set *streams, const struct channel *channel)
{
	for (unsigned int cpu = 0; cpu < channel->session->host.nr_cpus; cpu++)
		if (session_records_cpu(channel->session, cpu))
			stream_set_add(streams, stream_open(channel, cpu));
}

/**
 * stream_status() - ask for a ring's counts
 * @stream: the stream
 *
 * Return: the counts. The call cannot fail on an open stream.
 */
struct spoor_stream_status stream_status(const struct stream *stream)
{
	struct spoor_stream_status status = {};

	spoor_get_stream_status(stream->fd, &status);
	return status;
}

/**
 * stream_begin_trace() - count from here, in a new file
 * @stream: whose trace has just begun
 * @online: its CPU is; if not, the file waits for a packet
 */
void stream_begin_trace(struct stream *stream, bool online)
{
	uint64_t started = stream->channel->session->started;

	stream->origin = stream->end;
	stream->begun = false;
	stream->listed = online;
	stream->overwritten = false;
	stream->end_time = stream->end_time ?: started;
	stream->window_end = stream->window_end ?: started;
	stream->window_begin = stream->window_end;
}

/**
 * stream_create_file() - make the file that a trace lists, even if no packet ever comes
 * @stream: whose trace has its metadata
 * @mover: the calling thread's
 */
void stream_create_file(struct stream *stream, struct mover *mover)
{
	if (stream->listed &&
	    writer_append(stream->writer, &stream->file, &(struct payload){}, mover))
		stream_close_file(stream);
}

void stream_close_file(struct stream *stream)
{
	writer_check(stream->writer, stream_file_close(&stream->file));
}

/* The records follow @packet in memory if it was peeked at, and else are still in the ring. */
static bool write_packet(struct stream *stream, struct mover *mover,
			 const struct spoor_packet *packet, bool peeked)
{
	size_t size = packet->packet_size / 8, in_memory = peeked ? size : sizeof(*packet);
	struct payload payload = { packet, in_memory, stream->fd, size - in_memory };

	if (!writer_append(stream->writer, &stream->file, &payload, mover))
		return false;
	stream->packets++;
	stream->bytes += packet->packet_size / 8;
	stream->recorded += packet->records;
	return true;
}

/* Babeltrace counts drops only from one packet to the next, so a first packet must have none. */
static bool needs_empty_packet(const struct stream *stream)
{
	return !stream->begun && stream->packet.events_discarded != stream->origin.dropped;
}

static bool write_empty_packet(struct stream *stream, struct mover *mover)
{
	uint64_t time = MIN(stream->end_time, stream->packet.timestamp_begin);
	struct spoor_packet empty = {
		.magic = SPOOR_PACKET_MAGIC,
		.stream_id = stream->packet.stream_id,
		.timestamp_begin = time,
		.timestamp_end = time,
		.content_size = sizeof(empty) * 8,
		.packet_size = sizeof(empty) * 8,
		.cpu_id = stream->cpu,
	};

	/* It takes the number 0, so the others move up. */
	stream->origin.packets--;
	return write_packet(stream, mover, &empty, false);
}

/* Drops less than a lap of the ring apart are one burst, which a larger ring had to hold whole. */
static void measure_burst(struct stream *stream)
{
	uint64_t dropped = stream->packet.events_discarded - stream->end.dropped;

	if (!dropped) {
		if (++stream->packets_since_drop > stream->channel->nr_subbufs)
			stream->shortfall = 0;
		return;
	}
	stream->packets_since_drop = 0;
	stream->shortfall += dropped * stream_record_size(stream);
	stream->worst_shortfall = MAX(stream->worst_shortfall, stream->shortfall);
}

/* @peeked has the records behind room for a header, or is NULL if they are in the ring. */
static bool move_packet(struct stream *stream, struct mover *mover, struct spoor_packet *peeked)
{
	const struct spoor_packet *packet = &stream->packet;
	struct spoor_packet own, *restated = peeked ?: &own;

	*restated = *packet;
	if (!stream->begun && packet->packet_seq_num != stream->end.packets) {
		stream->overwritten = true;
		stream->window_begin = MAX(stream->window_begin, packet->timestamp_begin);
	}
	if (needs_empty_packet(stream) && !write_empty_packet(stream, mover))
		return false;
	restated->packet_seq_num -= stream->origin.packets;
	restated->records_before -= stream->origin.records;
	restated->events_discarded -= stream->origin.dropped;
	if (!write_packet(stream, mover, restated, peeked))
		return false;

	measure_burst(stream);
	/* A piece takes a number of its own, so the others move up. */
	stream->origin.packets -= !!peeked;
	stream->peeked = peeked ? stream->peeked + packet->packet_size / 8 - sizeof(*packet) : 0;
	stream->end = (struct ring_position){
		.packets = packet->packet_seq_num + !peeked,
		.records = packet->records_before + packet->records,
		.dropped = packet->events_discarded,
	};
	stream->end_time = packet->timestamp_end;
	stream->window_end = MAX(stream->window_end, packet->timestamp_end);
	stream->begun = true;
	stream->has_packet = false;
	return true;
}

static bool reserve_room(const struct stream *stream)
{
	uint64_t size = stream->packet.packet_size / 8;

	if (needs_empty_packet(stream))
		size += sizeof(stream->packet);
	return writer_reserve(stream->writer, size);
}

/* Takes out of the header in hand what has been written of its packet. */
static void leave_out_peeked(struct stream *stream)
{
	struct spoor_packet *packet = &stream->packet;

	packet->events_discarded = MAX(packet->events_discarded, stream->end.dropped);
	if (!stream->peeked)
		return;
	packet->records -= stream->end.records - packet->records_before;
	packet->records_before = stream->end.records;
	packet->timestamp_begin = stream->end_time;
	packet->packet_size -= stream->peeked * 8ULL;
	packet->content_size = packet->packet_size;
}

static bool skip_peeked(struct stream *stream)
{
	char sink[BUFSIZ];

	for (size_t rest = stream->peeked; rest; rest -= MIN(rest, sizeof(sink))) {
		int err = read_fully(stream->fd, sink, MIN(rest, sizeof(sink)));

		if (err) {
			fail_recording("cannot read the ring %s: %s", stream->file.name,
				       strerror(-err));
			return false;
		}
	}
	return true;
}

static enum drained drain(struct stream *stream, struct mover *mover, uint64_t limit)
{
	while (!recording_failed()) {
		if (stream->end.packets >= limit)
			return DRAINED_SOME;
		if (!stream->has_packet) {
			ssize_t got = read(stream->fd, &stream->packet, sizeof(stream->packet));

			if (got < 0 && errno == EINTR)
				continue;
			if (got < 0 && errno == EAGAIN)
				return DRAINED_ALL;
			if (got < 0)
				fail_recording("cannot read the ring %s: %m", stream->file.name);
			if (got <= 0 || !skip_peeked(stream))
				break;
			leave_out_peeked(stream);
			stream->has_packet = true;
		}
		if (!reserve_room(stream))
			return DRAINED_CHUNK_FULL;
		if (!move_packet(stream, mover, NULL))
			break;
	}
	return DRAINED_END;
}

/**
 * stream_drain() - write the packets that are ready
 * @stream: which no other thread is draining
 * @mover: the calling thread's
 * @limit: the number, in the ring's own count, of the first packet to leave
 *
 * Return: why it stopped.
 */
enum drained stream_drain(struct stream *stream, struct mover *mover, uint64_t limit)
{
	enum drained drained = drain(stream, mover, limit);

	if (stream->writer->reopen_files)
		stream_close_file(stream);
	return drained;
}

/**
 * stream_drain_open() - write the records and the drops that no finished packet has yet
 * @stream: which no other thread is draining
 * @mover: the calling thread's
 * @buffer: room for a sub-buffer
 *
 * Return: DRAINED_ALL if no record that had been begun is left.
 */
enum drained stream_drain_open(struct stream *stream, struct mover *mover, void *buffer)
{
	int complete = stream->has_packet ? -EAGAIN :
					    spoor_peek(stream->fd, stream->peeked, buffer);

	if (complete < 0)
		return DRAINED_SOME;
	stream->packet = *(struct spoor_packet *)buffer;
	leave_out_peeked(stream);
	if (stream->packet.records || stream->packet.events_discarded != stream->end.dropped) {
		/* A ring that has had no record has no time of its own. */
		stream->packet.timestamp_begin = stream->packet.timestamp_begin ?: stream->end_time;
		stream->packet.timestamp_end = stream->packet.timestamp_end ?: stream->end_time;
		if (!reserve_room(stream))
			return DRAINED_CHUNK_FULL;
		if (recording_failed() || !move_packet(stream, mover, buffer))
			return DRAINED_END;
	}
	if (stream->writer->reopen_files)
		stream_close_file(stream);
	return complete ? DRAINED_ALL : DRAINED_SOME;
}
