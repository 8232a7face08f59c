// SPDX-License-Identifier: GPL-2.0
/*
 * The compiled ring, with a reader on another thread and signals for interrupts.
 *
 * Timers nest three deep. On x86 the trap flag also brings interrupts between any two
 * instructions. Built with ThreadSanitizer, which delays signals, it has none, and checks instead
 * that PUBLISH, SWAP and PEEK order every access to a sub-buffer, whatever the processor.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "audit.h"

#define TIMERS 3
#define LEVELS (1 + TIMERS)

enum source {
	NONE,
	TIMER,
	TRAP
};

enum mode {
	DISCARD,
	OVERWRITE,
	PEEK,
	NR_MODES
};

struct fields {
	u64 earliest, latest, serial;
	u8 level;
} __attribute__((packed));

/* Each level of interrupt is a writer of its own. */
static struct writer {
	u64 made, dropped, nested, random;
} writers[LEVELS];

static u64 next_serial[LEVELS], packets_taken, nr_peeks;
static struct audit audit;
static struct ring *ring;
static atomic_t hold;
static bool done;

u64 read_clock(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

void violation(const char *complaint)
{
	dprintf(STDOUT_FILENO, "# broken: %s\n", complaint);
	_exit(1);
}

void audit_record(const char *at, size_t size, u64 time)
{
	struct fields fields;

	REQUIRE(size >= sizeof(fields), "a record's header is damaged");
	memcpy(&fields, at, sizeof(fields));
	REQUIRE(fields.level < LEVELS, "a record is damaged");
	for (size_t i = sizeof(fields); i < size; i++)
		REQUIRE(at[i] == (char)fields.serial, "a record is damaged");
	REQUIRE(fields.serial >= next_serial[fields.level], "a record comes twice or out of turn");
	REQUIRE(time >= fields.earliest && time <= fields.latest, "a record has the wrong time");
	next_serial[fields.level] = fields.serial + 1;
}

static unsigned int draw(struct writer *writer, unsigned int limit)
{
	writer->random = writer->random * 6364136223846793005 + 1442695040888963407;
	return (writer->random >> 33) % limit;
}

static void write_or_flush(int level)
{
	struct writer *writer = &writers[level];
	size_t size = sizeof(struct fields) + draw(writer, 100);
	struct fields fields = { .level = level };
	char *at;

	writer->nested += !!READ_ONCE(ring->nest);
	if (!draw(writer, 16)) {
		ring_flush(ring, read_clock());
		return;
	}
	fields.serial = writer->made++;
	fields.earliest = read_clock();
	at = ring_reserve(ring, size, size, fields.earliest);
	if (!at) {
		writer->dropped++;
		return;
	}
	fields.latest = read_clock();
	memset(at, fields.serial, size);
	memcpy(at, &fields, sizeof(fields));
	ring_commit(ring);
}

static void on_timer(int signal)
{
	write_or_flush(1 + signal - SIGRTMIN);
}

static void on_trap(int signal)
{
	if (!draw(&writers[1], 64))
		write_or_flush(1);
}

static void set_trap_flag(bool on)
{
#ifdef __x86_64__
	__builtin_ia32_writeeflags_u64((__builtin_ia32_readeflags_u64() & ~0x100ULL) | on << 8);
#endif
}

static void start_timers(void)
{
	for (int i = 0; i < TIMERS; i++) {
		struct sigevent event = { .sigev_notify = SIGEV_SIGNAL,
					  .sigev_signo = SIGRTMIN + i };
		struct timespec period = { .tv_nsec = 100000 + 7 * i };
		timer_t timer;

		signal(event.sigev_signo, on_timer);
		REQUIRE(!timer_create(CLOCK_MONOTONIC, &event, &timer) &&
				!timer_settime(timer, 0, &(struct itimerspec){ period, period },
					       NULL),
			"no timer");
	}
}

/* Looking for a packet orders all earlier records, so only a later one depends on PEEK. */
static void await_record(void)
{
	u64 head = READ_ONCE(ring->head);

	while (READ_ONCE(ring->head) == head && READ_ONCE(ring->produced) == ring->next &&
	       !READ_ONCE(done))
		sched_yield();
}

static void *reader(void *unused)
{
	while (!READ_ONCE(done)) {
		struct spoor_packet *packet = ring_take(ring);

		if (!packet) {
			if (ring->peekable) {
				await_record();
				audit_peek(&audit, ring);
				WRITE_ONCE(nr_peeks, audit.nr_peeks);
			} else {
				sched_yield();
			}
			continue;
		}
		audit_packet(&audit, ring, packet);
		memset(packet, 0xa5, ring->subbuf_size);
		WRITE_ONCE(hold.counter, audit.next % 8 == 0);
		WRITE_ONCE(packets_taken, packets_taken + 1);
	}
	return NULL;
}

static void run(enum source source, enum mode mode)
{
	bool overwrite = mode == OVERWRITE;
	u64 made = 0, dropped = 0, nested = 0;
	sigset_t all, none;
	pthread_t thread;

	ring = ring_create(512, 3, overwrite ? &hold : NULL);
	if (mode == PEEK)
		ring_allow_peeking(ring);
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &none);
	REQUIRE(!pthread_create(&thread, NULL, reader, NULL), "no thread");
	sigprocmask(SIG_SETMASK, &none, NULL);
	signal(SIGTRAP, on_trap);
	if (source == TIMER)
		start_timers();

	/* Until enough has happened, however little of the machine we get. */
	while (READ_ONCE(packets_taken) < 200 || (source != NONE && nested < 2000) ||
	       (mode == PEEK && READ_ONCE(nr_peeks) < 200)) {
		set_trap_flag(source == TRAP);
		write_or_flush(0);
		set_trap_flag(false);
		if (writers[0].made % (mode == PEEK ? 4 : 256) == 0)
			sched_yield();
		nested = 0;
		for (int level = 1; level < LEVELS; level++)
			nested += READ_ONCE(writers[level].nested);
	}

	sigprocmask(SIG_BLOCK, &all, NULL);
	WRITE_ONCE(done, true);
	pthread_join(thread, NULL);
	for (int level = 0; level < LEVELS; level++) {
		made += writers[level].made;
		dropped += writers[level].dropped;
	}
	audit_finish(&audit, ring, made, dropped);
	REQUIRE(overwrite || !audit.overwritten, "an unread packet is not kept");
	printf("# %llu read, %llu overwritten, %llu dropped; %llu interrupts inside a write\n",
	       audit.read, audit.overwritten, dropped, nested);
}

int main(void)
{
	static const struct {
		enum source source;
		const char *name;
	} cases[] = {
#ifdef __SANITIZE_THREAD__
		{ NONE, "no data race with the reader" },
#else
		{ TIMER, "nested timer signals" },
#ifdef __x86_64__
		{ TRAP, "signals between any two instructions" },
#endif
#endif
	};
	static const char *const modes[] = { "discard", "overwrite", "peek" };
	size_t count = NR_MODES * ARRAY_SIZE(cases);
	int status = -1, failed = 0;

	printf("1..%zu\n", count);
	for (size_t i = 0; i < count; i++) {
		fflush(stdout);
		if (!fork()) {
			run(cases[i / NR_MODES].source, i % NR_MODES);
			exit(0);
		}
		if (wait(&status) < 0 || status)
			failed = 1;
		printf("%sok %zu %s, %s\n", status ? "not " : "", i + 1, cases[i / NR_MODES].name,
		       modes[i % NR_MODES]);
	}
	return failed;
}
