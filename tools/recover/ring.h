/* SPDX-License-Identifier: GPL-2.0 */
/* The state in which a ring was left, and which packets it holds. docs/ring.md has the reasons. */
#ifndef SPOOR_RECOVER_RING_H
#define SPOOR_RECOVER_RING_H

#include "abi/spoor_packet.h"
#include "tools/recover/tables.h"

/**
 * struct ring_packet - a packet that lies in a sub-buffer
 * @head: as far as it is known. The ring has stamped only those that it has published.
 * @word: the index in the ring's table of its first page
 * @is_published: so @head has the true records_before
 * @is_unread: no reader has taken it
 * @is_open: @head has no end, and the records that it counts may be followed by a torn one
 * @is_lost: its header is not in the dump
 */
struct ring_packet {
	struct spoor_packet head;
	uint64_t word;
	bool is_published, is_unread, is_open, is_lost;
};

/**
 * struct dump_ring - one CPU's ring of one channel
 * @table: leads to it
 * @stream_id: its channel
 * @cpu: its CPU
 * @subbuf_size: in bytes
 * @last: the time of its latest record
 * @dropped: records that it had counted as dropped
 * @nr_whole: packets that it had opened, up to the one with the last whole record
 * @nr_torn: records after that one
 * @packets: those of the @nr_whole that are still there, oldest first
 * @nr_packets: how many
 */
struct dump_ring {
	const struct dump_table *table;
	uint32_t stream_id, cpu, subbuf_size;
	uint64_t last, dropped, nr_whole, nr_torn;
	struct ring_packet *packets;
	size_t nr_packets;
};

/* Return: false, with nothing to free, if the ring's own words are missing or impossible. */
bool dump_ring_read(struct dump_ring *ring, const struct dump_table *table);

#endif
