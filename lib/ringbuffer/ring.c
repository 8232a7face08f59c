// SPDX-License-Identifier: GPL-2.0
/* All that happens less often than once a record. ring.h has the design. */
#include <linux/math64.h>
#include <linux/printk.h>

#include "abi/spoor_dump.h"
#include "ring.h"

#define OPENED_MASK ((1ULL << (RING_HEAD_RECORDS_SHIFT - RING_HEAD_OPENED_SHIFT)) - 1)

/* The count in @head starts just before it wraps, so that every run tests the wrap. */
#define OPENED_START (OPENED_MASK - 1)

/* The bits of @head that say which packet is the latest, and whether it is closed. */
#define HEAD_PACKET (RING_HEAD_RECORD - RING_HEAD_CLOSED)

/* A slot, from the low bits up: a sub-buffer's index, unread, a packet's number. */
#define SLOT_UNREAD	  (1ULL << 12)
#define SLOT_SUBBUF	  (SLOT_UNREAD - 1)
#define SLOT_PACKET_SHIFT 13

/* The kernel prints the last line of an oops after it has lowered oops_in_progress. */
#define OOPS_HOLD_NS 1000000000

/* Readers of dumps know these. */
#define SAME(ours, theirs) _Static_assert((ours) == (theirs), #theirs " differs")
SAME(RING_HEAD_CLOSED, SPOOR_DUMP_HEAD_CLOSED);
SAME(RING_HEAD_OPENED_SHIFT, SPOOR_DUMP_HEAD_OPENED_SHIFT);
SAME(RING_HEAD_RECORDS_SHIFT, SPOOR_DUMP_HEAD_RECORDS_SHIFT);
SAME(OPENED_START, SPOOR_DUMP_OPENED_START);
SAME(SLOT_UNREAD, SPOOR_DUMP_SLOT_UNREAD);
SAME(SLOT_PACKET_SHIFT, SPOOR_DUMP_SLOT_PACKET_SHIFT);

atomic_t ring_hold_all;

static u64 head_opened_bits(u64 opened)
{
	return ((opened + OPENED_START) & OPENED_MASK) << RING_HEAD_OPENED_SHIFT;
}

/* The whole count. It is at most @nr_subbufs beyond @produced, which cannot change while we nest. */
static u64 head_opened(const struct ring *ring, u64 head)
{
	u64 low = (head >> RING_HEAD_OPENED_SHIFT) - OPENED_START;

	return ring->produced + ((low - ring->produced) & OPENED_MASK);
}

static u64 *slot_of(const struct ring *ring, u64 number)
{
	u32 index;

	div_u64_rem(number, ring->nr_subbufs, &index);
	return &ring->slots[index];
}

static u64 slot_unread(u64 number)
{
	return number << SLOT_PACKET_SHIFT | SLOT_UNREAD;
}

static bool slot_holds(u64 slot, u64 number)
{
	return (slot & ~SLOT_SUBBUF) == slot_unread(number);
}

/* Only for a packet that is not yet published, which nobody can take away. */
static struct spoor_packet *packet_of(const struct ring *ring, u64 number)
{
	return ring->subbufs[word_read(slot_of(ring, number)) & SLOT_SUBBUF];
}

/**
 * ring_init() - prepare a zeroed ring, which drops every record for now
 * @ring: the ring
 * @stream_id: the channel's id, for its packets' headers
 * @cpu: the one that writes it, for those headers too
 * @subbuf_size: at most RING_MAX_SUBBUF_SIZE
 * @hold: see struct ring; NULL for discard mode
 */
void ring_init(struct ring *ring, u32 stream_id, u32 cpu, u32 subbuf_size, const atomic_t *hold)
{
	ring->head = head_opened_bits(0) | RING_HEAD_CLOSED;
	ring->subbuf_size = subbuf_size;
	ring->stream_id = stream_id;
	ring->cpu = cpu;
	ring->hold = hold;
}

/**
 * ring_populate() - give a ring its memory, while no writer runs
 * @ring: the ring
 * @nr_subbufs: from RING_MIN_SUBBUFS to RING_MAX_SUBBUFS
 * @slots: room for that many
 * @subbufs: their addresses, and one more: the reader's first spare, which need
 *	not be there before ring_take()
 */
void ring_populate(struct ring *ring, u32 nr_subbufs, u64 *slots, void **subbufs)
{
	for (u32 i = 0; i < nr_subbufs; i++)
		slots[i] = i;
	ring->slots = slots;
	ring->subbufs = subbufs;
	ring->spare = nr_subbufs;
	ring->nr_subbufs = nr_subbufs;
}

/**
 * ring_allow_peeking() - let ring_peek() see into the open packet, while no writer runs
 * @ring: in discard mode, where a packet stays in place until the reader takes it
 */
void ring_allow_peeking(struct ring *ring)
{
	ring->peekable = true;
	ring->pending = true;
}

/*
 * Raise a time until none in the ring is later. @last alone would not do: an
 * interrupted writer may have just put an old time there.
 *
 * Return: false if another writer came in between.
 */
static bool try_settle_time(struct ring *ring, u64 *now)
{
	u64 last = word_read(&ring->last);
	u64 max = word_read(&ring->slow_max);

	if (*now < last)
		*now = last;
	if (*now > max)
		return cmpxchg64_local(&ring->slow_max, max, *now) == max;
	*now = max;
	return true;
}

static void try_close(struct ring *ring, u64 head, u64 now)
{
	/* Read before the swap, so that no later packet can tell of fewer. */
	u64 dropped = atomic64_read(&ring->dropped);
	struct spoor_packet *packet;

	if (cmpxchg64_local(&ring->head, head, head | RING_HEAD_CLOSED) != head)
		return;

	packet = packet_of(ring, head_opened(ring, head) - 1);
	packet->timestamp_end = now;
	packet->content_size = (head & RING_HEAD_POSITION) * 8;
	packet->events_discarded = dropped;
	packet->records = head >> RING_HEAD_RECORDS_SHIFT;
	WRITE_ONCE(ring->pending, true);
}

static bool may_overwrite(struct ring *ring)
{
	u64 now = word_read(&ring->slow_max);

	if (READ_ONCE(oops_in_progress))
		word_write(&ring->held_until, now + OOPS_HOLD_NS);
	return ring->hold && atomic_read(ring->hold) <= 0 && now >= word_read(&ring->held_until) &&
	       !atomic_read(&ring_hold_all);
}

/*
 * Should the machine stop now, a reader of its memory must know which record is
 * half written. That is the last one, unless a nested writer has moved @head on.
 */
static void note_interruption(struct ring *ring)
{
	if (READ_ONCE(ring->nest) == 1)
		return;
	cmpxchg64_local(&ring->interrupted, 0, word_read(&ring->head));
	WRITE_ONCE(ring->pending, true);
}

/* Get a sub-buffer for this packet, unless a writer that we interrupted already has. */
static bool claim_slot(struct ring *ring, u64 number)
{
	u64 *slot;

	/* The slot's last packet is not published: an outer writer may be inside it. */
	if (number - ring->produced >= ring->nr_subbufs)
		return false;

	/* The reader can change the slot once, and a nested writer once. */
	slot = slot_of(ring, number);
	for (int tries = 0; tries < 3; tries++) {
		u64 old = word_read(slot);

		if (slot_holds(old, number))
			return true;
		if ((old & SLOT_UNREAD) && !may_overwrite(ring))
			return false;
		/* SWAP: we write the sub-buffer only after ring_take() has let it go. */
		if (cmpxchg64(slot, old, slot_unread(number) | (old & SLOT_SUBBUF)) == old)
			return true;
	}
	return false;
}

static void *put_extended(char *record, u16 id, u64 now)
{
	struct spoor_extended_header *header = (struct spoor_extended_header *)record;

#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
	header->escape = SPOOR_ID_EXTENDED << (16 - SPOOR_ID_BITS);
#else
	header->escape = SPOOR_ID_EXTENDED;
#endif
	header->id = id;
	header->timestamp = now;
	return header + 1;
}

/*
 * The rest of ring_reserve(), with @nest raised. Each turn of the loop tries one
 * step of @head: close the packet, or add the record, to a new packet if need be.
 */
void *ring_reserve_slow(struct ring *ring, u16 id, size_t size, u64 now)
{
	size += sizeof(struct spoor_extended_header);
	if (now == RING_NO_TIME || READ_ONCE(ring->nest) > RING_MAX_NESTING)
		goto miss;
	if (size > ring->subbuf_size - sizeof(struct spoor_packet))
		goto drop;

	note_interruption(ring);
	for (int tries = 0; tries < RING_MAX_TRIES; tries++) {
		u64 head = word_read(&ring->head);
		u64 opened = head_opened(ring, head);
		struct spoor_packet *packet;
		u64 start = head;

		if (!try_settle_time(ring, &now))
			continue;
		if (head & RING_HEAD_CLOSED) {
			if (!claim_slot(ring, opened))
				goto drop;
			start = head_opened_bits(++opened) | sizeof(*packet);
		} else if ((head & RING_HEAD_POSITION) + size > ring->subbuf_size) {
			try_close(ring, head, now);
			continue;
		}

		packet = packet_of(ring, opened - 1);
		WRITE_ONCE(ring->base, (char *)packet);
		word_write(&ring->last, now);
		if (cmpxchg64_local(&ring->head, head, start + RING_HEAD_RECORD + size) != head)
			continue;

		if (head & RING_HEAD_CLOSED)
			packet->timestamp_begin = now;
		return put_extended((char *)packet + (start & RING_HEAD_POSITION), id, now);
	}
miss:
	ring_miss(ring, 1);
	ring_commit(ring);
	return NULL;
drop:
	atomic64_add(1, &ring->dropped);
	ring_commit(ring);
	return NULL;
}

static void stamp(const struct ring *ring, struct spoor_packet *packet, u64 number, u64 before)
{
	packet->magic = SPOOR_PACKET_MAGIC;
	packet->stream_id = ring->stream_id;
	packet->packet_size = packet->content_size;
	packet->packet_seq_num = number;
	packet->records_before = before;
	packet->cpu_id = ring->cpu;
}

static void publish_closed(struct ring *ring, u64 head)
{
	u64 closed = head_opened(ring, head) - !(head & RING_HEAD_CLOSED);

	for (u64 number = ring->produced; number != closed; number++) {
		struct spoor_packet *packet = packet_of(ring, number);

		stamp(ring, packet, number, ring->written);
		word_write(&ring->written, ring->written + packet->records);
	}
	/* PUBLISH: the packets are whole before ring_produced() counts them. */
	word_release(&ring->produced, closed);
}

/* @last is the time of @head's last record only if no other has come since. */
static void publish_open(struct ring *ring, u64 head)
{
	u64 last = word_read(&ring->last);
	u32 sequence = ring->whole.sequence;

	if (word_read(&ring->head) != head)
		return;
	WRITE_ONCE(ring->whole.sequence, sequence + 1);
	/* PEEK: the records, and the odd number, come before what read_whole() may see. */
	word_release(&ring->whole.head, head);
	/* PEEK: the odd number comes before the new time. */
	word_release(&ring->whole.last, last);
	/* PEEK: both are in place before the even number. */
	smp_store_release(&ring->whole.sequence, sequence + 2);
}

/*
 * The rest of ring_commit(). A writer that nests meanwhile leaves its packets to
 * us. If they keep coming, we leave the last of them to the next commit.
 */
void ring_publish(struct ring *ring)
{
	typeof(ring->notify) notify;
	u64 head, produced = ring->produced;
	int tries = 0;
	bool more;

	if (READ_ONCE(ring->nest))
		return;

	do {
		ring_enter(ring);
		WRITE_ONCE(ring->pending, ring->peekable);
		barrier();
		word_write(&ring->interrupted, 0);
		head = word_read(&ring->head);
		publish_closed(ring, head);
		if (ring->peekable)
			publish_open(ring, head);
		barrier();
		WRITE_ONCE(ring->nest, 0);
		barrier();
		more = ring->peekable ? word_read(&ring->head) != head : READ_ONCE(ring->pending);
	} while (more && ++tries < RING_MAX_TRIES);

	notify = READ_ONCE(ring->notify);
	if (notify && ring->produced != produced)
		notify(ring);
}

/**
 * ring_is_open() - whether ring_flush() has anything to do; from any CPU
 * @ring: the ring
 *
 * Return: true if some record is in a packet that is not yet published.
 */
bool ring_is_open(const struct ring *ring)
{
	u64 idle = head_opened_bits(ring_produced(ring)) | RING_HEAD_CLOSED;

	return (word_read(&ring->head) & HEAD_PACKET) != idle;
}

/**
 * ring_flush() - close the open packet, as a writer would
 * @ring: this CPU's, with preemption off; or any that has no writer
 * @now: the time, or RING_NO_TIME for that of the last record
 *
 * Return: what ring_produced() will have reached once the writer that this may
 * have interrupted has committed. In a storm of interrupts it may take another
 * flush to get there.
 */
u64 ring_flush(struct ring *ring, u64 now)
{
	u64 head, opened;

	ring_enter(ring);
	note_interruption(ring);
	for (int tries = 0; tries < RING_MAX_TRIES; tries++) {
		head = word_read(&ring->head);
		if (head & RING_HEAD_CLOSED)
			break;
		if (try_settle_time(ring, &now))
			try_close(ring, head, now);
	}
	opened = head_opened(ring, head);
	ring_commit(ring);
	return opened;
}

/**
 * ring_produced() - count the packets published; from any CPU
 * @ring: the ring
 *
 * Return: the count. There is one to take if it differs from @ring->next.
 */
u64 ring_produced(const struct ring *ring)
{
	/* PUBLISH: pairs with publish_closed(). */
	return word_acquire(&ring->produced);
}

static void account(struct ring *ring, const struct spoor_packet *packet)
{
	ring->overwritten = packet->records_before - ring->read;
	ring->read += packet->records;
	ring->reported = packet->events_discarded;
}

/**
 * ring_take() - trade the spare for the oldest packet; one reader at a time
 * @ring: the ring
 *
 * Return: the packet, whose sub-buffer is now the spare, or NULL.
 */
struct spoor_packet *ring_take(struct ring *ring)
{
	u64 produced = ring_produced(ring);

	if (ring->next == produced)
		return NULL;
	if (produced - ring->next > ring->nr_subbufs)
		ring->next = produced - ring->nr_subbufs;

	while (ring->next != produced) {
		u64 number = ring->next++;
		u64 *slot = slot_of(ring, number);
		u64 old = word_read(slot);

		/* SWAP: we are done with the spare before claim_slot() can see it. */
		if (slot_holds(old, number) && cmpxchg64(slot, old, ring->spare) == old) {
			ring->spare = old & SLOT_SUBBUF;
			account(ring, ring->subbufs[ring->spare]);
			return ring->subbufs[ring->spare];
		}
	}
	return NULL;
}

static bool read_whole(const struct ring *ring, u64 *head, u64 *last)
{
	for (int tries = 0; tries < RING_MAX_TRIES; tries++) {
		/* PEEK: pairs with publish_open(). */
		u32 sequence = smp_load_acquire(&ring->whole.sequence);

		/* PEEK: before the records, and before the second look at the number. */
		*head = word_acquire(&ring->whole.head);
		/* PEEK: the time too is read before that second look. */
		*last = word_acquire(&ring->whole.last);
		if (!(sequence & 1) && sequence == READ_ONCE(ring->whole.sequence))
			return true;
	}
	return false;
}

static bool peek_open(const struct ring *ring, struct ring_view *view, u64 head)
{
	const struct spoor_packet *packet;
	u64 whole, last;

	if (!ring->peekable || !read_whole(ring, &whole, &last) ||
	    (whole & HEAD_PACKET) != head_opened_bits(ring->next + 1))
		return false;
	packet = packet_of(ring, ring->next);
	view->packet = packet;
	view->complete &= whole == head;
	view->header.timestamp_begin = packet->timestamp_begin;
	view->header.timestamp_end = last;
	view->header.content_size = (whole & RING_HEAD_POSITION) * 8;
	view->header.records = whole >> RING_HEAD_RECORDS_SHIFT;
	return true;
}

/**
 * ring_peek() - look at the next packet without closing it; for the reader
 * @ring: in discard mode
 * @view: the result. A packet that is not yet open is empty, at the time of the latest drop.
 *
 * Return: false if the packet is closed, or is open and cannot be seen into.
 */
bool ring_peek(const struct ring *ring, struct ring_view *view)
{
	u64 dropped = atomic64_read(&ring->dropped), time, head;

	/* A writer that begins after these three loads will settle on no earlier time. */
	time = word_acquire(&ring->slow_max);
	/* One that has begun before them is still there, or has moved the head. */
	view->complete = !smp_load_acquire(&ring->nest);
	head = word_read(&ring->head);

	view->packet = NULL;
	view->header = (struct spoor_packet){
		.timestamp_begin = time,
		.timestamp_end = time,
		.content_size = sizeof(view->header) * 8,
		.events_discarded = dropped,
	};
	if ((head & HEAD_PACKET) == (head_opened_bits(ring->next) | RING_HEAD_CLOSED) ?
		    !view->complete :
		    !peek_open(ring, view, head))
		return false;
	stamp(ring, &view->header, ring->next, ring->read);
	return true;
}

/**
 * ring_has_unreported_drops() - for the reader
 * @ring: the ring
 *
 * Return: true if records were dropped that no packet taken has told of.
 */
bool ring_has_unreported_drops(const struct ring *ring)
{
	return (u64)atomic64_read(&ring->dropped) != ring->reported;
}

/**
 * ring_report_drops() - make the last packet, which is empty and has the final drops
 * @ring: flushed, read to its end, and never to be written again
 * @packet: where to make it
 * @now: the time
 */
void ring_report_drops(struct ring *ring, struct spoor_packet *packet, u64 now)
{
	try_settle_time(ring, &now);
	packet->timestamp_begin = now;
	packet->timestamp_end = now;
	packet->content_size = sizeof(*packet) * 8;
	packet->events_discarded = atomic64_read(&ring->dropped);
	packet->records = 0;
	stamp(ring, packet, ring->produced, ring->written);
	account(ring, packet);
}
