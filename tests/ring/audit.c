// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "audit.h"

#define TIME_MASK ((1U << SPOOR_TIME_BITS) - 1)

/* As a CTF reader does: a compact time is the next one with those low bits. */
static const char *read_header(const char *at, u64 *time, size_t *id)
{
	const bool big = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
	struct spoor_extended_header extended;
	u32 word;

	memcpy(&word, at, sizeof(word));
	*id = big ? word >> SPOOR_TIME_BITS : word & SPOOR_ID_EXTENDED;
	if (*id != SPOOR_ID_EXTENDED) {
		*time += ((big ? word : word >> SPOOR_ID_BITS) - *time) & TIME_MASK;
		return at + sizeof(word);
	}
	memcpy(&extended, at, sizeof(extended));
	REQUIRE(extended.timestamp >= *time, "time goes back within a packet");
	*time = extended.timestamp;
	*id = extended.id;
	return at + sizeof(extended);
}

/* It goes on from the last peek, and knows no more of what came before than a new packet would. */
static void audit_records(const struct audit *audit, const struct spoor_packet *packet,
			  const char *bytes)
{
	const char *at = bytes + (audit->peeked.content_size / 8 ?: sizeof(*packet));
	const char *end = bytes + packet->content_size / 8;
	u64 time = audit->peeked.timestamp_end ?: packet->timestamp_begin;
	size_t size;

	for (u32 i = audit->peeked.records; i < packet->records; i++, at += size) {
		REQUIRE(at + sizeof(u32) <= end, "a packet has fewer records than it says");
		at = read_header(at, &time, &size);
		REQUIRE(at + size <= end, "a record runs past its packet");
		audit_record(at, size, time);
	}
	REQUIRE(at == end, "a packet has more than its records");
	REQUIRE(time <= packet->timestamp_end, "a record is later than its packet's end");
}

void audit_packet(struct audit *audit, const struct ring *ring, const struct spoor_packet *packet)
{
	u64 before = audit->read + audit->overwritten;
	u64 skipped = packet->packet_seq_num - audit->next;

	REQUIRE(packet->magic == SPOOR_PACKET_MAGIC && packet->stream_id == STREAM_ID &&
			packet->cpu_id == RING_CPU && packet->packet_size == packet->content_size,
		"a packet's header is not filled in");
	REQUIRE(packet->content_size / 8 <= ring->subbuf_size, "a packet is too large");
	REQUIRE(packet->packet_seq_num >= audit->next, "a packet comes twice or out of turn");
	REQUIRE(packet->timestamp_begin >= audit->time, "time goes back between packets");
	REQUIRE(packet->events_discarded >= audit->dropped, "the count of drops goes back");
	REQUIRE(skipped ? packet->records_before >= before + skipped :
			  packet->records_before == before,
		"the count of earlier records is wrong");
	audit_records(audit, packet, (const char *)packet);

	audit->peeked = (struct spoor_packet){};
	audit->next = packet->packet_seq_num + 1;
	audit->packets_lost += skipped;
	audit->time = packet->timestamp_end;
	audit->dropped = packet->events_discarded;
	audit->overwritten += packet->records_before - before;
	audit->read += packet->records;
	REQUIRE(ring->read == audit->read && ring->overwritten == audit->overwritten,
		"the ring's counts differ from its packets'");
}

/* Return: whether the reader has now seen every record that was begun. */
bool audit_peek(struct audit *audit, const struct ring *ring)
{
	struct ring_view view;

	if (!ring_peek(ring, &view))
		return false;
	REQUIRE(view.header.packet_seq_num == audit->next &&
			view.header.records_before == audit->read,
		"a peek shows the wrong packet");
	REQUIRE(view.header.timestamp_begin >= audit->time, "time goes back at a peek");
	if (view.packet) {
		audit_records(audit, &view.header, view.packet);
		audit->nr_peeks += audit->peeked.records &&
				   view.header.records > audit->peeked.records;
		audit->peeked = view.header;
	} else {
		audit->time = view.header.timestamp_end;
	}
	return view.complete;
}

void audit_drain(struct audit *audit, struct ring *ring)
{
	struct spoor_packet *packet;

	while ((packet = ring_take(ring)))
		audit_packet(audit, ring, packet);
}

/* End the stream as the module does, once the writers have @made records and seen @dropped. */
void audit_finish(struct audit *audit, struct ring *ring, u64 made, u64 dropped)
{
	struct spoor_packet last;

	REQUIRE(ring_flush(ring, read_clock()) == ring_produced(ring),
		"a flush leaves a packet unpublished");
	REQUIRE(!ring_is_open(ring), "the ring is open after a flush");
	audit_drain(audit, ring);
	REQUIRE(ring->written == audit->read + audit->overwritten, "written is not read plus lost");
	if (ring_has_unreported_drops(ring)) {
		ring_report_drops(ring, &last, read_clock());
		audit_packet(audit, ring, &last);
	}
	REQUIRE(!ring_has_unreported_drops(ring), "drops are reported for ever");
	REQUIRE(audit->dropped == dropped, "the drops are miscounted");
	REQUIRE(audit->read + audit->overwritten + audit->dropped == made, "records have vanished");
}

static void *allocate(size_t size)
{
	void *memory;

	REQUIRE(!posix_memalign(&memory, 64, size), "out of memory");
	return memset(memory, 0, size);
}

/* With no sub-buffers, the ring is left unpopulated. It is never freed. */
struct ring *ring_create(u32 subbuf_size, u32 nr_subbufs, const atomic_t *hold)
{
	struct ring *ring = allocate(sizeof(*ring));
	void **subbufs;

	ring_init(ring, STREAM_ID, RING_CPU, subbuf_size, hold);
	if (!nr_subbufs)
		return ring;
	subbufs = allocate((nr_subbufs + 1) * sizeof(*subbufs));
	for (u32 i = 0; i <= nr_subbufs; i++)
		subbufs[i] = allocate(subbuf_size);
	ring_populate(ring, nr_subbufs, allocate(nr_subbufs * sizeof(u64)), subbufs);
	return ring;
}
