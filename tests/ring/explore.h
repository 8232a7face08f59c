/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RING_EXPLORE_H
#define RING_EXPLORE_H

#include <linux/types.h>

struct coverage {
	u64 states, runs;
};

/* One step of a 64-bit digest. */
static inline u64 mix(u64 digest, u64 value)
{
	unsigned __int128 product = (unsigned __int128)(digest ^ value ^ 0x2545f4914f6cdd1d) *
				    0x9e3779b97f4a7c15;

	return (u64)product ^ (u64)(product >> 64);
}

struct coverage explore(void (*run)(void), const void *state, size_t size);
unsigned int choose(unsigned int options);
void explore_again(void (*run)(void));

#endif
