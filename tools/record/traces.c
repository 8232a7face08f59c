// SPDX-License-Identifier: GPL-2.0
/*
 * When a recording's traces begin and end: the continuous one, whole or in chunks, and the
 * snapshots. Each gets the state and the symbols once the rings no longer wait for it.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "tools/record/descriptor_events.h"
#include "tools/record/failure.h"
#include "tools/record/traces.h"

#define MAX_CONSUMERS 32
/* A pipe's two ends, and the file being written. */
#define FILES_OF_CONSUMER 3
/* For the directories, the consumers' own, and reading /proc. */
#define FILES_IN_RESERVE 13
/* Attaching the mappings takes at most one part in this many of the time. */
#define MAPPINGS_SHARE 200

static bool needs_symbols(const struct series *series)
{
	for_each_stream(stream, &series->streams)
		if (stream->channel->needs_symbols)
			return true;
	return false;
}

static void attach(struct traces *traces, enum spoor_attachment kind, const void *data, size_t size)
{
	attach_file(&traces->attachments, traces->session, kind, data, size);
}

/* The need may arise at any time, with the events of a new module. Return: true if they changed. */
static bool update_symbols(struct traces *traces)
{
	if (!traces->session->options->symbols && !needs_symbols(&traces->continuous) &&
	    !needs_symbols(&traces->snapshots))
		return false;
	if (!kallsyms_update(&traces->symbols))
		return false;
	attach(traces, SPOOR_ATTACHMENT_SYMBOLS, traces->symbols.text, traces->symbols.size);
	return true;
}

static void capture_state(struct traces *traces, struct state_dump *state)
{
	state_capture(state, traces->session);
	attach(traces, SPOOR_ATTACHMENT_STATE, state->data, state->size);
}

/**
 * traces_init() - prepare to write traces, or exit with a message
 * @traces: zeroed
 * @session: not yet started
 * @streams: of all its channels
 * @status: the recorder's own
 */
void traces_init(struct traces *traces, const struct session *session,
		 const struct stream_set *streams, struct snapshot_status *status)
{
	const struct record_options *options = session->options;
	int err;

	traces->session = session;
	traces->status = status;
	series_init(&traces->continuous, options->rotates ? TRACE_CHUNK : TRACE_WHOLE, session,
		    &traces->mover);
	traces->continuous.writer.size_limit = options->rotate_size;
	series_init(&traces->snapshots, TRACE_SNAPSHOT, session, &traces->mover);
	traces->snapshots.writer.reopen_files = true;
	for_each_stream(stream, streams) {
		series_add_stream(stream_overwrites(stream) ? &traces->snapshots :
							      &traces->continuous,
				  stream);
		if (options->no_state || !may_follow_descriptors(stream->channel))
			continue;
		traces->state.for_descriptors = true;
		traces->snapshots_name_files |= stream_overwrites(stream);
	}

	if (!options->no_state)
		state_declare(session);
	if (update_symbols(traces))
		spoor_metadata_add_number(session->metadata, 1, "kernel_symbols");
	err = mover_init(&traces->mover, !options->no_splice);
	if (err)
		die_of("set up the recorder", -err);
}

/**
 * traces_budget_files() - see to it that the recording cannot run out of descriptors later
 * @traces: the traces
 * @limit: on this process's descriptors, of which it has opened all others that it needs
 * @nr_cpus: how many CPUs its threads may run on
 */
void traces_budget_files(struct traces *traces, uint64_t limit, unsigned int nr_cpus)
{
	size_t nr_streams = traces->continuous.streams.count + traces->snapshots.streams.count;
	int next = fcntl(traces->session->device, F_DUPFD_CLOEXEC, 0);
	uint64_t reserve = FILES_IN_RESERVE, spare, threads;

	if (traces->session->options->has_user_stacks)
		reserve += USER_CODE_FILES;
	if (next < 0 || limit - next < reserve + FILES_OF_CONSUMER)
		die_of("open the trace's files", EMFILE);
	close(next);
	spare = limit - next - reserve;

	/* Frames go out one at a time. */
	threads = traces->session->options->sends_frames ? 1 : MIN(nr_cpus, MAX_CONSUMERS);
	threads = MIN(threads, nr_streams);
	traces->max_consumers = MIN(threads, spare / FILES_OF_CONSUMER);
	spare -= traces->max_consumers * FILES_OF_CONSUMER;
	traces->continuous.writer.reopen_files = spare < nr_streams;
}

static struct trace_output *open_output(const struct record_options *options, int viewer)
{
	struct trace_output *kept = NULL, *frames;

	if (options->to_stdout)
		return frames_open(STDOUT_FILENO, "standard output");
	if (options->output)
		kept = directory_open(options->output);
	if (!options->live || (options->output && !kept))
		return kept;
	frames = frames_open(viewer, "the viewer");
	if (!frames && kept)
		kept->close(kept);
	return frames ? tee_open(frames, kept) : NULL;
}

/**
 * traces_open_output() - make the output directory, or take standard output
 * @traces: the traces
 * @viewer: the pipe to it, if the recording is live
 *
 * Return: false after a message.
 */
bool traces_open_output(struct traces *traces, int viewer)
{
	const struct record_options *options = traces->session->options;

	traces->output = open_output(options, viewer);
	if (!traces->output)
		return false;
	traces->continuous.writer.output = traces->output;
	traces->snapshots.writer.output = traces->output;
	if (options->output && !options->to_stdout &&
	    !realpath(options->output, traces->status->directory))
		traces->status->directory[0] = '\0';
	return true;
}

void traces_close_output(struct traces *traces)
{
	const char *name = traces->output->name;

	check_output(name, traces->output->close(traces->output));
}

/* An older "spoor receive" refuses shared files, so they are used only with user stacks. */
static void put_symbols(struct traces *traces, struct series *series)
{
	struct kallsyms *symbols = &traces->symbols;
	struct payload payload = { .head = symbols->text, .head_size = symbols->size };
	struct trace_output *output = traces->output;

	if (!symbols->size || recording_failed())
		return;
	if (!traces->session->options->has_user_stacks) {
		series_put_file(series, SYMBOLS_FILE, symbols->text, symbols->size);
		return;
	}
	if (!symbols->shared)
		check_output(output->name,
			     output->share(output, SYMBOLS_FILE, &payload, &traces->mover));
	symbols->shared = true;
	writer_link(&series->writer, SYMBOLS_FILE);
}

static void begin_chunk(struct traces *traces)
{
	series_begin_trace(&traces->continuous);
	user_code_begin_trace(&traces->code, &traces->continuous);
}

static void finish_trace(struct traces *traces, struct series *series)
{
	user_code_update(&traces->code, &traces->continuous);
	if (series == &traces->snapshots)
		user_code_begin_trace(&traces->code, series);
	user_code_finish_trace(&traces->code, series);
	series_finish_trace(series);
}

/* Readers need the events up to the state's capture to tell which descriptors had changed. */
static void extend_snapshot(struct traces *traces)
{
	spoor_set_trigger(traces->session->fd, SPOOR_TRIGGER_HELD);
	series_drain_to_now(&traces->snapshots);
	spoor_set_trigger(traces->session->fd, 0);
}

static void put_state_and_symbols(struct traces *traces, struct series *series)
{
	struct state_dump *state = &traces->state;

	if (!traces->session->options->no_state && !recording_failed()) {
		/* Chunks cut by size may come faster than /proc can be read. */
		if (!series->writer.size_limit || spoor_clock_now() >= state->expires)
			capture_state(traces, state);
		series_put_file(series, STATE_FILE, state->data, state->size);
		if (series == &traces->snapshots && traces->snapshots_name_files &&
		    !traces->session->stopped)
			extend_snapshot(traces);
	}
	update_symbols(traces);
	put_symbols(traces, series);
}

/**
 * traces_begin() - open the continuous trace, if there is one, and start to fill it
 * @traces: whose session has just started
 */
void traces_begin(struct traces *traces)
{
	const struct record_options *options = traces->session->options;
	struct series *continuous = &traces->continuous;

	traces->snapshots.clock_offset = spoor_clock_offset();
	attach_metadata(&traces->attachments, traces->session);
	if (!options->has_continuous) {
		/* The last snapshot ends before its state is read, so that is compared with this. */
		if (!options->no_state)
			capture_state(traces, &traces->state);
		return;
	}
	begin_chunk(traces);
	if (!recording_failed())
		traces->consumers = consumers_start(&continuous->streams, traces->max_consumers,
						    !options->no_splice);
	put_state_and_symbols(traces, continuous);
}

/**
 * traces_update_metadata() - pass on what has been declared or noted since the last call
 * @traces: the traces
 */
void traces_update_metadata(struct traces *traces)
{
	series_put_metadata(&traces->continuous);
	attach_metadata(&traces->attachments, traces->session);
}

/**
 * traces_attach_state() - renew the state and the symbols that a crash would leave
 * @traces: the traces
 */
void traces_attach_state(struct traces *traces)
{
	struct state_dump *state = &traces->attached_state;

	state->for_descriptors = traces->state.for_descriptors;
	if (!traces->session->options->no_state)
		capture_state(traces, state);
	if (update_symbols(traces) && traces->continuous.writer.dir.open)
		put_symbols(traces, &traces->continuous);
}

/**
 * traces_sweep() - catch up with the code that processes have mapped
 * @traces: of a recording with user stacks
 */
void traces_sweep(struct traces *traces)
{
	const char *text;
	uint64_t began;
	size_t size;

	user_code_sweep(&traces->code, &traces->continuous);
	began = spoor_clock_now();
	if (began < traces->mappings_due)
		return;
	text = user_code_dump(&traces->code, 0, &size);
	attach(traces, SPOOR_ATTACHMENT_MAPPINGS, text, size);
	traces->mappings_due = began + (spoor_clock_now() - began) * MAPPINGS_SHARE;
}

/**
 * traces_flush() - have the consumers write the partly filled sub-buffers
 * @traces: the traces
 */
void traces_flush(struct traces *traces)
{
	const struct record_options *options = traces->session->options;
	uint64_t now = spoor_clock_now();

	for_each_stream(stream, &traces->continuous.streams) {
		struct spoor_stream_status status;

		if (stream->isolated || options->live)
			continue;
		/* While the output lags, a flush would only waste the rest of a sub-buffer. */
		status = stream_status(stream);
		if (status.read == status.written)
			spoor_flush(stream->fd);
	}
	user_code_update(&traces->code, &traces->continuous);
	if (options->sends_frames && traces->consumers)
		consumers_catch_up(traces->consumers, now);
}

/**
 * traces_rotate() - end this chunk and begin the next
 * @traces: the traces
 */
void traces_rotate(struct traces *traces)
{
	struct series *chunks = &traces->continuous;

	consumers_pause(traces->consumers);
	series_drain_to_now(chunks);
	finish_trace(traces, chunks);
	begin_chunk(traces);
	consumers_resume(traces->consumers);
	series_remove_oldest(chunks);
	put_state_and_symbols(traces, chunks);
}

static uint64_t count_recorded(const struct series *series)
{
	uint64_t records = 0;

	for_each_stream(stream, &series->streams)
		records += stream->recorded;
	return records;
}

static void announce_snapshot(struct traces *traces, bool empty)
{
	const struct trace_dir *snapshot = &traces->snapshots.writer.dir;
	char name[TRACE_NAME_SIZE];

	snapshot_status_set_written(traces->status, snapshot->number, empty);
	if (traces->session->options->quiet)
		return;
	if (empty)
		warn_of_empty_snapshot(trace_name(snapshot, name), snapshot->number);
	else
		message("wrote %s", trace_name(snapshot, name));
}

/* A snapshot that somebody asks for may come between a trigger's event and the recorder's waking. */
static struct spoor_trigger_cause hold_rings(const struct session *session)
{
	struct spoor_session_status status = {};

	spoor_get_session_status(session->fd, &status);
	spoor_set_trigger(session->fd, SPOOR_TRIGGER_HELD);
	return status.cause;
}

/**
 * traces_snapshot() - write what the overwriting rings hold; leaves the trigger unarmed
 * @traces: whose session runs or has stopped
 *
 * The rings are held meanwhile: once full, they drop new records and keep the old.
 */
void traces_snapshot(struct traces *traces)
{
	const struct session *session = traces->session;
	struct series *snapshots = &traces->snapshots;
	uint64_t earlier_records = count_recorded(snapshots);
	uint64_t earlier_offset = snapshots->clock_offset;

	traces->status->begun = snapshots->writer.dir.number + 1;
	snapshots->manifest.cause = hold_rings(session);
	series_begin_trace(snapshots);
	if (session->stopped)
		series_drain_to_end(snapshots);
	else
		series_drain_to_now(snapshots);
	spoor_set_trigger(session->fd, 0);

	put_state_and_symbols(traces, snapshots);
	finish_trace(traces, snapshots);
	series_remove_oldest(snapshots);
	series_report_clock_step(snapshots, snapshots->clock_offset - earlier_offset);
	if (!recording_failed())
		announce_snapshot(traces, count_recorded(snapshots) == earlier_records);
}

/**
 * traces_end() - write all that is left
 * @traces: whose session has stopped
 */
void traces_end(struct traces *traces)
{
	struct series *continuous = &traces->continuous;

	consumers_stop(traces->consumers);
	user_code_sweep(&traces->code, continuous);
	while (!series_drain_to_end(continuous)) {
		finish_trace(traces, continuous);
		begin_chunk(traces);
		series_remove_oldest(continuous);
		put_state_and_symbols(traces, continuous);
	}
	if (update_symbols(traces))
		put_symbols(traces, continuous);
	finish_trace(traces, continuous);

	if (traces->session->options->has_snapshots && !recording_failed())
		traces_snapshot(traces);
}
