// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <sys/param.h>

#include "tools/common/util.h"
#include "tools/recover/ring.h"
#include "tools/trace/packet.h"

#define MAX_SUBBUFS	2048
#define MAX_SUBBUF_SIZE (1U << 26)
#define MAX_COUNT	(INT64_MAX / 4)

/* A ring's head, taken apart. */
struct position {
	uint64_t opened;
	uint32_t size, records;
	bool closed;
};

/**
 * struct ring_state - a ring's counters, as the machine left them
 * @ring: the result
 * @nr_subbufs: its slots
 * @produced: packets published
 * @head: after the last record that was begun
 * @whole: after the last record that is known to be whole, or after one more if @is_writing
 * @is_writing: the CPU stopped between a reserve and its commit
 */
struct ring_state {
	struct dump_ring *ring;
	uint64_t nr_subbufs, produced;
	struct position head, whole;
	bool is_writing;
};

/* A head has only the low bits of its count of packets, which is no less than @least. */
static struct position position_of(uint64_t head, uint64_t least)
{
	uint64_t low = (head >> SPOOR_DUMP_HEAD_OPENED_SHIFT) - SPOOR_DUMP_OPENED_START;

	return (struct position){
		.opened = least + ((low - least) & SPOOR_DUMP_OPENED_MASK),
		.size = head & (SPOOR_DUMP_HEAD_CLOSED - 1),
		.records = head >> SPOOR_DUMP_HEAD_RECORDS_SHIFT,
		.closed = head & SPOOR_DUMP_HEAD_CLOSED,
	};
}

static bool read_geometry(struct ring_state *state)
{
	struct dump_ring *ring = state->ring;
	uint64_t id, cpu, size;

	if (!table_word(ring->table, SPOOR_DUMP_STREAM_ID, &id) ||
	    !table_word(ring->table, SPOOR_DUMP_CPU, &cpu) ||
	    !table_word(ring->table, SPOOR_DUMP_SUBBUF_SIZE, &size) ||
	    !table_word(ring->table, SPOOR_DUMP_NR_SUBBUFS, &state->nr_subbufs))
		return false;
	ring->stream_id = id;
	ring->cpu = cpu;
	ring->subbuf_size = size;
	return id <= UINT32_MAX && cpu < MAX_CPUS && size <= MAX_SUBBUF_SIZE && state->nr_subbufs &&
	       state->nr_subbufs <= MAX_SUBBUFS;
}

static bool read_positions(struct ring_state *state)
{
	struct dump_ring *ring = state->ring;
	uint64_t head, interrupted, earliest;
	uint32_t nest;

	if (!table_follow(ring->table, SPOOR_DUMP_HEAD, &head) ||
	    !table_follow(ring->table, SPOOR_DUMP_INTERRUPTED, &interrupted) ||
	    !table_follow(ring->table, SPOOR_DUMP_PRODUCED, &state->produced) ||
	    !table_follow(ring->table, SPOOR_DUMP_DROPPED, &ring->dropped) ||
	    !table_follow(ring->table, SPOOR_DUMP_LAST, &ring->last) ||
	    !table_read(ring->table, SPOOR_DUMP_NEST, &nest, sizeof(nest)))
		return false;

	state->is_writing = nest;
	state->head = position_of(head, state->produced);
	earliest = state->head.opened - MIN(state->head.opened, SPOOR_DUMP_OPENED_MASK);
	state->whole = nest && interrupted ? position_of(interrupted, earliest) : state->head;
	return state->produced <= MAX_COUNT && ring->dropped <= MAX_COUNT &&
	       ring->last <= MAX_PACKET_TIME && state->whole.opened <= state->head.opened &&
	       state->head.opened - state->produced <= state->nr_subbufs;
}

static struct ring_packet read_packet(const struct ring_state *state, uint64_t subbuf)
{
	const struct dump_ring *ring = state->ring;
	uint64_t nr_pages = ring->subbuf_size / ring->table->pages->tag.page_size;
	struct ring_packet packet = {
		.word = SPOOR_DUMP_SLOTS + state->nr_subbufs + subbuf * nr_pages,
	};
	struct spoor_packet head;

	packet.is_lost = !table_read(ring->table, packet.word, &head, sizeof(head));
	if (!packet.is_lost)
		packet.head = packet_in_order(head, ring->table->pages->swapped);
	return packet;
}

/* What a packet's header lacks until it is closed, the ring's head has. */
static void add_unread(const struct ring_state *state, uint64_t subbuf, uint64_t number)
{
	const struct position *whole = &state->whole;
	struct ring_packet packet = read_packet(state, subbuf);
	struct dump_ring *ring = state->ring;
	struct spoor_packet *head = &packet.head;

	if (number + 1 == state->head.opened)
		head->records = state->head.records;
	if (number >= whole->opened) {
		ring->nr_torn += number < state->head.opened ? head->records : 0;
		return;
	}
	packet.is_unread = true;
	packet.is_published = number < state->produced;
	packet.is_open = number + 1 == whole->opened && !(packet.is_published && whole->closed);
	if (packet.is_open) {
		uint32_t records = whole->records - (state->is_writing && !whole->closed);

		ring->nr_torn += head->records - MIN(records, head->records);
		head->records = records;
		head->content_size = whole->size * 8ULL;
	}
	head->packet_seq_num = number;
	*APPEND(ring->packets, ring->nr_packets) = packet;
}

/* A packet that a reader has taken stays as it is until its sub-buffer is used again. */
static void add_taken(const struct ring_state *state, uint64_t subbuf)
{
	struct ring_packet packet = read_packet(state, subbuf);

	packet.is_published = true;
	if (packet.head.magic == SPOOR_PACKET_MAGIC &&
	    packet.head.packet_seq_num < MIN(state->produced, state->whole.opened))
		*APPEND(state->ring->packets, state->ring->nr_packets) = packet;
}

static bool find_packets(const struct ring_state *state)
{
	bool is_unread[SPOOR_DUMP_SLOT_UNREAD] = {};

	for (uint64_t i = 0; i < state->nr_subbufs; i++) {
		uint64_t slot, subbuf;

		if (!table_follow(state->ring->table, SPOOR_DUMP_SLOTS + i, &slot))
			return false;
		subbuf = slot % SPOOR_DUMP_SLOT_UNREAD;
		if (subbuf > state->nr_subbufs || is_unread[subbuf])
			return false;
		is_unread[subbuf] = slot & SPOOR_DUMP_SLOT_UNREAD;
		if (is_unread[subbuf])
			add_unread(state, subbuf, slot >> SPOOR_DUMP_SLOT_PACKET_SHIFT);
	}
	for (uint64_t subbuf = 0; subbuf <= state->nr_subbufs; subbuf++)
		if (!is_unread[subbuf])
			add_taken(state, subbuf);
	return true;
}

static int by_number(const void *a, const void *b)
{
	uint64_t first = ((const struct ring_packet *)a)->head.packet_seq_num;
	uint64_t second = ((const struct ring_packet *)b)->head.packet_seq_num;

	return (first > second) - (first < second);
}

/* Packets that were taken are of use only as far back as none is missing. */
static void put_in_order(struct dump_ring *ring)
{
	uint64_t next = ring->nr_whole;
	size_t first = ring->nr_packets;

	if (!first)
		return;
	qsort(ring->packets, ring->nr_packets, sizeof(*ring->packets), by_number);
	for (; first; first--) {
		const struct ring_packet *packet = &ring->packets[first - 1];

		if (!packet->is_unread && packet->head.packet_seq_num + 1 != next)
			break;
		next = packet->head.packet_seq_num;
	}
	ring->nr_packets -= first;
	memmove(ring->packets, ring->packets + first, ring->nr_packets * sizeof(*ring->packets));
}

bool dump_ring_read(struct dump_ring *ring, const struct dump_table *table)
{
	struct ring_state state = { ring };

	*ring = (struct dump_ring){ table };
	if (!read_geometry(&state) || !read_positions(&state) || !find_packets(&state)) {
		free(ring->packets);
		return false;
	}
	ring->nr_whole = state.whole.opened;
	put_in_order(ring);
	return true;
}
