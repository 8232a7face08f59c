// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "tools/catalog/device.h"
#include "tools/common/parse.h"
#include "tools/record/failure.h"
#include "tools/record/session.h"

static void note_command(const struct session *session)
{
	char **words = session->options->command;
	char line[1024];
	size_t length = 0;

	for (size_t i = 0; words[i] && length < sizeof(line); i++)
		length += snprintf(line + length, sizeof(line) - length, "%s%s", i ? " " : "",
				   words[i]);
	spoor_metadata_add_note(session->metadata, line, "command");
}

static bool watches_modules(const struct record_options *options)
{
	for (size_t i = 0; i < options->nr_channels; i++) {
		const struct channel_options *channel = &options->channels[i];

		if (channel->nr_triggers || (!channel->default_events &&
					     spoor_selection_follows_modules(&channel->selection)))
			return true;
	}
	return false;
}

static unsigned int session_flags(const struct session *session)
{
	unsigned int flags = watches_modules(session->options) ? SPOOR_SESSION_WATCH_MODULES : 0;

	if (session->options->has_snapshots && session->info.features & SPOOR_FEATURE_CRASHES)
		flags |= SPOOR_SESSION_FIRE_ON_OOPS;
	return flags;
}

static void set_parameters(const struct session *session)
{
	const struct record_options *options = session->options;
	struct spoor_syscall_params calls = { options->data_size };
	struct spoor_sample_params samples = { NSEC_PER_SEC / (options->sample_rate ?: 1),
					       options->ustack_size };
	struct spoor_wait_params waits = { options->wait_threshold, options->ustack_size };

	if (options->data_size)
		spoor_catalog_set_params(session->catalog, SPOOR_PROBE_SYSCALL, &calls,
					 sizeof(calls));
	spoor_catalog_set_params(session->catalog, SPOOR_PROBE_SAMPLE, &samples, sizeof(samples));
	spoor_catalog_set_params(session->catalog, SPOOR_PROBE_WAIT, &waits, sizeof(waits));
}

/**
 * session_open() - create a session in the module, or exit with a message
 * @session: the result
 * @options: which outlive it
 */
void session_open(struct session *session, const struct record_options *options)
{
	struct spoor_origin origin;
	struct spoor_error error;

	session->options = options;
	session->device = spoor_device_open(&session->info, &error);
	if (session->device < 0)
		die("%s", error.text);
	/* Before the catalogue is read, so that no module can slip in between. */
	session->fd = spoor_create_session(session->device, session_flags(session));
	if (session->fd < 0)
		die_of("create a trace session", -session->fd);
	session->catalog = spoor_catalog_open(session->device, &error);
	if (!session->catalog)
		die("%s", error.text);
	if (options->data_size && !(session->info.features & SPOOR_FEATURE_DATA))
		die("the module that is loaded cannot record data; load the one that came with this spoor, or leave out --data");
	if (options->has_user_stacks && !(session->info.features & SPOOR_FEATURE_STACKS))
		die("the module that is loaded has no samples or user stacks; load the one that came with this spoor");
	if (options->wait_threshold && !(session->info.features & SPOOR_FEATURE_DURATIONS))
		die("the module that is loaded cannot time waits; load the one that came with this spoor");
	if (options->live && !(session->info.features & SPOOR_FEATURE_LIVE))
		die("the module that is loaded cannot be watched live; load the one that came with this spoor");
	set_parameters(session);

	spoor_origin_init(&origin, &session->info);
	session->metadata = spoor_metadata_new(&origin);
	if (session->options->command)
		note_command(session);
	if (options->wait_threshold)
		spoor_metadata_add_number(session->metadata, options->wait_threshold, "waits");
	host_init(&session->host, session->info.nr_cpus);
	pidns_init(&session->pidns, session->device);
}

/**
 * session_start() - start tracing, or else fail the recording
 * @session: which has its channels and their events
 */
void session_start(struct session *session)
{
	int err = 0;

	if (session->options->has_triggers)
		err = spoor_set_trigger(session->fd, SPOOR_TRIGGER_ARMED);
	err = err ?: spoor_start(session->fd);
	session->started = spoor_clock_now();
	spoor_metadata_add_number(session->metadata, session->started, "recording_begin");
	if (err)
		fail_recording("cannot start tracing: %s%s", strerror(-err), remedy_for(-err));
}

/* Return: true if -C names the CPU or, without -C, if it may ever come online. */
bool session_records_cpu(const struct session *session, unsigned int cpu)
{
	const struct record_options *options = session->options;

	for (size_t i = 0; i < options->nr_cpus; i++)
		if (options->cpus[i] == cpu)
			return true;
	return !options->nr_cpus && session->host.possible[cpu];
}
