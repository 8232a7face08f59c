// SPDX-License-Identifier: GPL-2.0
/*
 * States in a trace's metadata which streams it has, and the window of time in which each of them
 * is whole. docs/format.md has the keys, under "What a trace was meant to hold".
 */
#include <stdlib.h>
#include <sys/param.h>

#include "tools/record/recording.h"

static bool is_listed(const struct stream *stream)
{
	return stream->listed;
}

static bool is_late(const struct stream *stream)
{
	return stream->begun && !stream->listed;
}

static void note_streams(const struct recording *recording, const struct trace_dir *trace,
			 const char *key, bool (*chosen)(const struct stream *stream), bool if_none)
{
	unsigned int nr_cpus = recording->machine.nr_cpus;

	for (unsigned int id = 0; id < recording->options.nr_channels; id++) {
		bool *cpus = xcalloc(nr_cpus, sizeof(*cpus)), wanted = false;

		for_each_stream(stream, recording) {
			if (stream->channel->id != id || !stream_belongs(stream, trace))
				continue;
			cpus[stream->cpu] = chosen(stream);
			wanted |= if_none || cpus[stream->cpu];
		}
		if (wanted)
			spoor_metadata_add_cpus(trace->metadata, cpus, "%s_%u", key, id);
		free(cpus);
	}
}

static void note_beginnings(const struct recording *recording, const struct trace_dir *trace)
{
	spoor_metadata_add_number(trace->metadata, trace->begin, "trace_begin");
	for_each_stream(stream, recording)
		if (stream_belongs(stream, trace) && stream->window_begin != trace->begin)
			spoor_metadata_add_number(trace->metadata, stream->window_begin,
						  "begin_%u_%u", stream->channel->id, stream->cpu);
}

/**
 * coverage_begin() - state what is known of a trace before its first packet
 * @recording: the recording
 * @trace: whose streams have begun it
 * @online: the CPUs that are
 */
void coverage_begin(const struct recording *recording, struct trace_dir *trace, const bool *online)
{
	trace->begin = trace->end ?: recording->started;
	spoor_metadata_add_cpus(trace->metadata, online, "cpus_online");
	note_streams(recording, trace, "streams", is_listed, true);
	if (trace->kind != TRACE_SNAPSHOT)
		note_beginnings(recording, trace);
}

/* A snapshot begins later than the one before it ended only if all its streams do. */
static uint64_t snapshot_begin(const struct recording *recording, const struct trace_dir *trace)
{
	uint64_t oldest = UINT64_MAX;

	for_each_stream(stream, recording) {
		if (!stream_belongs(stream, trace) || !(stream->listed || stream->begun))
			continue;
		if (!stream->overwritten)
			return trace->begin;
		oldest = MIN(oldest, stream->window_begin);
	}
	return oldest == UINT64_MAX ? trace->begin : MIN(oldest, trace->end);
}

/**
 * coverage_end() - state the rest
 * @recording: the recording
 * @trace: which has been cut, and has all its packets
 */
void coverage_end(const struct recording *recording, struct trace_dir *trace)
{
	if (trace->kind == TRACE_SNAPSHOT) {
		trace->begin = snapshot_begin(recording, trace);
		note_beginnings(recording, trace);
	}
	note_streams(recording, trace, "late_streams", is_late, false);
	spoor_metadata_add_number(trace->metadata, trace->end, "trace_end");
	for_each_stream(stream, recording)
		if (stream_belongs(stream, trace) && stream->window_end != trace->end)
			spoor_metadata_add_number(trace->metadata, stream->window_end, "end_%u_%u",
						  stream->channel->id, stream->cpu);
	if (recording->stopped)
		spoor_metadata_add_number(trace->metadata, recording->stopped, "recording_end");
}
