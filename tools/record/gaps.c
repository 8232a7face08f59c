// SPDX-License-Identifier: GPL-2.0
/*
 * A gap is a reason why a channel could not see some of its events. Unlike a drop it cannot be
 * counted, so it is told as soon as it is known. An empty channel without a gap shows that its
 * events did not happen. One with a gap shows nothing, and fails the recording.
 */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/record/recording.h"

/**
 * gap_report() - tell the user of a gap, and keep it for the metadata and the summary
 * @channel: which has it
 * @format: the cause and the remedy, as for printf()
 */
void gap_report(struct channel *channel, const char *format, ...)
{
	struct spoor_error cause;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(cause.text, sizeof(cause.text), format, arguments);
	va_end(arguments);
	progress_clear();
	message("%s has a gap: %s", channel->options->name, cause.text);

	for (size_t i = 0; i < channel->nr_gaps; i++)
		if (!strcmp(channel->gaps[i], cause.text))
			return;
	spoor_metadata_add_note(channel->metadata, cause.text, "gap_%u_%zu", channel->id,
				channel->nr_gaps);
	*APPEND(channel->gaps, channel->nr_gaps) = xstrdup(cause.text);
}

/* Return: how many of the CPUs that -C names are @online. */
static size_t count_online(const struct record_options *options, const bool *online)
{
	size_t count = 0;

	for (size_t i = 0; i < options->nr_cpus; i++)
		count += online[options->cpus[i]];
	return count;
}

/**
 * gaps_begin() - tell of what is muted from the start, and watch for more
 * @recording: which has its events
 */
void gaps_begin(struct recording *recording)
{
	const struct record_options *options = &recording->options;
	size_t offline = options->nr_cpus - count_online(options, recording->machine.was_online);

	if (offline)
		message("--cpus: %zu of those CPUs %s offline; a CPU is recorded once it comes online",
			offline, offline == 1 ? "is" : "are");
	switches_watch(recording);
}

static bool is_empty(const struct recording *recording, const struct channel *channel)
{
	for_each_stream(stream, recording) {
		struct spoor_stream_status status = stream_status(stream);

		if (stream->channel == channel && (status.written || status.dropped))
			return false;
	}
	return true;
}

/**
 * gaps_end() - take a last look for gaps
 * @recording: which is about to stop
 */
void gaps_end(struct recording *recording)
{
	switches_check(recording);
	events_check_kprobes(recording);
}

/* A CPU that was online in between has left events in some channel, or had none to show. */
static bool had_no_cpu(const struct recording *recording)
{
	const struct record_options *options = &recording->options;
	bool *online = machine_online(&recording->machine);
	bool none = options->nr_cpus && !count_online(options, recording->machine.was_online) &&
		    !count_online(options, online);

	free(online);
	for (size_t id = 0; none && id < options->nr_channels; id++)
		none = is_empty(recording, &recording->channels[id]);
	return none;
}

static void check_channel(struct recording *recording, const struct channel *channel)
{
	const char *pattern = spoor_selection_unmatched(&channel->options->selection);
	const char *name = channel->options->name;

	/* These were let pass at the start, since a module might have brought their events. */
	if (!channel->has_chosen && pattern)
		recording_fail(recording, "no event ever matched %s; see \"spoor list\"", pattern);
	else if (!channel->has_chosen)
		recording_fail(recording, "the patterns and filters of %s never left it an event",
			       name);
	else if (channel->nr_gaps && is_empty(recording, channel))
		recording_fail(recording, "%s recorded nothing, and had a gap: %s", name,
			       channel->gaps[0]);
}

/**
 * gaps_fail_if_blind() - fail the recording if a channel is empty and could not see
 * @recording: which has stopped
 */
void gaps_fail_if_blind(struct recording *recording)
{
	if (had_no_cpu(recording))
		recording_fail(
			recording,
			"--cpus: nothing was recorded, and those CPUs were offline at the start and at the end; choose from /sys/devices/system/cpu/online");
	for (size_t id = 0; id < recording->options.nr_channels; id++)
		check_channel(recording, &recording->channels[id]);
}
