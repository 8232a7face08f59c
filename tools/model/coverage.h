/* SPDX-License-Identifier: GPL-2.0 */
/*
 * When each channel saw all its events, on each CPU. Whatever the model pairs, such as an entry and
 * an exit, is sure only if nothing can have been missed in between, and this is where it asks.
 *
 * A stream is whole during the spans that its parts cover, except from a loss to its next record.
 */
#ifndef SPOOR_MODEL_COVERAGE_H
#define SPOOR_MODEL_COVERAGE_H

#include <sys/param.h>

#include "tools/model/declared.h"
#include "tools/trace/part.h"

/* As the time since which something has held. */
#define ALWAYS INT64_MIN
#define NEVER  INT64_MAX

/* Why a stream may lack events. */
enum hole {
	HOLE_NONE,
	HOLE_LOSS,	 /* it dropped them, or they were overwritten within a recording */
	HOLE_UNCOVERED,	 /* no file covers that time */
	HOLE_UNRECORDED, /* its CPU was left out */
	NR_HOLES
};

struct time_span {
	int64_t begin, end;
};

struct stream_coverage {
	int64_t whole_since; /* or NEVER */
	int64_t last_record;
	enum hole hole; /* that it is in */
	int64_t hole_since;

	unsigned int channel;
	int cpu;
	struct time_span *spans; /* the present one, if any, and those to come */
	size_t nr_spans;
	bool inside;	     /* the first of those has begun */
	int64_t packets_end; /* in the latest part that has any */
};

struct channel_coverage {
	char *name;			  /* NULL if no part has had streams of this channel */
	struct stream_coverage **streams; /* by CPU, with NULL for one that was offline */
	int nr_streams;
	int nr_holes;	     /* streams that are in one */
	int64_t whole_since; /* on all CPUs, or NEVER */
	char **gaps;	     /* the causes of those that the recorder could not place */
	size_t nr_gaps;
};

struct coverage {
	struct channel_coverage channels[NR_CHANNELS];
	int64_t next_edge; /* no span begins or ends before this */
};

/* A stream has entered a hole or left one, or its hole has a new cause. */
struct coverage_change {
	const struct stream_coverage *stream;
	int64_t time;
	enum hole hole; /* that it was in */
	int64_t hole_since;
};

/* Makes the stream if it is new, with no span. */
struct stream_coverage *coverage_stream(struct coverage *coverage, unsigned int channel, int cpu);

void coverage_clear(struct coverage *coverage);

/* Spans come in the order of time. One that meets the one before it lengthens that. */
void coverage_add_span(struct coverage *coverage, struct stream_coverage *stream, int64_t begin,
		       int64_t end);

/* Passes the next beginning or end of a span. Returns false if none is due by @time. */
bool coverage_advance(struct coverage *coverage, int64_t time, struct coverage_change *change);

struct coverage_change coverage_set_hole(struct coverage *coverage, struct stream_coverage *stream,
					 enum hole hole, int64_t time);

static inline struct stream_coverage *coverage_find(const struct coverage *coverage,
						    unsigned int channel, int cpu)
{
	const struct channel_coverage *streams = &coverage->channels[channel];

	return (unsigned int)cpu < (unsigned int)streams->nr_streams ? streams->streams[cpu] : NULL;
}

/* Since when one of @channels has missed nothing on a CPU, or NEVER. */
static inline int64_t whole_on_cpu_since(const struct coverage *coverage, uint64_t channels,
					 int cpu)
{
	int64_t since = NEVER;

	while (channels) {
		const struct stream_coverage *stream = coverage_find(coverage,
								     next_channel(&channels), cpu);

		if (stream)
			since = MIN(since, stream->whole_since);
	}
	return since;
}

/* Since when one of @channels has missed nothing on any CPU, or NEVER. */
static inline int64_t whole_since(const struct coverage *coverage, uint64_t channels)
{
	int64_t since = NEVER;

	while (channels) {
		const struct channel_coverage *channel =
			&coverage->channels[next_channel(&channels)];

		if (channel->nr_streams)
			since = MIN(since, channel->whole_since);
	}
	return since;
}

#endif
