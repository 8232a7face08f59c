// SPDX-License-Identifier: GPL-2.0
/*
 * The life of a recording's traces: the continuous one, whole or in chunks, and
 * the snapshots. Each gets its metadata before any packet, and the state and
 * the symbols once the rings no longer wait for it. Each is dated by the wall
 * clock as it stands when the trace is begun.
 */
#include <stdlib.h>
#include <sys/param.h>

#include "tools/record/recording.h"
#include "tools/record/watchdog.h"

static void put(struct recording *recording, const struct trace_dir *trace, const char *name,
		const void *data, size_t size)
{
	struct payload payload = { .head = data, .head_size = size };
	struct trace_output *output = recording->output;

	if (trace->open && !recording->failed)
		check_output(recording,
			     output->put(output, trace, name, &payload, &recording->mover));
}

static void put_metadata(struct recording *recording, struct trace_dir *trace)
{
	const char *text;
	size_t size;

	if (!trace->open)
		return;
	text = spoor_metadata_text(trace->metadata, &size);
	if (size != trace->metadata_size)
		put(recording, trace, METADATA_FILE, text, size);
	trace->metadata_size = size;
}

static void put_symbols(struct recording *recording, const struct trace_dir *trace)
{
	const struct blob *text = &recording->symbols.text;

	if (text->size)
		put(recording, trace, SYMBOLS_FILE, text->data, text->size);
}

static void furnish(struct recording *recording, const struct trace_dir *trace)
{
	if (!recording->options.no_state && !recording->failed) {
		/* Chunks cut by size may come faster than /proc can be read. */
		if (trace->kind != TRACE_CHUNK || !recording->options.rotate_size ||
		    spoor_clock_now() >= recording->state_expires)
			state_capture(recording);
		put(recording, trace, STATE_FILE, recording->state.data, recording->state.size);
	}
	if (recording->options.symbols)
		symbols_update(&recording->symbols);
	put_symbols(recording, trace);
}

static void begin(struct recording *recording, struct trace_dir *trace)
{
	bool *online = machine_online(&recording->machine);
	struct trace_output *output = recording->output;

	trace->number += trace->kind != TRACE_WHOLE;
	trace->clock_offset = spoor_clock_offset();
	trace->open = !recording->failed && check_output(recording, output->begin(output, trace));
	spoor_metadata_free(trace->metadata);
	trace->metadata = spoor_metadata_derive(recording->metadata, trace->clock_offset);
	trace->metadata_size = 0;
	for_each_stream(stream, recording)
		if (stream_belongs(stream, trace))
			stream_begin_trace(recording, stream, online[stream->cpu]);
	coverage_begin(recording, trace, online);
	put_metadata(recording, trace);
	for_each_stream(stream, recording)
		if (stream_belongs(stream, trace) && !recording->failed)
			stream_create_file(recording, stream);
	free(online);
}

/* A trace has one clock, so those of its events that lie beyond a step are misdated. */
static void tell_of_step(const struct recording *recording, const struct trace_dir *trace,
			 int64_t step)
{
	char name[TRACE_NAME_SIZE];

	if (!step || recording->options.quiet || recording->failed)
		return;
	progress_clear();
	message("the wall clock jumped by %+.6f s, through a step or a suspend; %s is dated by the clock as it was %s that",
		step / 1e9, trace->kind == TRACE_WHOLE ? "the trace" : trace_name(trace, name),
		trace->kind == TRACE_SNAPSHOT ? "after" : "before");
}

static void finish(struct recording *recording, struct trace_dir *trace)
{
	if (!trace->open)
		return;
	for_each_stream(stream, recording)
		if (stream_belongs(stream, trace))
			check_output(recording, stream_file_close(&stream->file));
	coverage_end(recording, trace);
	put_metadata(recording, trace);
	check_output(recording, recording->output->finish(recording->output, trace));
	trace->open = false;
	if (trace->kind != TRACE_SNAPSHOT)
		tell_of_step(recording, trace, spoor_clock_offset() - trace->clock_offset);
}

/* After a failure, what is old may be all that there is. */
static void remove_oldest(struct recording *recording, const struct trace_dir *latest)
{
	uint64_t keep = recording->options.keep;
	struct trace_dir oldest = { .kind = latest->kind, .number = latest->number - keep };

	if (keep && latest->number > keep && !recording->failed)
		check_output(recording, recording->output->remove(recording->output, &oldest));
}

/* One packet from each ring, or if @to_cut from each short of its cut. Return: whether more wait. */
static bool drain_round(struct recording *recording, const struct trace_dir *trace, bool to_cut)
{
	bool more = false;

	for_each_stream(stream, recording)
		if (stream_belongs(stream, trace) &&
		    !(to_cut && stream->end.packets >= stream->cut.packets))
			more |= stream_drain(recording, stream, &recording->mover,
					     stream->end.packets + 1) == DRAINED_SOME;
	return more;
}

static bool is_flushed_at_cut(const struct stream *stream)
{
	return !stream->isolated || stream_overwrites(stream);
}

/*
 * Write all that happened until now, and no more, however busy the rings are.
 * A full ring drops from its flush until it has room again, so a round comes
 * first, and then the rings take turns.
 */
static void drain_to_now(struct recording *recording, struct trace_dir *trace)
{
	drain_round(recording, trace, false);
	trace->end = watchdog_stop_time() ?: spoor_clock_now();
	for_each_stream(stream, recording) {
		struct spoor_stream_status status;

		if (!stream_belongs(stream, trace))
			continue;
		if (is_flushed_at_cut(stream))
			spoor_flush(stream->fd);
		status = stream_status(stream);
		stream->cut = (struct position){ status.packets, status.written, status.dropped };
	}
	while (drain_round(recording, trace, true))
		;

	/* Any other window ends with its last packet, since records or drops are still to come. */
	for_each_stream(stream, recording)
		if (stream_belongs(stream, trace) && is_flushed_at_cut(stream) &&
		    stream->end.packets >= stream->cut.packets &&
		    stream->end.dropped >= stream->cut.dropped)
			stream->window_end = MAX(stream->window_end, trace->end);
}

/* Return: false if the chunk is full, and packets remain. */
static bool drain_to_end(struct recording *recording, struct trace_dir *trace)
{
	bool ended = true;

	trace->end = MAX(trace->begin, recording->stopped);
	for_each_stream(stream, recording) {
		bool full;

		if (!stream_belongs(stream, trace))
			continue;
		full = stream_drain(recording, stream, &recording->mover, UINT64_MAX) ==
		       DRAINED_CHUNK_FULL;
		/* The last packets are closed a moment after tracing has stopped. */
		if (!full || stream->window_end > trace->end)
			stream->window_end = trace->end;
		stream->window_begin = MIN(stream->window_begin, stream->window_end);
		ended &= !full;
	}
	return ended;
}

static void next_chunk(struct recording *recording)
{
	finish(recording, &recording->continuous);
	recording->chunk_bytes = 0;
	recording->chunk_full = false;
	begin(recording, &recording->continuous);
}

/**
 * traces_begin() - open the continuous trace, if there is one, and start to fill it
 * @recording: which has just started
 */
void traces_begin(struct recording *recording)
{
	recording->snapshot.kind = TRACE_SNAPSHOT;
	recording->snapshot.clock_offset = spoor_clock_offset();
	recording->continuous.kind = recording->options.rotates ? TRACE_CHUNK : TRACE_WHOLE;
	if (!recording->options.has_continuous)
		return;
	begin(recording, &recording->continuous);
	if (!recording->failed)
		consumers_start(recording);
	furnish(recording, &recording->continuous);
}

/**
 * traces_update_metadata() - write what has been declared since the trace began
 * @recording: the recording
 */
void traces_update_metadata(struct recording *recording)
{
	put_metadata(recording, &recording->continuous);
}

/**
 * traces_flush() - have the consumers write the partly filled sub-buffers
 * @recording: the recording
 */
void traces_flush(struct recording *recording)
{
	for_each_stream(stream, recording) {
		struct spoor_stream_status status;

		if (stream_overwrites(stream) || stream->isolated)
			continue;
		/* While the output lags, a flush would only waste the rest of a sub-buffer. */
		status = stream_status(stream);
		if (status.read == status.written)
			spoor_flush(stream->fd);
	}
}

/**
 * traces_rotate() - end this chunk and begin the next
 * @recording: the recording
 */
void traces_rotate(struct recording *recording)
{
	consumers_pause(recording);
	drain_to_now(recording, &recording->continuous);
	next_chunk(recording);
	consumers_resume(recording);
	remove_oldest(recording, &recording->continuous);
	furnish(recording, &recording->continuous);
}

static uint64_t recorded_in_snapshots(const struct recording *recording)
{
	uint64_t records = 0;

	for_each_stream(stream, recording)
		if (stream_overwrites(stream))
			records += stream->recorded;
	return records;
}

static void announce_snapshot(struct recording *recording, bool empty)
{
	const struct trace_dir *snapshot = &recording->snapshot;
	char name[TRACE_NAME_SIZE];

	notice_set_written(recording->notice, snapshot->number, empty);
	if (recording->options.quiet)
		return;
	if (empty)
		notice_tell_empty(trace_name(snapshot, name), snapshot->number);
	else
		message("wrote %s", trace_name(snapshot, name));
}

/**
 * traces_snapshot() - write what the overwriting rings hold; leaves the trigger unarmed
 * @recording: running or stopped
 *
 * The rings are held meanwhile: once full, they drop new records and keep the old.
 */
void traces_snapshot(struct recording *recording)
{
	struct trace_dir *snapshot = &recording->snapshot;
	uint64_t earlier_records = recorded_in_snapshots(recording);
	uint64_t earlier_offset = snapshot->clock_offset;

	recording->notice->begun = snapshot->number + 1;
	spoor_set_trigger(recording->session, SPOOR_TRIGGER_HELD);
	begin(recording, snapshot);
	if (recording->stopped)
		drain_to_end(recording, snapshot);
	else
		drain_to_now(recording, snapshot);
	spoor_set_trigger(recording->session, 0);

	furnish(recording, snapshot);
	finish(recording, snapshot);
	remove_oldest(recording, snapshot);
	tell_of_step(recording, snapshot, snapshot->clock_offset - earlier_offset);
	if (!recording->failed)
		announce_snapshot(recording, recorded_in_snapshots(recording) == earlier_records);
}

/**
 * traces_end() - write all that is left
 * @recording: whose session has stopped
 */
void traces_end(struct recording *recording)
{
	struct trace_dir *continuous = &recording->continuous;

	consumers_stop(recording);
	while (!drain_to_end(recording, continuous)) {
		next_chunk(recording);
		remove_oldest(recording, continuous);
		furnish(recording, continuous);
	}
	if (recording->options.symbols && symbols_update(&recording->symbols))
		put_symbols(recording, continuous);
	finish(recording, continuous);

	if (recording->options.has_snapshots && !recording->failed)
		traces_snapshot(recording);
}
