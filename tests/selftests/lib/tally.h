/* SPDX-License-Identifier: GPL-2.0 */
/* Recording numbered calls, and accounting for every one. */
#ifndef SELFTESTS_TALLY_H
#define SELFTESTS_TALLY_H

#include "decode.h"
#include "numbered.h"

#define MAX_WRITERS 16

/* @first and @last are the lowest and highest numbers recorded. */
struct tally {
	uint64_t entries, exits, records, dropped, overwritten;
	int64_t first, last;
};

struct channel *numbered_channel(int session, unsigned int flags, size_t subbuf_size, int subbufs);
struct tally tally_of(struct channel *channel);
struct tally tally_close(int session, struct channel *channel);

static inline uint64_t tally_total(struct tally tally)
{
	return tally.records + tally.dropped + tally.overwritten;
}

#endif
