// SPDX-License-Identifier: GPL-2.0
/*
 * The ring on the real processor, in nanoseconds a record, beside the floor: a reading of the
 * clock and a copy of the same bytes into as much memory. The clock is the module's own, as it is
 * where the clocksource is the processor's counter. A clock_gettime() alone is timed too, since
 * machines differ most in what it costs to read their counter.
 *
 * Each writer has a ring of its own, as each CPU has. A reader takes every packet that it can and
 * copies it out, as a write to a file does. A figure is a writer's own CPU time for a batch, so it
 * holds cache misses but not waiting for a processor; that of the median batch is shown.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "audit.h"
#include "module/clock.h"

#define SUBBUF_SIZE (256 << 10)
#define SUBBUFS	    8
#define MAX_WRITERS 2
#define BATCH	    200000
#define BATCHES	    51

/* As large as a sched_switch and its thread's id. */
struct fields {
	char bytes[60];
};

struct writer {
	struct ring *ring;
	double posix[BATCHES], floor[BATCHES], cost[BATCHES];
};

struct spoor_clock spoor_clock;

static struct writer writers[MAX_WRITERS];
static struct fields sample;
static atomic_t hold;
static int nr_writers;
static bool done;

static u64 read_posix_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

u64 spoor_clock_read_kernel(void)
{
	return read_posix_clock(CLOCK_MONOTONIC);
}

u64 read_clock(void)
{
	return spoor_clock_read();
}

static void set_clock(void)
{
	u64 cycles = spoor_clock_counter(), ns = spoor_clock_read_kernel();

	usleep(20000);
	spoor_clock.cycles = spoor_clock_counter();
	spoor_clock.ns = spoor_clock_read_kernel();
	if (spoor_clock.cycles == cycles)
		return;
	spoor_clock.mult = ((spoor_clock.ns - ns) << SPOOR_CLOCK_SHIFT) /
			   (spoor_clock.cycles - cycles);
	spoor_clock.max_delta = ~0ULL / spoor_clock.mult;
}

/* Stands in for the timekeeper, since the copy would go stale after four seconds. */
static void *advance_clock(void *unused)
{
	while (spoor_clock.mult) {
		u64 delta;

		usleep(250000);
		delta = spoor_clock_counter() - spoor_clock.cycles;
		WRITE_ONCE(spoor_clock.sequence, spoor_clock.sequence + 1);
		__atomic_thread_fence(__ATOMIC_RELEASE);
		spoor_clock.cycles += delta;
		spoor_clock.ns += delta * spoor_clock.mult >> SPOOR_CLOCK_SHIFT;
		/* Pairs with the acquire in spoor_clock_read_inline(). */
		smp_store_release(&spoor_clock.sequence, spoor_clock.sequence + 1);
	}
	return NULL;
}

void violation(const char *complaint)
{
	fprintf(stderr, "bench: %s\n", complaint);
	exit(1);
}

void audit_record(const char *fields, size_t size, u64 time)
{
	REQUIRE(size == sizeof(sample) && !memcmp(fields, &sample, size), "a record is damaged");
}

static void posix_batch(void)
{
	for (size_t i = 0; i < BATCH; i++)
		read_posix_clock(CLOCK_MONOTONIC);
}

static void floor_batch(char *memory)
{
	const size_t step = sizeof(u32) + sizeof(sample);

	for (size_t i = 0, at = 0; i < BATCH; i++, at = (at + step) % (SUBBUFS * SUBBUF_SIZE)) {
		u32 now = spoor_clock_read();

		memcpy(memory + at, &now, sizeof(now));
		memcpy(memory + at + sizeof(now), &sample, sizeof(sample));
		asm volatile("" : : "r"(memory) : "memory");
	}
}

static void ring_batch(struct ring *ring)
{
	for (size_t i = 0; i < BATCH; i++) {
		void *fields = ring_reserve(ring, sizeof(sample), sizeof(sample),
					    spoor_clock_read());

		REQUIRE(fields, "a record was dropped");
		memcpy(fields, &sample, sizeof(sample));
		ring_commit(ring);
	}
}

/* Returns the CPU time for each record of the batch that began at *start, which it moves on. */
static double lap(u64 *start)
{
	u64 before = *start;

	*start = read_posix_clock(CLOCK_THREAD_CPUTIME_ID);
	return (double)(*start - before) / BATCH;
}

/* The three take turns, so that all meet the same machine. */
static void *write_batches(void *argument)
{
	char *memory = malloc(SUBBUFS * SUBBUF_SIZE);
	struct writer *writer = argument;

	REQUIRE(memory, "out of memory");
	for (int i = 0; i < BATCHES; i++) {
		u64 start = read_posix_clock(CLOCK_THREAD_CPUTIME_ID);

		posix_batch();
		writer->posix[i] = lap(&start);
		floor_batch(memory);
		writer->floor[i] = lap(&start);
		ring_batch(writer->ring);
		writer->cost[i] = lap(&start);
	}
	free(memory);
	return NULL;
}

static void *read_packets(void *unused)
{
	static char file[SUBBUF_SIZE];
	struct spoor_packet *packet;

	while (!READ_ONCE(done)) {
		for (int i = 0; i < nr_writers; i++) {
			while ((packet = ring_take(writers[i].ring))) {
				memcpy(file, packet, packet->packet_size / 8);
				asm volatile("" : : "r"(file) : "memory");
			}
		}
		usleep(100);
	}
	return NULL;
}

static int by_value(const void *a, const void *b)
{
	return (*(double *)a > *(double *)b) - (*(double *)a < *(double *)b);
}

static double median(double *values)
{
	qsort(values, BATCHES, sizeof(*values), by_value);
	return values[BATCHES / 2];
}

static void measure(bool with_reader)
{
	pthread_t threads[MAX_WRITERS], reader;
	double posix = 0, floor = 0, cost = 0, taken = 0;

	done = !with_reader;
	for (int i = 0; i < nr_writers; i++)
		writers[i].ring = ring_create(SUBBUF_SIZE, SUBBUFS, &hold);
	REQUIRE(!pthread_create(&reader, NULL, read_packets, NULL), "no thread");
	for (int i = 0; i < nr_writers; i++)
		REQUIRE(!pthread_create(&threads[i], NULL, write_batches, &writers[i]),
			"no thread");
	for (int i = 0; i < nr_writers; i++)
		pthread_join(threads[i], NULL);
	WRITE_ONCE(done, true);
	pthread_join(reader, NULL);

	for (int i = 0; i < nr_writers; i++) {
		struct ring *ring = writers[i].ring;
		struct audit audit = {
			.next = ring->next,
			.read = ring->read,
			.overwritten = ring->overwritten,
		};

		taken += 100.0 * ring->read / (BATCH * BATCHES) / nr_writers;
		posix += median(writers[i].posix) / nr_writers;
		floor += median(writers[i].floor) / nr_writers;
		cost += median(writers[i].cost) / nr_writers;
		audit_finish(&audit, ring, BATCH * BATCHES, 0);
	}
	printf("| %d | %s | %.1f | %.1f | %.1f | %.0f%% |\n", nr_writers,
	       with_reader ? "yes" : "no", posix, floor, cost, taken);
}

int main(void)
{
	pthread_t timekeeper;

	memset(&sample, 'x', sizeof(sample));
	set_clock();
	REQUIRE(!pthread_create(&timekeeper, NULL, advance_clock, NULL), "no thread");
	puts("| Writers | Reader | `clock_gettime`, ns | Floor, ns | Ring, ns | Records read |");
	puts("|---|---|---|---|---|---|");
	for (nr_writers = 1; nr_writers <= MAX_WRITERS; nr_writers++) {
		measure(false);
		measure(true);
	}
	return 0;
}
