// SPDX-License-Identifier: GPL-2.0
/*
 * The life of a trace: it is begun with its metadata, filled, cut and finished. Each is dated by the
 * wall clock as it stands when the trace is begun. The main thread alone calls these functions, and
 * no consumer may run while it begins, drains or finishes a trace.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "tools/record/failure.h"
#include "tools/record/progress.h"
#include "tools/record/series.h"
#include "tools/record/watchdog.h"

/**
 * series_init() - set up a series that has no streams and no output yet
 * @series: zeroed
 * @kind: of its traces
 * @session: of the recording
 * @mover: the main thread's
 */
void series_init(struct series *series, enum trace_kind kind, const struct session *session,
		 struct mover *mover)
{
	series->session = session;
	series->mover = mover;
	series->writer.dir.kind = kind;
	series->manifest.session = session;
	series->manifest.streams = &series->streams;
	series->manifest.is_snapshot = kind == TRACE_SNAPSHOT;
}

void series_add_stream(struct series *series, struct stream *stream)
{
	stream->writer = &series->writer;
	stream_set_add(&series->streams, stream);
}

/**
 * series_put_file() - give the current trace, if there is one, a whole file
 * @series: the series
 * @name: of the file, which may exist already
 * @data: its content
 * @size: in bytes
 */
void series_put_file(struct series *series, const char *name, const void *data, size_t size)
{
	struct payload payload = { .head = data, .head_size = size };
	struct writer *writer = &series->writer;

	if (writer->dir.open && !recording_failed())
		writer_check(writer, writer->output->put(writer->output, &writer->dir, name,
							 &payload, series->mover));
}

/**
 * series_append_file() - add to a file of the current trace, if there is one
 * @series: the series
 * @name: of the file, which is no stream's
 * @data: what to add
 * @size: in bytes
 */
void series_append_file(struct series *series, const char *name, const void *data, size_t size)
{
	struct payload payload = { .head = data, .head_size = size };
	struct stream_file file = { .fd = -1 };

	if (!series->writer.dir.open || recording_failed())
		return;
	snprintf(file.name, sizeof(file.name), "%s", name);
	writer_append(&series->writer, &file, &payload, series->mover);
	writer_check(&series->writer, stream_file_close(&file));
}

/* Return: a time before which the current trace has no record. A snapshot must have been filled. */
uint64_t series_earliest(const struct series *series)
{
	uint64_t earliest = series->manifest.end;

	for_each_stream(stream, &series->streams)
		if (stream->begun || (stream->listed && !series->manifest.is_snapshot))
			earliest = MIN(earliest, stream->window_begin);
	return earliest;
}

/**
 * series_put_metadata() - write the current trace's metadata, if that has grown
 * @series: the series
 */
void series_put_metadata(struct series *series)
{
	const char *text;
	size_t size;

	if (!series->writer.dir.open)
		return;
	text = spoor_metadata_text(series->manifest.metadata, &size);
	if (size != series->metadata_size)
		series_put_file(series, METADATA_FILE, text, size);
	series->metadata_size = size;
}

/**
 * series_begin_trace() - make the next trace, with its metadata and its streams' empty files
 * @series: which has no open trace
 */
void series_begin_trace(struct series *series)
{
	bool *online = host_online(&series->session->host);
	struct manifest *manifest = &series->manifest;
	struct writer *writer = &series->writer;
	struct trace_dir *trace = &writer->dir;

	writer->size = 0;
	writer->full = false;
	trace->number += trace->kind != TRACE_WHOLE;
	series->clock_offset = spoor_clock_offset();
	trace->open = !recording_failed() &&
		      writer_check(writer, writer->output->begin(writer->output, trace));
	spoor_metadata_free(manifest->metadata);
	manifest->metadata = spoor_metadata_derive(series->session->metadata, series->clock_offset);
	series->metadata_size = 0;
	for_each_stream(stream, &series->streams)
		stream_begin_trace(stream, online[stream->cpu]);
	manifest_begin(manifest, online);
	series_put_metadata(series);
	for_each_stream(stream, &series->streams)
		if (!recording_failed())
			stream_create_file(stream, series->mover);
	free(online);
}

/**
 * series_report_clock_step() - warn that some of the latest trace's events are misdated
 * @series: the series
 * @step: of the wall clock, in nanoseconds, or 0 if there was none
 */
void series_report_clock_step(const struct series *series, int64_t step)
{
	const struct trace_dir *trace = &series->writer.dir;
	char name[TRACE_NAME_SIZE];

	if (!step || series->session->options->quiet || recording_failed())
		return;
	progress_clear();
	message("the wall clock jumped by %+.6f s, through a step or a suspend; %s is dated by the clock as it was %s that",
		step / 1e9, trace->kind == TRACE_WHOLE ? "the trace" : trace_name(trace, name),
		trace->kind == TRACE_SNAPSHOT ? "after" : "before");
}

/**
 * series_finish_trace() - complete the current trace, if there is one
 * @series: which has been drained
 */
void series_finish_trace(struct series *series)
{
	struct writer *writer = &series->writer;

	if (!writer->dir.open)
		return;
	for_each_stream(stream, &series->streams)
		stream_close_file(stream);
	manifest_end(&series->manifest);
	series_put_metadata(series);
	writer_check(writer, writer->output->finish(writer->output, &writer->dir));
	writer->dir.open = false;
	if (writer->dir.kind != TRACE_SNAPSHOT)
		series_report_clock_step(series, spoor_clock_offset() - series->clock_offset);
}

/**
 * series_remove_oldest() - delete the trace that the latest one has pushed beyond --keep
 * @series: the series
 *
 * Nothing is deleted after a failure, since the old traces may then be all that there is.
 */
void series_remove_oldest(struct series *series)
{
	const struct writer *writer = &series->writer;
	uint64_t keep = series->session->options->keep;
	struct trace_dir oldest = { .kind = writer->dir.kind, .number = writer->dir.number - keep };

	if (keep && writer->dir.number > keep && !recording_failed())
		writer_check(writer, writer->output->remove(writer->output, &oldest));
}

/* One packet from each ring, or if @to_cut from each short of its cut. Return: whether more wait. */
static bool drain_round(struct series *series, bool to_cut)
{
	bool more = false;

	for_each_stream(stream, &series->streams)
		if (!to_cut || stream->end.packets < stream->cut.packets)
			more |= stream_drain(stream, series->mover, stream->end.packets + 1) ==
				DRAINED_SOME;
	return more;
}

static bool is_flushed_at_cut(const struct stream *stream)
{
	return !stream->isolated || stream_overwrites(stream);
}

/**
 * series_drain_to_now() - write all that happened until now, and no more
 * @series: whose session runs
 *
 * A full ring drops records from its flush until it has room again. So each ring gives up a packet
 * first, and then the rings take turns.
 */
void series_drain_to_now(struct series *series)
{
	struct manifest *manifest = &series->manifest;

	drain_round(series, false);
	manifest->end = watchdog_stop_time() ?: spoor_clock_now();
	for_each_stream(stream, &series->streams) {
		struct spoor_stream_status status;

		if (is_flushed_at_cut(stream))
			spoor_flush(stream->fd);
		status = stream_status(stream);
		stream->cut = (struct ring_position){ status.packets, status.written,
						      status.dropped };
	}
	while (drain_round(series, true))
		;

	/* Any other window ends with its last packet, since records or drops are still to come. */
	for_each_stream(stream, &series->streams)
		if (is_flushed_at_cut(stream) && stream->end.packets >= stream->cut.packets &&
		    stream->end.dropped >= stream->cut.dropped)
			stream->window_end = MAX(stream->window_end, manifest->end);
}

/**
 * series_drain_to_end() - write all that the rings hold
 * @series: whose session has stopped
 *
 * Return: false if the chunk is full, and packets remain.
 */
bool series_drain_to_end(struct series *series)
{
	struct manifest *manifest = &series->manifest;
	bool ended = true;

	manifest->end = MAX(manifest->begin, series->session->stopped);
	for_each_stream(stream, &series->streams) {
		bool full = stream_drain(stream, series->mover, UINT64_MAX) == DRAINED_CHUNK_FULL;

		/* The last packets are closed a moment after tracing has stopped. */
		if (!full || stream->window_end > manifest->end)
			stream->window_end = manifest->end;
		stream->window_begin = MIN(stream->window_begin, stream->window_end);
		ended &= !full;
	}
	return ended;
}
