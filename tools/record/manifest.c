// SPDX-License-Identifier: GPL-2.0
/*
 * States in a trace's metadata which streams it has, and the window of time in which each of them
 * is whole. docs/format.md has the keys, under "What a trace was meant to hold".
 */
#include <stdlib.h>
#include <sys/param.h>

#include "tools/record/manifest.h"

static bool is_listed(const struct stream *stream)
{
	return stream->listed;
}

static bool is_late(const struct stream *stream)
{
	return stream->begun && !stream->listed;
}

static void note_streams(const struct manifest *manifest, const char *key,
			 bool (*chosen)(const struct stream *stream), bool if_none)
{
	unsigned int nr_cpus = manifest->session->host.nr_cpus;

	for (unsigned int id = 0; id < manifest->session->options->nr_channels; id++) {
		bool *cpus = xcalloc(nr_cpus, sizeof(*cpus)), wanted = false;

		for_each_stream(stream, manifest->streams) {
			if (stream->channel->id != id)
				continue;
			cpus[stream->cpu] = chosen(stream);
			wanted |= if_none || cpus[stream->cpu];
		}
		if (wanted)
			spoor_metadata_add_cpus(manifest->metadata, cpus, "%s_%u", key, id);
		free(cpus);
	}
}

static void note_beginnings(const struct manifest *manifest)
{
	spoor_metadata_add_number(manifest->metadata, manifest->begin, "trace_begin");
	for_each_stream(stream, manifest->streams)
		if (stream->window_begin != manifest->begin)
			spoor_metadata_add_number(manifest->metadata, stream->window_begin,
						  "begin_%u_%u", stream->channel->id, stream->cpu);
}

static const char *trigger_name(const struct channel *channel, unsigned int id)
{
	for (const struct channel_source *known = channel->sources;
	     known < channel->sources + channel->nr_sources; known++)
		if (id - known->id < known->source->nr_parts)
			return known->source->parts[id - known->id].name;
	return "";
}

static void note_trigger(const struct manifest *manifest)
{
	const struct spoor_trigger_cause *cause = &manifest->cause;

	spoor_metadata_add_number(manifest->metadata, cause->time, "trigger_time");
	spoor_metadata_add_number(manifest->metadata, cause->tid, "trigger_tid");
	if (cause->duration)
		spoor_metadata_add_number(manifest->metadata, cause->duration, "trigger_duration");
	if (cause->id == SPOOR_CAUSE_OOPS) {
		spoor_metadata_add_note(manifest->metadata, "oops", "trigger_event");
		return;
	}
	for_each_stream(stream, manifest->streams) {
		if (stream->channel->id == cause->channel) {
			spoor_metadata_add_note(manifest->metadata,
						trigger_name(stream->channel, cause->id),
						"trigger_event");
			return;
		}
	}
}

/**
 * manifest_begin() - state what is known of a trace before its first packet
 * @manifest: of a trace that its streams have begun
 * @online: the CPUs that are online
 */
void manifest_begin(struct manifest *manifest, const bool *online)
{
	manifest->begin = manifest->end ?: manifest->session->started;
	spoor_metadata_add_cpus(manifest->metadata, online, "cpus_online");
	note_streams(manifest, "streams", is_listed, true);
	if (!manifest->is_snapshot)
		note_beginnings(manifest);
	if (manifest->cause.time)
		note_trigger(manifest);
}

/* A snapshot begins later than the one before it ended only if all its streams do. */
static uint64_t snapshot_begin(const struct manifest *manifest)
{
	uint64_t oldest = UINT64_MAX;

	for_each_stream(stream, manifest->streams) {
		if (!stream->listed && !stream->begun)
			continue;
		if (!stream->overwritten)
			return manifest->begin;
		oldest = MIN(oldest, stream->window_begin);
	}
	return oldest == UINT64_MAX ? manifest->begin : MIN(oldest, manifest->end);
}

/**
 * manifest_end() - state the rest
 * @manifest: of a trace that has been cut, and has all its packets
 */
void manifest_end(struct manifest *manifest)
{
	if (manifest->is_snapshot) {
		manifest->begin = snapshot_begin(manifest);
		note_beginnings(manifest);
	}
	note_streams(manifest, "late_streams", is_late, false);
	spoor_metadata_add_number(manifest->metadata, manifest->end, "trace_end");
	for_each_stream(stream, manifest->streams)
		if (stream->window_end != manifest->end)
			spoor_metadata_add_number(manifest->metadata, stream->window_end,
						  "end_%u_%u", stream->channel->id, stream->cpu);
	if (manifest->session->stopped)
		spoor_metadata_add_number(manifest->metadata, manifest->session->stopped,
					  "recording_end");
}
