// SPDX-License-Identifier: GPL-2.0
/* Counts of packets and records are restated from the first packet that is kept. */
#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

#include "tools/recover/stream.h"
#include "tools/trace/mover.h"
#include "tools/trace/records.h"

#define DAMAGED 1

/**
 * struct stream_writer - a stream file being made
 * @ring: its source
 * @records: the walk that checks each packet where it has been written
 * @size: of the packets that have been accepted
 * @previous: the last of them, as it was written
 * @source: the same in the ring
 */
struct stream_writer {
	const struct dump_ring *ring;
	struct records records;
	off_t size;
	struct spoor_packet previous;
	const struct ring_packet *source;
};

static int write_head(const struct stream_writer *writer, const struct spoor_packet *head)
{
	struct spoor_packet bytes = packet_in_order(*head, writer->records.schema->swapped);
	off_t offset = writer->size;

	return write_fully(writer->records.fd, &bytes, sizeof(bytes), &offset);
}

static int accept_packet(struct stream_writer *writer, const struct spoor_packet *head)
{
	int err = write_head(writer, head);

	writer->size += packet_bytes(head);
	writer->previous = *head;
	return err;
}

static struct spoor_packet next_empty(const struct stream_writer *writer, uint64_t begin,
				      uint64_t end)
{
	const struct spoor_packet *previous = &writer->previous;

	return (struct spoor_packet){
		.magic = SPOOR_PACKET_MAGIC,
		.stream_id = writer->ring->stream_id,
		.records_before = previous->records_before + previous->records,
		.cpu_id = writer->ring->cpu,
		.timestamp_begin = begin,
		.timestamp_end = end,
		.content_size = sizeof(*previous) * 8,
		.packet_size = sizeof(*previous) * 8,
		.packet_seq_num = writer->size ? previous->packet_seq_num + 1 : 0,
		.events_discarded = previous->events_discarded,
	};
}

static struct spoor_packet restate(const struct stream_writer *writer,
				   const struct ring_packet *packet)
{
	const struct ring_packet *before = writer->source;
	const struct spoor_packet *found = &packet->head;
	struct spoor_packet head = next_empty(writer, found->timestamp_begin, MAX_PACKET_TIME);

	head.records = found->records;
	head.content_size = found->content_size;
	head.packet_size = found->content_size;
	if (!packet->is_open) {
		head.timestamp_end = found->timestamp_end;
		head.events_discarded = found->events_discarded;
	}
	if (before)
		head.packet_seq_num += found->packet_seq_num - before->head.packet_seq_num - 1;
	if (before && packet->is_published)
		head.records_before += found->records_before - before->head.records_before -
				       before->head.records;
	return head;
}

/* An open packet ends where its last whole record does. */
static bool walk(struct stream_writer *writer, struct spoor_packet *head, bool is_open)
{
	struct records *records = &writer->records;

	if (!records_begin(records, writer->size, writer->size + packet_bytes(head),
			   writer->size ? &writer->previous : NULL))
		return false;
	while (!(is_open && !records->left) && records_next(records))
		;
	if (is_open && !records->fault) {
		head->content_size =
			(records->offset - (records->end - records->at) - writer->size) * 8;
		head->packet_size = head->content_size;
		head->timestamp_end = records->time;
	}
	return !records->fault;
}

/* Return: 0, DAMAGED or a negative errno. */
static int add_packet(struct stream_writer *writer, const struct ring_packet *packet)
{
	const struct dump_ring *ring = writer->ring;
	struct spoor_packet head = restate(writer, packet);
	int ret;

	if (packet->is_lost || packet_fault(&head, NULL, ring->subbuf_size))
		return DAMAGED;
	ret = table_copy(ring->table, packet->word, packet_bytes(&head), writer->records.fd,
			 writer->size);
	ret = ret ?: write_head(writer, &head);
	if (ret)
		return ret;
	if (!walk(writer, &head, packet->is_open))
		return writer->records.error ? -writer->records.error : DAMAGED;
	writer->source = packet;
	return accept_packet(writer, &head);
}

static int add_packets(struct stream_writer *writer, struct recovered_stream *stream)
{
	const struct dump_ring *ring = writer->ring;
	uint64_t whole_until = 0;
	bool has_begun = false;

	for (size_t i = 0; i < ring->nr_packets; i++) {
		const struct ring_packet *packet = &ring->packets[i];
		int ret = packet->head.records || packet->is_lost ? add_packet(writer, packet) : 0;

		if (ret < 0)
			return ret;
		stream->nr_damaged += ret == DAMAGED;
		if (ret == DAMAGED)
			continue;
		if (!has_begun && packet->head.packet_seq_num)
			stream->begin = packet->head.records ? packet->head.timestamp_begin :
							       ring->last;
		has_begun = true;
		stream->records += packet->head.records;
		whole_until = packet->head.packet_seq_num + 1;
	}
	if (whole_until == ring->nr_whole)
		return 0;
	stream->nr_damaged += !stream->nr_damaged;
	if (has_begun)
		stream->end = MAX(stream->begin, writer->previous.timestamp_end);
	else
		stream->begin = stream->end;
	return 0;
}

/* Babeltrace counts drops only from one packet to the next, so they get one on either side. */
static int write_stream(struct stream_writer *writer, struct recovered_stream *stream)
{
	const struct dump_ring *ring = writer->ring;
	uint64_t lost = ring->dropped + ring->nr_torn, time = stream->begin;
	struct spoor_packet empty;
	int err = 0;

	if (lost) {
		if (ring->nr_packets && ring->packets->head.records)
			time = MIN(time, ring->packets->head.timestamp_begin);
		empty = next_empty(writer, time, time);
		err = accept_packet(writer, &empty);
	}
	err = err ?: add_packets(writer, stream);
	if (err || lost <= writer->previous.events_discarded)
		return err;
	time = writer->previous.timestamp_end;
	empty = next_empty(writer, time, MAX(time, stream->end));
	empty.events_discarded = lost;
	return accept_packet(writer, &empty);
}

int recover_stream(struct recovered_stream *stream, const struct dump_ring *ring,
		   const struct schema *schema, int fd)
{
	struct stream_writer writer = { ring, { .schema = schema, .fd = fd } };
	int err = write_stream(&writer, stream);

	records_clear(&writer.records);
	if (err)
		return err;
	return ftruncate(fd, writer.size) ? -errno : 0;
}
