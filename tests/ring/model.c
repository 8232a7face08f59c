// SPDX-License-Identifier: GPL-2.0
/*
 * model [deep]: every interleaving of the ring's own code, within bounds.
 *
 * The shim turns each marked access into a call to this file. Before every one, and after every
 * swap, the owner CPU may take an interrupt, which writes or flushes and may itself be interrupted.
 * After every access to what the reader shares, the reader may make any number of its own
 * accesses, one at a time. The clock may leap or step back at every reading, and a hold may come
 * or go at every look. A traced clock writes a record of its own at every reading. Memory is
 * sequentially consistent; signals.c checks the three orderings. A load or store of 64 bits that is
 * no atomic operation is two accesses, as on a 32-bit machine.
 *
 * A suspended function's variables follow from what it has read, so a digest of those values
 * stands for its stack in the state.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "audit.h"
#include "explore.h"

#define MAX_SUBBUFS  3
#define MAX_DEPTH    4
#define MAX_ACCESSES 5000
#define POISON	     0xa5
#define TICK	     4

/* The ring's time is this much ahead of ours, so that its upper half changes as its low bits wrap. */
#define TIME_OFFSET ((1ULL << 32) - (4 << SPOOR_TIME_BITS))

struct fields {
	u32 earliest, latest; /* bounds on its time */
	u16 self, before;     /* its own bit, and those of the records finished before it began */
};

/* A packet takes two small records, or exactly one large. */
#define SMALL	    sizeof(struct fields)
#define SUBBUF_SIZE (HEADER_SIZE + 2 * (EXTENDED_SIZE + SMALL))
#define LARGE	    (SUBBUF_SIZE - HEADER_SIZE - EXTENDED_SIZE)

enum mode {
	DISCARD,
	OVERWRITE,
	HOLD
};
enum operation {
	WRITE_SMALL,
	WRITE_LARGE,
	FLUSH,
	WRITE_TOO_LARGE
};

struct bounds {
	enum mode mode;
	unsigned int subbufs;
	unsigned int history;	 /* at most so many operations first, undisturbed */
	unsigned int operations; /* then so many that can be interrupted, and a last record */
	unsigned int interrupts; /* in all */
	unsigned int clock_faults;
	unsigned int kinds; /* of enum operation, from the first */
	bool racing_reader; /* else it runs only between the outermost operations */
	bool traced_clock;
};

static const struct bounds quick[] = {
	{ OVERWRITE, 2, 0, 1, 2, 1, 3, false },	      { OVERWRITE, 2, 3, 1, 1, 0, 4, true },
	{ DISCARD, 2, 3, 1, 1, 0, 4, true },	      { HOLD, 2, 2, 1, 1, 0, 3, true },
	{ OVERWRITE, 2, 2, 1, 2, 0, 3, false },	      { DISCARD, 2, 2, 1, 2, 0, 4, false },
	{ OVERWRITE, 3, 4, 1, 1, 0, 3, true },	      { OVERWRITE, 2, 0, 1, 3, 0, 2, false },
	{ OVERWRITE, 2, 1, 1, 1, 0, 3, false, true },
};

static const struct bounds deep[] = {
	{ OVERWRITE, 2, 3, 1, 2, 0, 4, true },	{ DISCARD, 2, 3, 1, 2, 0, 4, true },
	{ HOLD, 2, 2, 1, 2, 0, 3, true },	{ OVERWRITE, 3, 4, 1, 2, 0, 2, true },
	{ OVERWRITE, 2, 2, 3, 1, 0, 3, true },	{ OVERWRITE, 2, 2, 1, 2, 2, 3, false },
	{ OVERWRITE, 2, 2, 1, 3, 0, 3, false }, { DISCARD, 2, 2, 1, 3, 0, 3, false },
	{ OVERWRITE, 2, 0, 1, 3, 1, 2, false }, { DISCARD, 3, 2, 1, 2, 0, 3, false, true },
};

static struct {
	struct ring ring;
	u64 slots[MAX_SUBBUFS];
	u64 subbufs[MAX_SUBBUFS + 1][(SUBBUF_SIZE + 7) / 8];
	struct audit audit;

	struct {
		u64 digest;
		u32 reading; /* of the clock, its last */
		u32 made_by_clock;
	} stack[2 * MAX_DEPTH + 1];
	u32 depth, stage, interrupts, clock_faults;
	u32 clock, latest;
	u32 made, dropped, releases, notified;
	u16 finished, passed;

	/* What the reader's unfinished ring_take() has read */
	u64 reads[1 + 2 * MAX_SUBBUFS];
	u32 nr_reads;
} world;

static const struct bounds *bounds;
static void *subbufs[MAX_SUBBUFS + 1];
static atomic_t hold;
static unsigned int accesses, test_number;
static bool disturbed, racing, narrating;

static enum {
	WRITER,
	READER,
	OBSERVER
} running;
static unsigned int replayed, reads_allowed;
static jmp_buf suspend_reader;

#define narrate(...) (unlikely(narrating) ? say(__VA_ARGS__) : (void)0)

static __attribute__((format(printf, 1, 2))) void say(const char *fmt, ...)
{
	va_list args;

	printf("# %*s", running == READER ? 48 : 4 * (int)world.depth, "");
	va_start(args, fmt);
	vprintf(fmt, args);
	va_end(args);
	putchar('\n');
}

static const char *name_of(const void *address)
{
	const struct ring *ring = &world.ring;
	const struct {
		const void *address;
		const char *name;
	} names[] = {
		{ &ring->head, "head" },
		{ &ring->last, "last" },
		{ &ring->base, "base" },
		{ &ring->nest, "nest" },
		{ &ring->pending, "pending" },
		{ &ring->slow_max, "slow_max" },
		{ &ring->dropped, "dropped" },
		{ &ring->produced, "produced" },
		{ &ring->written, "written" },
		{ &ring->notify, "notify" },
		{ &ring->missed, "missed" },
		{ &world.slots[0], "slot 0" },
		{ &world.slots[1], "slot 1" },
		{ &world.slots[2], "slot 2" },
		{ &hold, "hold" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (names[i].address == address)
			return names[i].name;
	return "memory";
}

static void note(u64 value)
{
	u64 *digest = &world.stack[world.depth].digest;

	*digest = mix(*digest, value);
}

static unsigned int decide(unsigned int options)
{
	note(options);
	return choose(options);
}

/* The reader */

void audit_record(const char *at, size_t size, u64 time)
{
	struct fields fields;

	REQUIRE(size == SMALL || size == LARGE, "a record's header is damaged");
	memcpy(&fields, at, sizeof(fields));
	REQUIRE(fields.self & world.finished && !(fields.self & (fields.self - 1)),
		"a record is read before it is whole");
	for (size_t i = sizeof(fields); i < size; i++)
		REQUIRE(at[i] == (char)fields.latest, "a record is damaged");
	REQUIRE(!(fields.self & world.passed), "a record comes twice or out of turn");
	time -= TIME_OFFSET;
	REQUIRE(time >= fields.earliest && time <= fields.latest, "a record has the wrong time");
	world.passed |= fields.self | fields.before;
}

static void check_spare(void)
{
	const u8 *spare = subbufs[world.ring.spare];

	REQUIRE(spare[0] == POISON && !memcmp(spare, spare + 1, SUBBUF_SIZE - 1),
		"the reader's sub-buffer is written to");
}

/* Let ring_take() make more accesses: it starts again, and is given its earlier results. */
static void advance_reader(unsigned int steps)
{
	const size_t own = offsetof(struct ring, next);
	char saved[sizeof(struct ring) - offsetof(struct ring, next)];
	struct spoor_packet *packet;

	check_spare();
	memcpy(saved, (char *)&world.ring + own, sizeof(saved));
	running = READER;
	replayed = 0;
	reads_allowed = world.nr_reads + steps;
	if (_setjmp(suspend_reader)) {
		memcpy((char *)&world.ring + own, saved, sizeof(saved));
	} else {
		packet = ring_take(&world.ring);
		memset(world.reads, 0, sizeof(world.reads));
		world.nr_reads = 0;
		if (packet) {
			narrate("takes packet %llu", packet->packet_seq_num);
			audit_packet(&world.audit, &world.ring, packet);
			memset(packet, POISON, SUBBUF_SIZE);
		}
	}
	running = WRITER;
}

/* Whether the reader has made this access before, and so finds its result in @reads. */
static bool reader_repeats(void)
{
	if (replayed == reads_allowed)
		_longjmp(suspend_reader, 1);
	REQUIRE(replayed < sizeof(world.reads) / sizeof(u64), "the reader loops");
	return replayed < world.nr_reads;
}

static void let_reader_run(void)
{
	/* Each turn is the same place, so that a reader which gets nowhere is a state seen before. */
	note(0);
	while ((world.nr_reads || world.ring.next != world.ring.produced) && choose(2))
		advance_reader(racing ? 1 : MAX_ACCESSES);
}

/* The owner CPU */

static void write_record(size_t size)
{
	struct fields fields = { .self = 1 << world.made++, .before = world.finished };
	char *at;

	REQUIRE(fields.self, "a writer feeds on its own records");
	note(fields.self << 16 | fields.before);
	at = ring_reserve(&world.ring, size, size, read_clock());
	if (!at) {
		world.dropped++;
		return;
	}
	REQUIRE(at > (char *)world.subbufs && at + size <= (char *)&world.audit,
		"a record lies outside the ring");
	model_barrier();
	fields.earliest = world.stack[world.depth].reading;
	fields.latest = world.latest;
	memset(at, fields.latest, size);
	memcpy(at, &fields, sizeof(fields));
	world.finished |= fields.self;
	ring_commit(&world.ring);
}

static void operate(enum operation operation)
{
	static const char *const names[] = { "small record", "large record", "flush",
					     "record too large" };
	static const size_t sizes[] = { SMALL, LARGE, 0, LARGE + 1 };

	world.depth++;
	narrate("%s:", names[operation]);
	note(operation);
	if (operation == FLUSH)
		ring_flush(&world.ring, read_clock());
	else
		write_record(sizes[operation]);
	memset(&world.stack[world.depth--], 0, sizeof(world.stack[0]));
}

static void allow_interrupts(void)
{
	unsigned int choice;

	if (running != WRITER)
		return;
	REQUIRE(++accesses < MAX_ACCESSES, "a writer loops");
	/* As in let_reader_run(), each turn is the same place. */
	note(0);
	while (disturbed && world.interrupts < bounds->interrupts && world.depth < MAX_DEPTH &&
	       (choice = choose(1 + bounds->kinds))) {
		world.interrupts++;
		operate(choice - 1);
	}
	/* The ring reads these two without marking them. */
	note(world.ring.produced << 32 | world.ring.written);
}

static u64 accessed(const char *verb, const void *address, u64 value)
{
	bool shared = address == &world.ring.produced ||
		      (address >= (void *)world.slots && address < (void *)world.subbufs);

	if (running == OBSERVER)
		return value;
	narrate("%s %s: %#llx", verb, name_of(address), value);
	if (running == READER) {
		world.reads[world.nr_reads++] = value;
		replayed++;
		return value;
	}
	note(value);
	if (shared && racing)
		let_reader_run();
	return value;
}

u64 model_load(const void *address, size_t size)
{
	if (running == READER && reader_repeats())
		return world.reads[replayed++];
	allow_interrupts();
	if (address == &hold && bounds->mode == HOLD) {
		bool held = decide(2);

		world.releases += !held;
		return accessed("loads", address, held);
	}
	return accessed("loads", address,
			size == 1 ? *(u8 *)address :
			size == 4 ? *(u32 *)address :
				    *(u64 *)address);
}

void model_store(void *address, size_t size, u64 value)
{
	if (running == READER && reader_repeats()) {
		replayed++;
		return;
	}
	allow_interrupts();
	if (size == 1)
		*(u8 *)address = value;
	else if (size == 4)
		*(u32 *)address = value;
	else
		*(u64 *)address = value;
	accessed("stores", address, value);
}

u64 model_swap(u64 *address, u64 old, u64 new)
{
	u64 found;

	if (running == READER && reader_repeats())
		return world.reads[replayed++];
	allow_interrupts();
	found = *address;
	if (found == old)
		*address = new;
	accessed(found == old ? "swaps" : "fails to swap", address, found);
	allow_interrupts();
	return found;
}

void model_add(u64 *address, u64 value)
{
	allow_interrupts();
	*address += value;
	accessed("adds to", address, value);
}

void model_barrier(void)
{
	allow_interrupts();
}

/* As a kprobe on the clock does: it fires at every reading but those of its own handler. */
static void trace_clock(void)
{
	if (running != WRITER || !disturbed || !bounds->traced_clock ||
	    world.stack[world.depth].made_by_clock)
		return;
	world.stack[world.depth + 1].made_by_clock = true;
	operate(WRITE_SMALL);
}

u64 read_clock(void)
{
	/* Just too far for a compact header; behind the last reading; behind them all. */
	static const int steps[] = { TICK, 1 << SPOOR_TIME_BITS, -TICK / 2, -100 * TICK };
	unsigned int fault = 0;

	allow_interrupts();
	if (running == WRITER && disturbed && world.clock_faults < bounds->clock_faults)
		fault = decide(ARRAY_SIZE(steps));
	world.clock_faults += !!fault;
	world.clock += steps[fault];
	if (world.clock > world.latest)
		world.latest = world.clock;
	world.stack[world.depth].reading = world.clock;
	narrate("reads the clock: %#x", world.clock);
	note(world.clock);
	trace_clock();
	return TIME_OFFSET + world.stack[world.depth].reading;
}

static void notify(struct ring *ring)
{
	world.notified = ring->produced;
}

/* One run */

/* With no writer under way, whatever is closed must be there for the reader. */
static void check_at_rest(void)
{
	struct ring *ring = &world.ring;
	bool closed = ring->head & RING_HEAD_CLOSED;

	running = OBSERVER;
	REQUIRE(!ring->nest, "a writer has not left");
	REQUIRE(!ring->missed.counter, "a writer gives up after a few interrupts");
	REQUIRE(ring->written + (closed ? 0 : ring->head >> RING_HEAD_RECORDS_SHIFT) ==
			world.made - world.dropped,
		"a closed packet is left unpublished");
	REQUIRE(ring_is_open(ring) == !closed, "ring_is_open() is wrong");
	REQUIRE(world.notified == ring->produced, "the reader is not woken");
	running = WRITER;
}

static void begin_stage(unsigned int stage)
{
	check_at_rest();
	world.stage = stage;
	world.stack[0].digest = 0;
	let_reader_run();
}

static void set_up(void)
{
	memset(&world, 0, sizeof(world));
	memset(world.subbufs, POISON, sizeof(world.subbufs));
	for (unsigned int i = 0; i <= MAX_SUBBUFS; i++)
		subbufs[i] = world.subbufs[i];
	ring_init(&world.ring, STREAM_ID, RING_CPU, SUBBUF_SIZE,
		  bounds->mode == DISCARD ? NULL : &hold);
	ring_populate(&world.ring, bounds->subbufs, world.slots, subbufs);
	world.ring.notify = notify;
	/* The low bits of the time wrap early on, as the head's count of packets does. */
	world.clock = (4 << SPOOR_TIME_BITS) - 3 * TICK;
	running = WRITER;
	disturbed = false;
	racing = false;
	accesses = 0;
}

static void finish(void)
{
	advance_reader(MAX_ACCESSES);
	running = OBSERVER;
	check_spare();
	audit_finish(&world.audit, &world.ring, world.made, world.dropped);
	if (bounds->mode != OVERWRITE)
		REQUIRE(world.audit.packets_lost <= world.releases, "an unread packet is not kept");
}

static void run(void)
{
	set_up();

	/* Some full packets, read or not, and then perhaps one with room left. */
	for (unsigned int full = decide(bounds->history + 1); full; full--) {
		operate(WRITE_LARGE);
		note(full);
		let_reader_run();
	}
	if (decide(2))
		operate(WRITE_SMALL);

	disturbed = true;
	racing = bounds->racing_reader;
	for (unsigned int i = 1; i <= bounds->operations; i++) {
		begin_stage(i);
		operate(decide(bounds->kinds));
	}

	/* What those left behind shows in the record after them. */
	world.interrupts = bounds->interrupts;
	racing = false;
	begin_stage(bounds->operations + 1);
	operate(WRITE_SMALL);
	check_at_rest();
	finish();
}

static void report(const char *verdict)
{
	static const char *const modes[] = { "discard", "overwrite", "overwrite with holds" };

	printf("%s %u %s, %u sub-buffers, %u operations, %u interrupts, %u clock faults, %s reader%s\n",
	       verdict, test_number, modes[bounds->mode], bounds->subbufs, bounds->operations,
	       bounds->interrupts, bounds->clock_faults, bounds->racing_reader ? "racing" : "calm",
	       bounds->traced_clock ? ", traced clock" : "");
	fflush(stdout);
}

/* Make the failing run again, and this time tell each step. */
void violation(const char *complaint)
{
	if (!narrating) {
		narrating = true;
		explore_again(run);
	}
	printf("# broken: %s\n", complaint);
	report("not ok");
	exit(1);
}

int main(int argc, char **argv)
{
	bool is_deep = argc > 1 && !strcmp(argv[1], "deep");
	size_t count = (is_deep ? sizeof(deep) : sizeof(quick)) / sizeof(*bounds);

	printf("1..%zu\n", count);
	for (test_number = 1; test_number <= count; test_number++) {
		struct coverage coverage;

		bounds = &(is_deep ? deep : quick)[test_number - 1];
		coverage = explore(run, &world, sizeof(world));
		printf("# %llu states, %llu runs\n", coverage.states, coverage.runs);
		report("ok");
	}
	return 0;
}
