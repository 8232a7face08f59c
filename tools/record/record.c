// SPDX-License-Identifier: GPL-2.0
/* spoor record: the order of things. recording.h tells who does what. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <unistd.h>

#include "tools/catalog/device.h"
#include "tools/record/record.h"
#include "tools/record/recording.h"
#include "tools/record/watchdog.h"
#include "tools/record/service.h"

#define MAX_CONSUMERS 32
/* A pipe's two ends, and the file being written. */
#define FILES_OF_CONSUMER 3
/* For the directories, the consumers' own, and reading /proc. */
#define FILES_IN_RESERVE 12

/**
 * remedy_for() - say what to do about an error that may strike anywhere
 * @err: a positive errno
 *
 * Return: text to put at the end of a message, which may be empty.
 */
const char *remedy_for(int err)
{
	switch (err) {
	case EMFILE:
	case ENFILE:
		return "; raise the limit of open files (ulimit -n), or record fewer CPUs or channels";
	case ENOMEM:
		return "; free some memory, or lower --subbuf-size or --subbufs";
	case ENOSPC:
	case EDQUOT:
		return "; make room, or bound the trace with --rotate-size and --keep";
	case EFBIG:
		return "; raise the limit on a file's size (ulimit -f), or use --rotate-size";
	case EPIPE:
	case ECONNRESET:
		return "; the receiver has gone, and has all up to the last whole packet";
	default:
		return "";
	}
}

/**
 * ring_bell() - wake the main thread
 * @recording: the recording
 */
void ring_bell(struct recording *recording)
{
	eventfd_write(recording->bell, 1);
}

/**
 * recording_fail() - end the recording, from any thread; the first cause is the one told
 * @recording: the recording
 * @format: the cause and the remedy, as for printf()
 */
void recording_fail(struct recording *recording, const char *format, ...)
{
	va_list arguments;

	if (atomic_exchange(&recording->failed, true))
		return;
	va_start(arguments, format);
	vsnprintf(recording->failure.text, sizeof(recording->failure.text), format, arguments);
	va_end(arguments);
	ring_bell(recording);
}

/**
 * check_output() - end the recording if an operation on its output has failed
 * @recording: the recording
 * @err: what the operation returned
 *
 * Return: true if it succeeded.
 */
bool check_output(struct recording *recording, int err)
{
	const struct record_options *options = &recording->options;

	if (err)
		recording_fail(recording, "cannot write to %s: %s%s",
			       options->to_stdout ? "standard output" : options->output,
			       strerror(-err), remedy_for(-err));
	return !err;
}

static _Noreturn void die_of(const char *action, int err)
{
	die("cannot %s: %s%s", action, strerror(err), remedy_for(err));
}

static void note_command(struct recording *recording)
{
	char **words = recording->options.command;
	char line[1024];
	size_t length = 0;

	for (size_t i = 0; words[i] && length < sizeof(line); i++)
		length += snprintf(line + length, sizeof(line) - length, "%s%s", i ? " " : "",
				   words[i]);
	spoor_metadata_add_note(recording->metadata, line, "command");
}

static bool watches_modules(const struct record_options *options)
{
	for (size_t i = 0; i < options->nr_channels; i++) {
		const struct channel_options *channel = &options->channels[i];

		if (channel->nr_triggers || (!channel->default_events &&
					     spoor_selection_has_tracepoints(&channel->selection)))
			return true;
	}
	return false;
}

static void open_session(struct recording *recording)
{
	struct spoor_origin origin;
	struct spoor_error error;

	recording->device = spoor_device_open(&recording->info, &error);
	if (recording->device < 0)
		die("%s", error.text);
	/* Before the catalogue is read, so that no module can slip in between. */
	recording->session = spoor_create_session(recording->device,
						  watches_modules(&recording->options) ?
							  SPOOR_SESSION_WATCH_MODULES :
							  0);
	if (recording->session < 0)
		die_of("create a trace session", -recording->session);
	recording->catalog = spoor_catalog_open(recording->device, &error);
	if (!recording->catalog)
		die("%s", error.text);

	spoor_origin_init(&origin, &recording->info);
	recording->metadata = spoor_metadata_new(&origin);
	if (recording->options.command)
		note_command(recording);
}

/* Settled now, so that a recording that starts does not run out of descriptors later. */
static void share_out_files(struct recording *recording, uint64_t limit, unsigned int nr_cpus)
{
	int next = fcntl(recording->device, F_DUPFD_CLOEXEC, 0);
	uint64_t spare;

	if (next < 0 || limit - next < FILES_IN_RESERVE + FILES_OF_CONSUMER)
		die_of("open the trace's files", EMFILE);
	close(next);
	spare = limit - next - FILES_IN_RESERVE;

	/* Frames go out one at a time. */
	recording->max_consumers = recording->options.to_stdout ? 1 : MIN(nr_cpus, MAX_CONSUMERS);
	recording->max_consumers = MIN(recording->max_consumers, recording->nr_streams);
	recording->max_consumers = MIN(recording->max_consumers, spare / FILES_OF_CONSUMER);
	spare -= recording->max_consumers * FILES_OF_CONSUMER;
	recording->frugal = spare < recording->nr_streams;
}

/* All that can be refused. The output comes after it, so that a refusal leaves nothing behind. */
static void prepare(struct recording *recording)
{
	uint64_t file_limit = raise_file_limit();
	unsigned int nr_cpus;
	sigset_t signals;
	int err;

	recording->notice = notice_post();
	recording->bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (!recording->notice || recording->bell < 0)
		die_of("set up the recorder", errno);
	recording->notice->has_snapshots = recording->options.has_snapshots;

	open_session(recording);
	machine_init(&recording->machine, recording->info.nr_cpus);
	nr_cpus = machine_avoid_isolated(&recording->machine);
	pidns_init(&recording->pidns, recording->device);
	scope_set(recording);
	channels_create(recording);
	streams_open(recording);
	gaps_begin(recording);
	if (!recording->options.no_state)
		state_declare(recording);
	if (recording->options.symbols)
		symbols_update(&recording->symbols);

	stop_signals(&signals);
	err = mover_init(&recording->mover, !recording->options.no_splice);
	err = err ?: watchdog_start(recording->session, &signals, recording->options.duration);
	if (err)
		die_of("set up the recorder", -err);
	share_out_files(recording, file_limit, nr_cpus);
}

static bool open_output(struct recording *recording)
{
	const struct record_options *options = &recording->options;

	recording->output = options->to_stdout ? frames_open(STDOUT_FILENO, "standard output") :
						 directory_open(options->output);
	if (!recording->output)
		return false;
	if (!options->to_stdout && !realpath(options->output, recording->notice->directory))
		recording->notice->directory[0] = '\0';
	if (summary_open(recording))
		return true;
	recording->output->close(recording->output);
	return false;
}

static void announce(const struct recording *recording)
{
	const struct record_options *options = &recording->options;

	if (options->quiet || recording->failed)
		return;
	if (options->has_snapshots)
		message("recording; \"spoor snapshot %d\" saves the latest events to %s", getpid(),
			recording->output->name);
	else if (!options->command)
		message("recording to %s; Ctrl-C stops", recording->output->name);
}

static void start_tracing(struct recording *recording)
{
	int err = 0;

	if (recording->options.has_triggers)
		err = spoor_set_trigger(recording->session, SPOOR_TRIGGER_ARMED);
	err = err ?: spoor_start(recording->session);
	recording->started = spoor_clock_now();
	spoor_metadata_add_number(recording->metadata, recording->started, "recording_begin");
	if (err)
		recording_fail(recording, "cannot start tracing: %s%s", strerror(-err),
			       remedy_for(-err));
	traces_begin(recording);
	announce(recording);
	/* A command may be a service itself, and then it says when it is ready. */
	if (!recording->child.pid && !recording->failed)
		service_notify_ready();
	if (recording->child.pid && !recording->failed)
		child_release(&recording->child);
}

static void stop_tracing(struct recording *recording)
{
	recording->stopped = watchdog_stop_time() ?: spoor_clock_now();
	gaps_end(recording);
	spoor_stop(recording->session);
	traces_end(recording);
	check_output(recording, recording->output->close(recording->output));
	gaps_fail_if_blind(recording);
	summary_write(recording);
	if (recording->failed)
		message("%s", recording->failure.text);
	summary_print(recording);
}

int record_run(const struct record_options *given)
{
	/* It lasts until the exit, which closes the session and frees the rings. */
	static struct recording recording;
	struct record_options *options = &recording.options;
	bool interrupted;
	int signals;

	*options = *given;
	if (options->command &&
	    !child_fork(&recording.child, options->command, !options->to_stdout))
		return recording.child.status;
	signals = signals_take();
	if (signals < 0)
		die_of("set up the recorder", errno);

	prepare(&recording);
	if (!open_output(&recording))
		return EXIT_FAILURE;
	start_tracing(&recording);
	interrupted = loop_run(&recording, signals);
	stop_tracing(&recording);

	child_end(&recording.child, interrupted);
	return recording.failed ? EXIT_FAILURE : recording.child.status;
}
