// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "tools/model/coverage.h"

struct stream_coverage *coverage_stream(struct coverage *coverage, unsigned int index, int cpu)
{
	struct channel_coverage *channel = &coverage->channels[index];
	struct stream_coverage *stream = coverage_find(coverage, index, cpu);

	if (stream)
		return stream;
	while (channel->nr_streams <= cpu)
		channel->streams = xgrow(channel->streams, channel->nr_streams++, sizeof(void *));
	stream = xcalloc(1, sizeof(*stream));
	*stream = (struct stream_coverage){
		.whole_since = NEVER,
		.last_record = ALWAYS,
		.hole = HOLE_UNCOVERED,
		.hole_since = ALWAYS,
		.channel = index,
		.cpu = cpu,
		.packets_end = ALWAYS,
	};
	channel->streams[cpu] = stream;
	channel->nr_holes++;
	channel->whole_since = NEVER;
	return stream;
}

void coverage_clear(struct coverage *coverage)
{
	for (size_t i = 0; i < NR_CHANNELS; i++) {
		struct channel_coverage *channel = &coverage->channels[i];

		for (int cpu = 0; cpu < channel->nr_streams; cpu++) {
			if (channel->streams[cpu])
				free(channel->streams[cpu]->spans);
			free(channel->streams[cpu]);
		}
		while (channel->nr_gaps)
			free(channel->gaps[--channel->nr_gaps]);
		free(channel->gaps);
		free(channel->streams);
		free(channel->name);
	}
}

/* A span holds both its ends, so it is left only by a later time. */
static int64_t edge_of(const struct stream_coverage *stream)
{
	if (!stream || !stream->nr_spans)
		return NEVER;
	if (!stream->inside)
		return stream->spans->begin;
	return stream->spans->end == NEVER ? NEVER : stream->spans->end + 1;
}

void coverage_add_span(struct coverage *coverage, struct stream_coverage *stream, int64_t begin,
		       int64_t end)
{
	size_t last = stream->nr_spans - 1;

	if (stream->nr_spans && begin <= stream->spans[last].end)
		stream->spans[last].end = MAX(stream->spans[last].end, end);
	else if (begin <= end)
		*APPEND(stream->spans, stream->nr_spans) = (struct time_span){ begin, end };
	coverage->next_edge = MIN(coverage->next_edge, edge_of(stream));
}

struct coverage_change coverage_set_hole(struct coverage *coverage, struct stream_coverage *stream,
					 enum hole hole, int64_t time)
{
	struct coverage_change change = { stream, time, stream->hole, stream->hole_since };
	struct channel_coverage *channel = &coverage->channels[stream->channel];

	channel->nr_holes += !!hole - !!stream->hole;
	channel->whole_since = channel->nr_holes ? NEVER : time;
	stream->whole_since = hole ? NEVER : time;
	stream->hole = hole;
	stream->hole_since = time;
	return change;
}

static struct stream_coverage *find_next_edge(struct coverage *coverage)
{
	struct stream_coverage *next = NULL;

	for (size_t i = 0; i < NR_CHANNELS; i++) {
		const struct channel_coverage *channel = &coverage->channels[i];

		for (int cpu = 0; cpu < channel->nr_streams; cpu++)
			if (edge_of(channel->streams[cpu]) < edge_of(next))
				next = channel->streams[cpu];
	}
	coverage->next_edge = edge_of(next);
	return next;
}

bool coverage_advance(struct coverage *coverage, int64_t time, struct coverage_change *change)
{
	struct stream_coverage *stream = find_next_edge(coverage);
	struct time_span span;

	if (!stream || coverage->next_edge > time)
		return false;
	span = *stream->spans;
	stream->inside = !stream->inside;
	if (stream->inside) {
		*change = coverage_set_hole(coverage, stream, HOLE_NONE, span.begin);
		return true;
	}
	memmove(stream->spans, stream->spans + 1, --stream->nr_spans * sizeof(span));
	*change = coverage_set_hole(coverage, stream, HOLE_UNCOVERED, span.end);
	return true;
}
