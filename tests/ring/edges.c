// SPDX-License-Identifier: GPL-2.0
/* The ring at its limits of size, count, depth and time, one step at a time. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "audit.h"

#define SUBBUF_SIZE  4096
#define LARGEST	     (SUBBUF_SIZE - HEADER_SIZE - EXTENDED_SIZE)
#define COMPACT_SPAN (1ULL << SPOOR_TIME_BITS)

#define EXPECT(truth) REQUIRE(truth, #truth)

static u64 clock_now = 1000, made, dropped;
static struct audit audit;
static struct ring *ring;
static atomic_t hold;

u64 read_clock(void)
{
	return clock_now;
}

void violation(const char *complaint)
{
	printf("# broken: %s\n", complaint);
	exit(1);
}

/* A record with room for it holds the time that it should have. */
void audit_record(const char *fields, size_t size, u64 time)
{
	EXPECT(size < sizeof(time) || !memcmp(fields, &time, sizeof(time)));
}

static bool begin(size_t size)
{
	static u64 latest;
	char *fields = size < SPOOR_ID_EXTENDED ?
			       ring_reserve(ring, size, size, clock_now) :
			       ring_reserve_extended(ring, size, size, clock_now);

	made++;
	if (!fields) {
		dropped++;
		return false;
	}
	if (clock_now > latest)
		latest = clock_now;
	memset(fields, 0xff, size);
	if (size >= sizeof(latest))
		memcpy(fields, &latest, sizeof(latest));
	return true;
}

static bool put(size_t size)
{
	if (!begin(size))
		return false;
	ring_commit(ring);
	return true;
}

static u64 flush(void)
{
	return ring_flush(ring, clock_now);
}

/* The bytes that a record of no fields takes, @gap after the one before. */
static size_t header_after(long long gap)
{
	u64 before;

	put(8);
	before = ring->head;
	clock_now += gap;
	put(8);
	return ((ring->head - before) & RING_HEAD_POSITION) - 8;
}

static void an_exact_fit_is_kept_and_one_byte_more_is_dropped(void)
{
	ring = ring_create(SUBBUF_SIZE, 4, NULL);
	EXPECT(put(LARGEST) && !put(LARGEST + 1) && put(8));
	EXPECT(put(LARGEST - 8 - sizeof(u32)) && ring_produced(ring) == 1);
	EXPECT(put(0) && ring_produced(ring) == 2);
	EXPECT(put(LARGEST - sizeof(u32) + 1) && ring_produced(ring) == 3);
}

static void a_header_is_compact_only_while_its_time_fits(void)
{
	ring = ring_create(SUBBUF_SIZE, 2, NULL);
	EXPECT(header_after(0) == sizeof(u32));
	EXPECT(header_after(COMPACT_SPAN - 1) == sizeof(u32));
	EXPECT(header_after(COMPACT_SPAN) == EXTENDED_SIZE);
	EXPECT(header_after(1LL << 32) == EXTENDED_SIZE);
	EXPECT(header_after(-1) == EXTENDED_SIZE);
}

static void the_largest_ids_come_through(void)
{
	ring = ring_create(1 << 17, 2, NULL);
	EXPECT(put(0) && put(SPOOR_ID_EXTENDED - 1) && put(SPOOR_ID_EXTENDED) && put(0xffff));
}

static void the_largest_packet_counts_the_smallest_records(void)
{
	ring = ring_create(RING_MAX_SUBBUF_SIZE, 2, NULL);
	while (!ring_produced(ring))
		EXPECT(put(0));
	EXPECT(ring->written == 1 + (RING_MAX_SUBBUF_SIZE - HEADER_SIZE - EXTENDED_SIZE) / 4);
}

static void a_ring_without_memory_counts_its_drops(void)
{
	ring = ring_create(SUBBUF_SIZE, 0, NULL);
	EXPECT(!put(8) && !put(0) && !ring_is_open(ring) && !ring_take(ring));
}

static void runaway_nesting_is_dropped(void)
{
	ring = ring_create(SUBBUF_SIZE, 2, NULL);
	for (int i = 0; i < RING_MAX_NESTING; i++)
		EXPECT(begin(8));
	EXPECT(!put(8) && ring->missed.counter == 1);
	for (int i = 0; i < RING_MAX_NESTING; i++)
		ring_commit(ring);
}

static void a_record_without_a_time_is_missed(void)
{
	ring = ring_create(SUBBUF_SIZE, 2, NULL);
	EXPECT(put(8) && !put(LARGEST + 1) && !ring->missed.counter);
	clock_now = RING_NO_TIME;
	EXPECT(!put(8) && ring->missed.counter == 1 && flush() == 1);
}

static void nested_writers_never_lap_the_one_they_interrupted(void)
{
	ring = ring_create(SUBBUF_SIZE, RING_MAX_SUBBUFS, &hold);
	/* Often enough for the head's count of packets to wrap twice. */
	for (int round = 0; round < 5; round++) {
		u64 first = ring_produced(ring);

		EXPECT(begin(LARGEST));
		for (int i = 1; i < RING_MAX_SUBBUFS; i++)
			EXPECT(put(LARGEST));
		EXPECT(!put(0) && ring_produced(ring) == first);
		EXPECT(flush() == first + RING_MAX_SUBBUFS && ring_is_open(ring));
		ring_commit(ring);
		EXPECT(ring_produced(ring) == first + RING_MAX_SUBBUFS && !ring_is_open(ring));
	}
}

static void discarding_keeps_the_oldest(void)
{
	ring = ring_create(SUBBUF_SIZE, 3, NULL);
	for (int i = 0; i < 10; i++)
		EXPECT(put(LARGEST) == (i < 3));
	audit_drain(&audit, ring);
	EXPECT(audit.read == 3 && !audit.overwritten && put(LARGEST));
}

static void overwriting_keeps_the_newest(void)
{
	ring = ring_create(SUBBUF_SIZE, 3, &hold);
	for (int i = 0; i < 10000; i++)
		EXPECT(put(LARGEST));
	flush();
	audit_drain(&audit, ring);
	EXPECT(audit.read == 3 && audit.overwritten == 9997);
}

static void a_hold_keeps_history_until_it_ends(void)
{
	ring = ring_create(SUBBUF_SIZE, 2, &hold);
	EXPECT(put(LARGEST) && put(LARGEST) && put(8));
	hold.counter = 1;
	EXPECT(put(8) && !put(LARGEST) && !put(8));
	audit_packet(&audit, ring, ring_take(ring));
	EXPECT(audit.next == 2 && put(LARGEST) && !put(LARGEST));
	hold.counter = 0;
	EXPECT(put(LARGEST));
}

static void flushing_nothing_makes_no_packet(void)
{
	ring = ring_create(SUBBUF_SIZE, 2, NULL);
	EXPECT(flush() == 0 && put(8) && flush() == 1 && flush() == 1);
}

static void a_peek_shows_whole_records_and_no_others(void)
{
	ring = ring_create(SUBBUF_SIZE, 2, NULL);
	ring_allow_peeking(ring);
	EXPECT(audit_peek(&audit, ring) && !audit.peeked.records);
	EXPECT(put(8) && audit_peek(&audit, ring) && audit.peeked.records == 1);
	clock_now += COMPACT_SPAN - 1;
	EXPECT(begin(8) && put(8) && !audit_peek(&audit, ring) && audit.peeked.records == 1);
	ring_commit(ring);
	EXPECT(audit_peek(&audit, ring) && audit.peeked.records == 3);
	clock_now += COMPACT_SPAN - 1;
	EXPECT(put(8) && put(LARGEST) && !audit_peek(&audit, ring));
	audit_drain(&audit, ring);
	EXPECT(audit_peek(&audit, ring) && audit.peeked.records == 1);
}

static void any_ring_tells_a_peek_when_its_drops_ended(void)
{
	struct ring_view view;

	ring = ring_create(SUBBUF_SIZE, 2, NULL);
	EXPECT(put(LARGEST) && !ring_peek(ring, &view) && put(LARGEST) && !put(8));
	clock_now += 500;
	EXPECT(!put(8) && !ring_peek(ring, &view));
	audit_drain(&audit, ring);
	EXPECT(ring_peek(ring, &view) && view.complete && !view.packet);
	EXPECT(view.header.events_discarded == 2 && view.header.timestamp_end == clock_now);
}

/* clang-format off */
#define CASE(function) { #function, function }
/* clang-format on */

static const struct {
	const char *name;
	void (*run)(void);
} cases[] = {
	CASE(an_exact_fit_is_kept_and_one_byte_more_is_dropped),
	CASE(a_header_is_compact_only_while_its_time_fits),
	CASE(the_largest_ids_come_through),
	CASE(the_largest_packet_counts_the_smallest_records),
	CASE(a_ring_without_memory_counts_its_drops),
	CASE(runaway_nesting_is_dropped),
	CASE(a_record_without_a_time_is_missed),
	CASE(nested_writers_never_lap_the_one_they_interrupted),
	CASE(discarding_keeps_the_oldest),
	CASE(overwriting_keeps_the_newest),
	CASE(a_hold_keeps_history_until_it_ends),
	CASE(flushing_nothing_makes_no_packet),
	CASE(a_peek_shows_whole_records_and_no_others),
	CASE(any_ring_tells_a_peek_when_its_drops_ended),
};

int main(void)
{
	size_t count = ARRAY_SIZE(cases);
	int status = -1, failed = 0;

	printf("1..%zu\n", count);
	for (size_t i = 0; i < count; i++) {
		fflush(stdout);
		if (!fork()) {
			cases[i].run();
			audit_finish(&audit, ring, made, dropped);
			_exit(0);
		}
		if (wait(&status) < 0 || status)
			failed = 1;
		printf("%sok %zu %s\n", status ? "not " : "", i + 1, cases[i].name);
	}
	return failed;
}
