/* SPDX-License-Identifier: GPL-2.0 */
/* The events that a recording was meant to hold, by name, through all its parts and channels. */
#ifndef SPOOR_MODEL_DECLARED_H
#define SPOOR_MODEL_DECLARED_H

#include "tools/trace/schema.h"

/* A set of channels has a bit for each. */
#define NR_CHANNELS 64

/* Another tracer may have more channels, and the last bit then stands for the rest. */
static inline unsigned int channel_index(uint64_t id)
{
	return id < NR_CHANNELS ? id : NR_CHANNELS - 1;
}

/* Takes the lowest channel out of a set that is not empty. */
static inline unsigned int next_channel(uint64_t *set)
{
	unsigned int index = __builtin_ctzll(*set);

	*set &= *set - 1;
	return index;
}

/* Its name is its key in the table. */
struct declared {
	size_t index;		  /* counts from 0 */
	char *system;		  /* or "" */
	uint64_t channels;	  /* those that record it */
	uint64_t unfiltered;	  /* those that record it without a filter */
	char *filter;		  /* of one of the others, or NULL */
	struct table texts;	  /* the names of its fields that are text, once it has occurred */
	uint64_t tested, matched; /* a bit for each pattern that its name has been held against */

	/* These are the report's. */
	uint64_t nr_events;
	const struct analysis **takers;
	const struct io_call *io;
	struct tally *tally;
};

static inline bool is_repeated(const struct declared *declared)
{
	return declared->channels & (declared->channels - 1);
}

/* Adds the events that a part declares to @all, a table of struct declared. */
void declared_learn(struct table *all, const struct schema *schema);

void declared_clear(struct table *all);

/* Adds the name, with no channel, if it is new. */
struct declared *declared_get(struct table *all, const char *name);

/*
 * Those whose names are like() a pattern, with NULL after the last. The caller frees the
 * array.
 */
struct declared **declared_matching(const struct table *all, const char *pattern);

/* The channels that record any of those events: at all, or without a filter. */
uint64_t declared_channels(const struct table *all, const char *pattern);
uint64_t declared_unfiltered(const struct table *all, const char *pattern);

#endif
