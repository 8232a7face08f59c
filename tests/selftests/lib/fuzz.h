/* SPDX-License-Identifier: GPL-2.0 */
/* Seeded choices. $SPOOR_FUZZ_SEED picks the series, and $SPOOR_FUZZ_SCALE multiplies their length. */
#ifndef SELFTESTS_FUZZ_H
#define SELFTESTS_FUZZ_H

#include <stdlib.h>

#include "util.h"

#define PICK(array) (array)[below(ARRAY_SIZE(array))]

/* Each thread has a series of its own. */
static __thread uint64_t seed;

static inline long fuzz_seed(void)
{
	return atol(getenv("SPOOR_FUZZ_SEED") ?: "1");
}

static inline long fuzz_scale(void)
{
	return atol(getenv("SPOOR_FUZZ_SCALE") ?: "1");
}

static inline uint64_t below(uint64_t limit)
{
	return random_next(&seed) % limit;
}

#endif
