// SPDX-License-Identifier: GPL-2.0
/*
 * A gap is a reason why a channel could not see some of its events. Unlike a drop it cannot be
 * counted, so it is told as soon as it is known. An empty channel without a gap shows that its
 * events did not happen. One with a gap shows nothing, and fails the recording.
 */
#include <stdlib.h>

#include "tools/record/failure.h"
#include "tools/record/gaps.h"

/* Return: how many of the CPUs that -C names are @online. */
static size_t count_online(const struct record_options *options, const bool *online)
{
	size_t count = 0;

	for (size_t i = 0; i < options->nr_cpus; i++)
		count += online[options->cpus[i]];
	return count;
}

/**
 * gaps_warn_of_offline_cpus() - tell of the CPUs that -C names and that cannot record yet
 * @session: not yet started
 */
void gaps_warn_of_offline_cpus(const struct session *session)
{
	const struct record_options *options = session->options;
	size_t offline = options->nr_cpus - count_online(options, session->host.was_online);

	if (offline)
		message("--cpus: %zu of those CPUs %s offline; a CPU is recorded once it comes online",
			offline, offline == 1 ? "is" : "are");
}

static bool is_empty(const struct channel *channel, const struct stream_set *streams)
{
	for_each_stream(stream, streams) {
		struct spoor_stream_status status = stream_status(stream);

		if (stream->channel == channel && (status.written || status.dropped))
			return false;
	}
	return true;
}

/* A CPU that was online in between has left events in some channel, or had none to show. */
static bool had_no_cpu(const struct session *session, const struct channels *channels,
		       const struct stream_set *streams)
{
	const struct record_options *options = session->options;
	bool *online = host_online(&session->host);
	bool none = options->nr_cpus && !count_online(options, session->host.was_online) &&
		    !count_online(options, online);

	free(online);
	for_each_channel(channel, channels)
		none = none && is_empty(channel, streams);
	return none;
}

static void check_channel(const struct channel *channel, const struct stream_set *streams)
{
	const char *pattern = spoor_selection_unmatched(&channel->options->selection);
	const char *name = channel->options->name;

	/* An unmatched pattern was accepted at the start, since a later module might match it. */
	if (!channel->has_matched && pattern)
		fail_recording("no event ever matched %s; see \"spoor list\"", pattern);
	else if (!channel->has_matched)
		fail_recording("the patterns and filters of %s never left it an event", name);
	else if (channel->nr_gaps && is_empty(channel, streams))
		fail_recording("%s recorded nothing, and had a gap: %s", name, channel->gaps[0]);
}

/**
 * gaps_check_empty_channels() - fail the recording if a channel is empty and could not see
 * @session: which has stopped
 * @channels: its channels
 * @streams: their streams
 */
void gaps_check_empty_channels(const struct session *session, const struct channels *channels,
			       const struct stream_set *streams)
{
	if (had_no_cpu(session, channels, streams))
		fail_recording(
			"--cpus: nothing was recorded, and those CPUs were offline at the start and at the end; choose from /sys/devices/system/cpu/online");
	for_each_channel(channel, channels)
		check_channel(channel, streams);
}
