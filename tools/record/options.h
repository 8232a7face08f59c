/* SPDX-License-Identifier: GPL-2.0 */
/* What is to be recorded, and how. Times are in nanoseconds, and 0 means none or the default. */
#ifndef SPOOR_RECORD_OPTIONS_H
#define SPOOR_RECORD_OPTIONS_H

#include "tools/select/select.h"

#define MAX_CHANNELS	 64
#define MAX_CHANNEL_NAME 64

struct trigger_options {
	const char *event;
	char *filter;
};

struct channel_options {
	const char *name;
	struct spoor_selection selection;
	/* The selection is the default one, of which a kernel may lack some. */
	bool default_events;
	struct trigger_options *triggers;
	size_t nr_triggers;
	const char *contexts;
	char *sample_filter;
	char *wait_filter;
	bool samples;
	bool waits;
	bool has_user_stacks;
	uint64_t subbuf_size;
	uint64_t nr_subbufs;
	bool overwrite;
	bool descriptors;
	/* It also records what names threads and descriptors, and notes what was not asked for. */
	bool implies_names;
};

struct record_options {
	const char *name;   /* of the command that records, for messages */
	bool live;	    /* a viewer shows the events as they come */
	const char *output; /* NULL if a live recording keeps no trace */
	const char *summary;
	char **command;
	struct channel_options *channels;
	size_t nr_channels;

	bool all;
	unsigned int *pids;
	size_t nr_pids;
	const char **cgroups;
	size_t nr_cgroups;
	unsigned int *cpus;
	size_t nr_cpus;

	uint64_t duration;
	uint64_t flush;
	uint64_t rotate_time;
	uint64_t rotate_size;
	uint64_t snapshot_interval;
	uint64_t keep;
	uint64_t data_size;
	uint64_t sample_rate; /* in hertz */
	uint64_t wait_threshold;
	uint64_t ustack_size; /* 0 for frame pointers alone */

	bool own_calls;
	bool symbols;
	bool no_state;
	bool no_splice;
	bool quiet;

	/* What follows from the above */
	bool to_stdout;
	bool sends_frames; /* to standard output or to the viewer */
	bool follows_command;
	bool rotates;
	bool has_triggers;
	bool has_user_stacks;
	bool has_snapshots;  /* some channel overwrites */
	bool has_continuous; /* some channel does not */
};

void options_init(struct record_options *options, const char *name, bool live);
void options_complete(struct record_options *options);
bool options_select_events(const struct record_options *options);
bool options_probe(const struct record_options *options, enum spoor_probe_id probe,
		   const char *part);

#endif
