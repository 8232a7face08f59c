// SPDX-License-Identifier: GPL-2.0
/*
 * Moves a ring's packets to its file. Only a packet's header passes through
 * here, to have its counts restated from the beginning of the chunk or the
 * snapshot: each trace then tells of its own losses, and of no other's.
 */
#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "tools/record/recording.h"

static struct trace_dir *trace_of(struct recording *recording, const struct stream *stream)
{
	return stream_overwrites(stream) ? &recording->snapshot : &recording->continuous;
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

static bool append(struct recording *recording, struct stream *stream, struct mover *mover,
		   const struct payload *payload)
{
	struct trace_output *output = recording->output;

	return check_output(recording, output->append(output, trace_of(recording, stream),
						      &stream->file, payload, mover));
}

/**
 * stream_begin_trace() - count from here, in a new file
 * @recording: the recording
 * @stream: whose trace has just begun
 * @online: its CPU is; if not, the file waits for a packet
 */
void stream_begin_trace(struct recording *recording, struct stream *stream, bool online)
{
	stream->origin = stream->end;
	stream->begun = false;
	stream->listed = online;
	stream->overwritten = false;
	stream->end_time = stream->end_time ?: recording->started;
	stream->window_end = stream->window_end ?: recording->started;
	stream->window_begin = stream->window_end;
}

/**
 * stream_create_file() - make the file that a trace lists, even if no packet ever comes
 * @recording: the recording
 * @stream: whose trace has its metadata
 */
void stream_create_file(struct recording *recording, struct stream *stream)
{
	if (stream->listed && append(recording, stream, &recording->mover, &(struct payload){}))
		check_output(recording, stream_file_close(&stream->file));
}

static bool write_packet(struct recording *recording, struct stream *stream, struct mover *mover,
			 const struct spoor_packet *packet)
{
	struct payload payload = {
		.head = packet,
		.head_size = sizeof(*packet),
		.source = stream->fd,
		.rest = packet->packet_size / 8 - sizeof(*packet),
	};

	if (!append(recording, stream, mover, &payload))
		return false;
	stream->packets++;
	stream->bytes += packet->packet_size / 8;
	stream->recorded += packet->records;
	return true;
}

/* Babeltrace counts drops only from one packet to the next, so a first packet must have none. */
static bool needs_lead(const struct stream *stream)
{
	return !stream->begun && stream->packet.events_discarded != stream->origin.dropped;
}

static bool write_lead(struct recording *recording, struct stream *stream, struct mover *mover)
{
	uint64_t time = MIN(stream->end_time, stream->packet.timestamp_begin);
	struct spoor_packet lead = {
		.magic = SPOOR_PACKET_MAGIC,
		.stream_id = stream->packet.stream_id,
		.timestamp_begin = time,
		.timestamp_end = time,
		.content_size = sizeof(lead) * 8,
		.packet_size = sizeof(lead) * 8,
		.cpu_id = stream->cpu,
	};

	/* It takes the number 0, so the others move up. */
	stream->origin.packets--;
	return write_packet(recording, stream, mover, &lead);
}

/* Drops less than a lap of the ring apart are one burst, which a larger ring had to hold whole. */
static void weigh_drops(struct stream *stream)
{
	uint64_t dropped = stream->packet.events_discarded - stream->end.dropped;

	if (!dropped) {
		if (++stream->calm > stream->channel->nr_subbufs)
			stream->shortfall = 0;
		return;
	}
	stream->calm = 0;
	stream->shortfall += dropped * stream_record_size(stream);
	stream->worst_shortfall = MAX(stream->worst_shortfall, stream->shortfall);
}

static bool move_packet(struct recording *recording, struct stream *stream, struct mover *mover)
{
	const struct spoor_packet *packet = &stream->packet;
	struct spoor_packet restated = *packet;

	if (!stream->begun && packet->packet_seq_num != stream->end.packets) {
		stream->overwritten = true;
		stream->window_begin = MAX(stream->window_begin, packet->timestamp_begin);
	}
	if (needs_lead(stream) && !write_lead(recording, stream, mover))
		return false;
	restated.packet_seq_num -= stream->origin.packets;
	restated.records_before -= stream->origin.records;
	restated.events_discarded -= stream->origin.dropped;
	if (!write_packet(recording, stream, mover, &restated))
		return false;

	weigh_drops(stream);
	stream->end = (struct position){
		.packets = packet->packet_seq_num + 1,
		.records = packet->records_before + packet->records,
		.dropped = packet->events_discarded,
	};
	stream->end_time = packet->timestamp_end;
	stream->window_end = MAX(stream->window_end, packet->timestamp_end);
	stream->begun = true;
	stream->has_packet = false;
	return true;
}

/* An empty chunk takes a packet of any size. */
static bool find_room(struct recording *recording, const struct stream *stream)
{
	uint64_t limit = recording->options.rotate_size;
	uint64_t size = stream->packet.packet_size / 8;
	unsigned long long used;

	if (!limit || stream_overwrites(stream))
		return true;
	if (needs_lead(stream))
		size += sizeof(stream->packet);
	used = recording->chunk_bytes;
	do {
		if (used && used + size > limit)
			return false;
	} while (!atomic_compare_exchange_weak(&recording->chunk_bytes, &used, used + size));
	return true;
}

static enum drained drain(struct recording *recording, struct stream *stream, struct mover *mover,
			  uint64_t limit)
{
	while (!recording->failed) {
		if (stream->end.packets >= limit)
			return DRAINED_SOME;
		if (!stream->has_packet) {
			ssize_t got = read(stream->fd, &stream->packet, sizeof(stream->packet));

			if (got < 0 && errno == EINTR)
				continue;
			if (got < 0 && errno == EAGAIN)
				return DRAINED_ALL;
			if (got < 0)
				recording_fail(recording, "cannot read the ring %s: %m",
					       stream->file.name);
			if (got <= 0)
				break;
			stream->has_packet = true;
		}
		if (!find_room(recording, stream))
			return DRAINED_CHUNK_FULL;
		if (!move_packet(recording, stream, mover))
			break;
	}
	return DRAINED_END;
}

/**
 * stream_drain() - write the packets that are ready
 * @recording: the recording
 * @stream: which no other thread is draining
 * @mover: the calling thread's
 * @limit: the number, in the ring's own count, of the first packet to leave
 *
 * Return: why it stopped.
 */
enum drained stream_drain(struct recording *recording, struct stream *stream, struct mover *mover,
			  uint64_t limit)
{
	enum drained drained = drain(recording, stream, mover, limit);

	if (recording->frugal || stream_overwrites(stream))
		check_output(recording, stream_file_close(&stream->file));
	return drained;
}
