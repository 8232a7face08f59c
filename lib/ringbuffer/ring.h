/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A lockless ring of sub-buffers, written by one CPU and read from any.
 *
 * Writers on the owner CPU run with preemption off, so they never overlap:
 * they nest, as interrupts and NMIs do, and an inner one always finishes before
 * the outer goes on. A writer claims its bytes with one unlocked
 * compare-and-swap on @head. What it stores beforehand (@last, @base) may be
 * stale if it was interrupted, but then its swap fails, and it stores again.
 *
 * Each sub-buffer holds one packet at a time, and packets are numbered. One is
 * *open* while it takes records, then *closed*, then *published* by the
 * outermost writer, who alone knows that all its records are whole. The reader
 * takes a published packet by swapping a spare sub-buffer into its slot. A
 * writer that opens a packet in the same slot competes with the same swap, so
 * each packet is either read or overwritten, never both.
 *
 * Three orderings cross CPUs, and each names its partner where it stands:
 * PUBLISH hands a packet to the reader, and SWAP hands a sub-buffer back. PEEK
 * shows the reader how much of the open packet is whole, in a ring that pays
 * for that by publishing at every commit.
 *
 * Whatever a writer calls may itself be traced, and so write here. The ring
 * therefore calls nothing between reading @head and swapping it, not even the
 * clock: the writer brings its time. Only interrupts can make a swap fail, and
 * every loop gives up after RING_MAX_TRIES.
 *
 * The ring allocates nothing and knows nothing of events. docs/ring.md tells
 * the whole design; tests/ring compiles this code in user space.
 */
#ifndef SPOOR_RING_H
#define SPOOR_RING_H

#include <linux/atomic.h>
#include <linux/cache.h>
#include <linux/compiler.h>
#include <linux/types.h>

#include "abi/spoor_packet.h"
#include "word.h"

#define RING_MAX_SUBBUF_SIZE (1U << 26)
#define RING_MIN_SUBBUFS     2
#define RING_MAX_SUBBUFS     2048

/* Deeper than task, softirq, interrupt and NMI: a probe is tracing itself. */
#define RING_MAX_NESTING 8

/* Each try is a few dozen instructions, and fails only if an interrupt writes meanwhile. */
#define RING_MAX_TRIES 16

/* Stands for the time when the clock could not be read. The record is then missed. */
#define RING_NO_TIME 0

/*
 * @head, from the low bits up: the offset of the next record; whether the
 * packet is closed; the packets opened so far, modulo 4096; the packet's
 * records. A closed packet's offset seems too large, which saves a test.
 */
#define RING_HEAD_CLOSED	(1ULL << 27)
#define RING_HEAD_OPENED_SHIFT	28
#define RING_HEAD_RECORDS_SHIFT 40
#define RING_HEAD_POSITION	((1ULL << RING_HEAD_OPENED_SHIFT) - 1)
#define RING_HEAD_RECORD	(1ULL << RING_HEAD_RECORDS_SHIFT)

/**
 * struct ring - all zero but for what ring_init() sets
 * @head: the latest packet and how full it is, laid out as above
 * @last: the time of the latest record
 * @base: the open packet
 * @subbuf_size: in bytes
 * @nest: writers now between reserve and commit
 * @pending: a closed packet waits to be published, or @interrupted to be cleared; always set if @peekable
 * @peekable: every commit updates @whole
 * @interrupted: @head as the first nested writer found it, until the outermost commits; or 0
 * @slow_max: the latest time that a slow path has chosen
 * @dropped: records that found no room, and the @missed
 * @missed: records that a larger ring would not have saved
 * @whole: @head and @last at the latest commit; its @sequence is odd while they change
 * @nr_subbufs: slots; 0 until ring_populate(), and every record is dropped
 * @stream_id: the channel's id, for the packets' headers
 * @cpu: the owner CPU, for those headers too
 * @slots: for each, a packet's number, whether it is unread, and its sub-buffer
 * @subbufs: addresses by index; the reader may replace that of its spare
 * @hold: while positive, unread packets are kept and new records dropped;
 *	otherwise they are overwritten. NULL keeps them always.
 * @notify: if set, called after publishing, in any context
 * @produced: packets published
 * @written: records in them
 * @held_until: it has seen an oops being printed, and overwrites nothing before this time
 * @next: the packet that the reader wants next
 * @spare: the index of the sub-buffer that the reader owns
 * @read: records in the packets taken
 * @overwritten: records lost before the last packet taken
 * @reported: drops that the packets taken have told of
 */
struct ring {
	/* Written by the owner CPU */
	__aligned_u64 head;
	__aligned_u64 last;
	char *base;
	u32 subbuf_size;
	u32 nest;
	bool pending;
	bool peekable;
	__aligned_u64 interrupted;
	__aligned_u64 slow_max;
	atomic64_t dropped;
	atomic64_t missed;
	struct {
		u32 sequence;
		__aligned_u64 head;
		__aligned_u64 last;
	} whole;

	/* Written by whoever sets the ring up, and once for each packet */
	u32 nr_subbufs ____cacheline_aligned;
	u32 stream_id;
	u32 cpu;
	u64 *slots;
	void **subbufs;
	const atomic_t *hold;
	void (*notify)(struct ring *ring);
	__aligned_u64 produced;
	__aligned_u64 written;
	__aligned_u64 held_until;

	/* Written by the reader */
	u64 next ____cacheline_aligned;
	u32 spare;
	u64 read;
	u64 overwritten;
	u64 reported;
};

/**
 * struct ring_view - the reader's next packet, before it is closed
 * @header: as it would be if the packet ended with its last whole record
 * @packet: where those records lie, behind a header that is not yet valid; NULL if there are none
 * @complete: no other record had been begun
 */
struct ring_view {
	struct spoor_packet header;
	const void *packet;
	bool complete;
};

/* While this is positive, no ring overwrites. Nor does any while the kernel prints an oops. */
extern atomic_t ring_hold_all;

void ring_init(struct ring *ring, u32 stream_id, u32 cpu, u32 subbuf_size, const atomic_t *hold);
void ring_populate(struct ring *ring, u32 nr_subbufs, u64 *slots, void **subbufs);
void ring_allow_peeking(struct ring *ring);

void *ring_reserve_slow(struct ring *ring, u16 id, size_t size, u64 now);
void ring_publish(struct ring *ring);
bool ring_is_open(const struct ring *ring);
u64 ring_flush(struct ring *ring, u64 now);

u64 ring_produced(const struct ring *ring);
struct spoor_packet *ring_take(struct ring *ring);
bool ring_peek(const struct ring *ring, struct ring_view *view);
bool ring_has_unreported_drops(const struct ring *ring);
void ring_report_drops(struct ring *ring, struct spoor_packet *packet, u64 now);

/* Count records that could not be made. From any CPU. */
static inline void ring_miss(struct ring *ring, u64 records)
{
	atomic64_add(records, &ring->dropped);
	atomic64_add(records, &ring->missed);
}

/*
 * Begin a write, and say how many were under way. An interrupt between the
 * load and the store leaves @nest as it found it.
 */
static __always_inline u32 ring_enter(struct ring *ring)
{
	u32 nest = READ_ONCE(ring->nest);

	WRITE_ONCE(ring->nest, nest + 1);
	barrier();
	return nest;
}

/**
 * ring_commit() - end the write that a successful ring_reserve() began
 * @ring: this CPU's
 */
static __always_inline void ring_commit(struct ring *ring)
{
	barrier();
	WRITE_ONCE(ring->nest, READ_ONCE(ring->nest) - 1);
	barrier();
	if (unlikely(READ_ONCE(ring->pending)))
		ring_publish(ring);
}

static __always_inline void *ring_put_compact(char *record, u16 id, u64 now)
{
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
	u32 header = (u32)id << SPOOR_TIME_BITS | (now & ((1U << SPOOR_TIME_BITS) - 1));
#else
	u32 header = now << SPOOR_ID_BITS | id;
#endif

	__builtin_memcpy(record, &header, sizeof(header));
	return record + sizeof(header);
}

/*
 * The first half of ring_reserve(), which calls nothing. If it fails, the
 * write has begun all the same, and ring_reserve_slow() must follow.
 */
static __always_inline bool ring_reserve_fast(struct ring *ring, u16 id, size_t size, u64 now,
					      void **fields)
{
	size_t start;
	char *record;
	u64 head;

	if (unlikely(ring_enter(ring)))
		return false;

	/* Head first: a record that comes in between makes the swap fail. */
	head = word_read(&ring->head);

	/* Unsigned, so that a time before the last record's fails too. */
	if (unlikely(now - word_read(&ring->last) >= 1U << SPOOR_TIME_BITS))
		return false;

	start = head & RING_HEAD_POSITION;
	if (unlikely(start + sizeof(u32) + size > ring->subbuf_size))
		return false;

	record = READ_ONCE(ring->base) + start;
	word_write(&ring->last, now);
	if (unlikely(cmpxchg64_local(&ring->head, head,
				     head + RING_HEAD_RECORD + sizeof(u32) + size) != head))
		return false;

	*fields = ring_put_compact(record, id, now);
	return true;
}

/**
 * ring_reserve() - claim room for a record, and write its header
 * @ring: this CPU's; preemption stays off until ring_commit()
 * @id: below SPOOR_ID_EXTENDED; ring_reserve_extended() takes any
 * @size: bytes after the header, every one of which the caller must write
 * @now: the time, or RING_NO_TIME. If a later record has come since, it gets that one's.
 *
 * Return: where those bytes go, or NULL if the record was counted as dropped.
 */
static __always_inline void *ring_reserve(struct ring *ring, u16 id, size_t size, u64 now)
{
	void *fields;

	if (likely(ring_reserve_fast(ring, id, size, now, &fields)))
		return fields;
	return ring_reserve_slow(ring, id, size, now);
}

/* As ring_reserve(), for any id. */
static inline void *ring_reserve_extended(struct ring *ring, u16 id, size_t size, u64 now)
{
	ring_enter(ring);
	return ring_reserve_slow(ring, id, size, now);
}

#endif
