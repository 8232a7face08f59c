// SPDX-License-Identifier: GPL-2.0
/*
 * Run a function once for every series of answers that choose() can give it.
 *
 * The search is depth first. Each run starts afresh and repeats the choices of the run before, up
 * to the last that has an option left. A run is abandoned when it comes to a choice in a state
 * that has been seen, so the state must hold all that the future depends on. States are kept as
 * 64-bit digests: among a hundred million, the odds that any two collide are 1 in 3,700.
 */
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

#include "explore.h"

#define MAX_CHOICES 4096

static struct {
	u8 taken, options;
} path[MAX_CHOICES];
static size_t depth, known;

static const u64 *state_words;
static size_t nr_state_words;
static jmp_buf abandon;

static u64 *seen;
static size_t nr_seen, seen_room;

static bool insert(u64 *table, size_t room, u64 digest)
{
	size_t i = (digest >> 1) & (room - 1);

	for (; table[i]; i = (i + 1) & (room - 1))
		if (table[i] == digest)
			return false;
	table[i] = digest;
	return true;
}

static void grow(void)
{
	size_t room = seen_room * 2 ?: 1 << 16;
	u64 *table = calloc(room, sizeof(*table));

	if (!table) {
		puts("Bail out! No memory for more states");
		exit(2);
	}
	for (size_t i = 0; i < seen_room; i++)
		if (seen[i])
			insert(table, room, seen[i]);
	free(seen);
	seen = table;
	seen_room = room;
}

static bool state_is_new(void)
{
	u64 lanes[4] = { 1, 2, 3, 4 }, digest = 0;

	for (size_t i = 0; i < nr_state_words; i += 4)
		for (size_t lane = 0; lane < 4; lane++)
			lanes[lane] = mix(lanes[lane], state_words[i + lane]);
	for (size_t lane = 0; lane < 4; lane++)
		digest = mix(digest, lanes[lane]);

	if (nr_seen >= seen_room / 4 * 3)
		grow();
	if (!insert(seen, seen_room, digest | 1))
		return false;
	nr_seen++;
	return true;
}

/* A number below @options. May end the run instead. */
unsigned int choose(unsigned int options)
{
	if (depth == known) {
		if (!state_is_new())
			_longjmp(abandon, 1);
		if (known == MAX_CHOICES)
			abort();
		path[known].taken = 0;
		path[known++].options = options;
	}
	return path[depth++].taken;
}

/* Repeat the current run from its start. */
void explore_again(void (*run)(void))
{
	depth = 0;
	if (!_setjmp(abandon))
		run();
}

/* @size is a multiple of 32 bytes. */
struct coverage explore(void (*run)(void), const void *state, size_t size)
{
	struct coverage coverage = {};

	state_words = state;
	nr_state_words = size / sizeof(u64);
	do {
		explore_again(run);
		coverage.runs++;
		while (known && ++path[known - 1].taken == path[known - 1].options)
			known--;
	} while (known);

	coverage.states = nr_seen;
	free(seen);
	seen = NULL;
	nr_seen = 0;
	seen_room = 0;
	return coverage;
}
