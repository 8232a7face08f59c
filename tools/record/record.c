// SPDX-License-Identifier: GPL-2.0
/* The steps of a recording, in their order. recorder.h says which thread does what. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/record/context.h"
#include "tools/record/exclusion.h"
#include "tools/record/failure.h"
#include "tools/record/functions.h"
#include "tools/record/gaps.h"
#include "tools/record/loop.h"
#include "tools/record/record.h"
#include "tools/record/service.h"
#include "tools/record/sources.h"
#include "tools/record/summary.h"
#include "tools/record/wakeup.h"
#include "tools/record/watchdog.h"

static void set_up_channels(struct recorder *recorder)
{
	functions_find(&recorder->session);
	channels_create(&recorder->channels, &recorder->session);
	for_each_channel(channel, &recorder->channels) {
		contexts_add(channel);
		sources_add(channel);
	}
	for_each_channel(channel, &recorder->channels)
		streams_open(&recorder->streams, channel);
	if (!recorder->session.options->quiet)
		functions_warn_of_missing_types(&recorder->session);
	gaps_warn_of_offline_cpus(&recorder->session);
	switches_watch(&recorder->switches, &recorder->channels);
}

/* All that can be refused. The output comes after it, so that a refusal leaves nothing behind. */
static void prepare(struct recorder *recorder, const struct record_options *options)
{
	uint64_t file_limit = raise_file_limit();
	struct snapshot_status *status = snapshot_status_create();
	struct session *session = &recorder->session;
	unsigned int nr_cpus;
	sigset_t signals;
	int err;

	if (!status || wakeup_init())
		die_of("set up the recorder", errno);
	status->has_snapshots = options->has_snapshots;

	session_open(session, options);
	nr_cpus = host_avoid_isolated(&session->host);
	scope_set(&recorder->scope, session, recorder->child.pid);
	set_up_channels(recorder);
	if (options->live)
		exclude_own_output(session, recorder->viewer.pid);
	if (options->has_user_stacks)
		user_code_init(&recorder->traces.code, session,
			       options->follows_command ? recorder->child.pid : 0);
	traces_init(&recorder->traces, session, &recorder->streams, status);

	stop_signals(&signals);
	err = watchdog_start(session->fd, &signals);
	if (err)
		die_of("set up the recorder", -err);
	traces_budget_files(&recorder->traces, file_limit, nr_cpus);
}

static void announce(const struct recorder *recorder)
{
	const struct record_options *options = recorder->session.options;
	const char *output = recorder->traces.output->name;

	if (options->quiet)
		return;
	if (options->live && !options->command)
		message("watching; Ctrl-C stops");
	else if (options->has_snapshots)
		message("recording; \"spoor snapshot %d\" saves the latest events to %s", getpid(),
			output);
	else if (!options->command)
		message("recording to %s; Ctrl-C stops", output);
}

static void start_tracing(struct recorder *recorder)
{
	user_code_start(&recorder->traces.code, recorder->traces.output, &recorder->traces.mover);
	session_start(&recorder->session);
	watchdog_arm(recorder->session.options->duration);
	traces_begin(&recorder->traces);
	if (recording_failed())
		return;
	announce(recorder);
	/* A command may be a service itself, and then it says when it is ready. */
	if (recorder->child.pid)
		child_release(&recorder->child);
	else
		service_notify_ready();
}

static void stop_tracing(struct recorder *recorder)
{
	struct session *session = &recorder->session;

	session->stopped = watchdog_stop_time() ?: spoor_clock_now();
	switches_check(&recorder->switches);
	sources_report_lost(&recorder->channels);
	functions_report_replaced(&recorder->channels);
	spoor_stop(session->fd);
	traces_end(&recorder->traces);
	traces_close_output(&recorder->traces);
	gaps_check_empty_channels(session, &recorder->channels, &recorder->streams);
}

/**
 * record_run() - record until the command ends, the time is up or a signal comes
 * @options: checked, and valid until the program exits
 * @show: as for viewer_start(), if the recording is live; else NULL
 *
 * Return: the status to exit with.
 */
int record_run(const struct record_options *options, int (*show)(int input))
{
	/* It lasts until the exit, which closes the session and frees the rings. */
	static struct recorder recorder;
	int signals, summary, viewer_status;
	bool interrupted;

	if (options->live)
		viewer_start(&recorder.viewer, show);
	if (options->command &&
	    !child_fork(&recorder.child, options->command, !options->sends_frames))
		return recorder.child.status;
	signals = signals_take();
	if (signals < 0)
		die_of("set up the recorder", errno);

	prepare(&recorder, options);
	if (!traces_open_output(&recorder.traces, recorder.viewer.pipe))
		return EXIT_FAILURE;
	summary = summary_open(options);
	if (summary < 0) {
		traces_close_output(&recorder.traces);
		return EXIT_FAILURE;
	}

	start_tracing(&recorder);
	interrupted = loop_run(&recorder, signals);
	stop_tracing(&recorder);
	viewer_status = viewer_end(&recorder.viewer);

	summary_write(&recorder, summary);
	if (recording_failed())
		message("%s", failure_cause());
	summary_print(&recorder);
	child_end(&recorder.child, interrupted);
	return recording_failed() ? EXIT_FAILURE : viewer_status ?: recorder.child.status;
}
