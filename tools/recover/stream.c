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
 * struct writing - a stream file being made
 * @ring: its source
 * @records: the walk that checks each packet where it has been written
 * @size: of the packets that have been accepted
 * @previous: the last of them, as it was written
 * @source: the same in the ring
 */
struct writing {
	const struct dump_ring *ring;
	struct records records;
	off_t size;
	struct spoor_packet previous;
	const struct ring_packet *source;
};

static int write_head(const struct writing *writing, const struct spoor_packet *head)
{
	struct spoor_packet bytes = packet_in_order(*head, writing->records.schema->swapped);
	off_t offset = writing->size;

	return write_fully(writing->records.fd, &bytes, sizeof(bytes), &offset);
}

static int accept_packet(struct writing *writing, const struct spoor_packet *head)
{
	int err = write_head(writing, head);

	writing->size += packet_bytes(head);
	writing->previous = *head;
	return err;
}

static struct spoor_packet next_empty(const struct writing *writing, uint64_t begin, uint64_t end)
{
	const struct spoor_packet *previous = &writing->previous;

	return (struct spoor_packet){
		.magic = SPOOR_PACKET_MAGIC,
		.stream_id = writing->ring->stream_id,
		.records_before = previous->records_before + previous->records,
		.cpu_id = writing->ring->cpu,
		.timestamp_begin = begin,
		.timestamp_end = end,
		.content_size = sizeof(*previous) * 8,
		.packet_size = sizeof(*previous) * 8,
		.packet_seq_num = writing->size ? previous->packet_seq_num + 1 : 0,
		.events_discarded = previous->events_discarded,
	};
}

static struct spoor_packet restate(const struct writing *writing, const struct ring_packet *packet)
{
	const struct ring_packet *before = writing->source;
	const struct spoor_packet *found = &packet->head;
	struct spoor_packet head = next_empty(writing, found->timestamp_begin, MAX_PACKET_TIME);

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
static bool walk(struct writing *writing, struct spoor_packet *head, bool is_open)
{
	struct records *records = &writing->records;

	if (!records_begin(records, writing->size, writing->size + packet_bytes(head),
			   writing->size ? &writing->previous : NULL))
		return false;
	while (!(is_open && !records->left) && records_next(records))
		;
	if (is_open && !records->fault) {
		head->content_size =
			(records->offset - (records->end - records->at) - writing->size) * 8;
		head->packet_size = head->content_size;
		head->timestamp_end = records->time;
	}
	return !records->fault;
}

/* Return: 0, DAMAGED or a negative errno. */
static int add_packet(struct writing *writing, const struct ring_packet *packet)
{
	const struct dump_ring *ring = writing->ring;
	struct spoor_packet head = restate(writing, packet);
	int ret;

	if (packet->is_lost || packet_fault(&head, NULL, ring->subbuf_size))
		return DAMAGED;
	ret = table_copy(ring->table, packet->word, packet_bytes(&head), writing->records.fd,
			 writing->size);
	ret = ret ?: write_head(writing, &head);
	if (ret)
		return ret;
	if (!walk(writing, &head, packet->is_open))
		return writing->records.error ? -writing->records.error : DAMAGED;
	writing->source = packet;
	return accept_packet(writing, &head);
}

static int add_packets(struct writing *writing, struct recovered_stream *stream)
{
	const struct dump_ring *ring = writing->ring;
	uint64_t whole_until = 0;
	bool has_begun = false;

	for (size_t i = 0; i < ring->nr_packets; i++) {
		const struct ring_packet *packet = &ring->packets[i];
		int ret = packet->head.records || packet->is_lost ? add_packet(writing, packet) : 0;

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
		stream->end = MAX(stream->begin, writing->previous.timestamp_end);
	else
		stream->begin = stream->end;
	return 0;
}

/* Babeltrace counts drops only from one packet to the next, so they get one on either side. */
static int write_stream(struct writing *writing, struct recovered_stream *stream)
{
	const struct dump_ring *ring = writing->ring;
	uint64_t lost = ring->dropped + ring->nr_torn, time = stream->begin;
	struct spoor_packet empty;
	int err = 0;

	if (lost) {
		if (ring->nr_packets && ring->packets->head.records)
			time = MIN(time, ring->packets->head.timestamp_begin);
		empty = next_empty(writing, time, time);
		err = accept_packet(writing, &empty);
	}
	err = err ?: add_packets(writing, stream);
	if (err || lost <= writing->previous.events_discarded)
		return err;
	time = writing->previous.timestamp_end;
	empty = next_empty(writing, time, MAX(time, stream->end));
	empty.events_discarded = lost;
	return accept_packet(writing, &empty);
}

int recover_stream(struct recovered_stream *stream, const struct dump_ring *ring,
		   const struct schema *schema, int fd)
{
	struct writing writing = { ring, { .schema = schema, .fd = fd } };
	int err = write_stream(&writing, stream);

	records_clear(&writing.records);
	if (err)
		return err;
	return ftruncate(fd, writing.size) ? -errno : 0;
}
