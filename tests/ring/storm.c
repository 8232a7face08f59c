// SPDX-License-Identifier: GPL-2.0
/*
 * A writer that is interrupted before every access that it makes, for ever. It has to end all the
 * same, with its record written or counted, and leave a ring that works once the storm is over.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "audit.h"

#define SUBBUF_SIZE  (1 << 16)
#define SMALL	     8
#define MAX_ACCESSES 10000

static u64 clock_now = 1000, made, dropped;
static void (*interrupt)(void);
static unsigned int accesses;
static struct ring *ring;
static atomic_t hold;

u64 read_clock(void)
{
	return ++clock_now;
}

void violation(const char *complaint)
{
	printf("# broken: %s\n", complaint);
	exit(1);
}

void audit_record(const char *fields, size_t size, u64 time)
{
	REQUIRE(fields[0] == (char)size && !memcmp(fields, fields + 1, size - 1),
		"a record is damaged");
}

static void take_interrupt(void)
{
	void (*handler)(void) = interrupt;

	if (!handler)
		return;
	REQUIRE(++accesses < MAX_ACCESSES, "a writer loops");
	interrupt = NULL;
	handler();
	interrupt = handler;
}

u64 model_load(const void *address, size_t size)
{
	take_interrupt();
	return size == 1 ? *(u8 *)address : size == 4 ? *(u32 *)address : *(u64 *)address;
}

void model_store(void *address, size_t size, u64 value)
{
	take_interrupt();
	if (size == 1)
		*(u8 *)address = value;
	else if (size == 4)
		*(u32 *)address = value;
	else
		*(u64 *)address = value;
}

u64 model_swap(u64 *address, u64 old, u64 new)
{
	take_interrupt();
	return __sync_val_compare_and_swap(address, old, new);
}

void model_add(u64 *address, u64 value)
{
	take_interrupt();
	*address += value;
}

void model_barrier(void)
{
	take_interrupt();
}

static void put(size_t size)
{
	char *fields = ring_reserve_extended(ring, size, size, read_clock());

	made++;
	dropped += !fields;
	if (!fields)
		return;
	memset(fields, size, size);
	ring_commit(ring);
}

static void write_small(void)
{
	put(SMALL);
}

static void flush(void)
{
	ring_flush(ring, read_clock());
}

/* Only while somebody publishes, so that the interrupt never does that in their place. */
static void close_a_packet(void)
{
	if (!ring->nest)
		return;
	put(SMALL);
	flush();
}

static void commit(void)
{
	ring_commit(ring);
}

static void check_storm(const char *name, void (*operation)(void), void (*handler)(void),
			u64 missed)
{
	static unsigned int count;
	struct audit audit = {};

	made = dropped = accesses = 0;
	ring = ring_create(SUBBUF_SIZE, 64, &hold);
	write_small();
	if (operation == commit)
		ring_enter(ring);

	interrupt = handler;
	operation();
	interrupt = NULL;

	REQUIRE(!ring->nest && ring->missed.counter == missed, "the misses are miscounted");
	write_small();
	audit_finish(&audit, ring, made, dropped);
	printf("ok %u %s ends in a storm of interrupts, after %u accesses\n", ++count, name,
	       accesses);
}

int main(void)
{
	puts("1..3");
	check_storm("a reservation", write_small, write_small, 1);
	check_storm("a flush", flush, write_small, 0);
	check_storm("publishing", commit, close_a_packet, 0);
	return 0;
}
