/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_RECORD_CHANNEL_H
#define SPOOR_RECORD_CHANNEL_H

#include "tools/record/session.h"

/* A source that has its ids, for a channel's records or for one of its triggers. */
struct channel_source {
	const struct spoor_source *source;
	const struct trigger_options *trigger;
	unsigned int id;
};

/**
 * struct channel - events that share one ring on each CPU
 * @session: which it belongs to
 * @options: its part of the command line
 * @id: its stream class in the metadata
 * @fd: the channel in the module
 * @subbuf_size: in bytes
 * @nr_subbufs: in each ring
 * @needs_symbols: its context has the kernel's stack, or one of its events a symbol's address
 * @has_matched: its patterns have matched something, at the start or in a later module
 * @sources: all that have been given ids
 * @nr_sources: how many
 * @next_id: the first event id that is free
 * @nr_attached: counts a module's sources again each time that the module is loaded
 * @gaps: why it could not see some of its events, for all or part of the time
 * @nr_gaps: how many
 */
struct channel {
	const struct session *session;
	struct channel_options *options;
	unsigned int id;
	int fd;
	uint32_t subbuf_size;
	uint32_t nr_subbufs;
	bool needs_symbols;
	bool has_matched;
	struct channel_source *sources;
	size_t nr_sources;
	unsigned int next_id;
	size_t nr_attached;
	char **gaps;
	size_t nr_gaps;
};

struct channels {
	struct channel *list;
	size_t count;
};

#define for_each_channel(each, channels)                 \
	for (struct channel * (each) = (channels)->list; \
	     (each) < (channels)->list + (channels)->count; (each)++)

void channels_create(struct channels *channels, const struct session *session);
int channel_open_stream(const struct channel *channel, unsigned int cpu, unsigned int flags);
__printf(2, 3) void channel_report_gap(struct channel *channel, const char *format, ...);

#endif
