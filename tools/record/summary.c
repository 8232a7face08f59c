// SPDX-License-Identifier: GPL-2.0
/* The account of every event made, for people and as JSON. docs/summary.md has the keys. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/common/parse.h"
#include "tools/common/private.h"
#include "tools/common/text.h"
#include "tools/record/failure.h"
#include "tools/record/summary.h"

struct counts {
	uint64_t recorded;
	uint64_t dropped;
	uint64_t overwritten;
	uint64_t unwritten;
	uint64_t missed;
	uint64_t bytes;
};

struct geometry {
	uint64_t subbuf_size;
	uint64_t nr_subbufs;
};

static void add_stream(struct counts *counts, const struct stream *stream)
{
	struct spoor_stream_status status = stream_status(stream);

	counts->recorded += stream->recorded;
	counts->dropped += status.dropped;
	counts->overwritten += status.overwritten;
	counts->unwritten += status.written - status.overwritten - stream->recorded;
	counts->missed += status.missed;
	counts->bytes += stream->bytes;
}

/* Of one channel, or with NULL of them all. */
static struct counts count(const struct recorder *recorder, const struct channel *channel)
{
	struct counts counts = {};

	for_each_stream(stream, &recorder->streams)
		if (!channel || stream->channel == channel)
			add_stream(&counts, stream);
	return counts;
}

/* Packets do not tell why records were dropped, so a burst may count some that were missed. */
static uint64_t worst_shortfall(const struct stream *stream)
{
	struct spoor_stream_status status = stream_status(stream);

	if (!status.missed)
		return stream->worst_shortfall;
	return MIN(stream->worst_shortfall,
		   (status.dropped - status.missed) * stream_record_size(stream));
}

/* A ring that would have held the worst burst, and at least twice this one. */
static struct geometry advise(const struct recorder *recorder, const struct channel *channel)
{
	struct geometry advice = { channel->subbuf_size, channel->nr_subbufs };
	uint64_t ring = advice.subbuf_size * advice.nr_subbufs, needed = 2 * ring;

	for_each_stream(stream, &recorder->streams)
		if (stream->channel == channel)
			needed = MAX(needed, ring + worst_shortfall(stream));
	while (advice.subbuf_size * advice.nr_subbufs < needed) {
		if (advice.subbuf_size * 2 <= recorder->session.info.max_subbuf_size)
			advice.subbuf_size *= 2;
		else if (advice.nr_subbufs * 2 <= recorder->session.info.max_subbufs)
			advice.nr_subbufs *= 2;
		else
			break;
	}
	return advice;
}

static void print_drops(const struct recorder *recorder, const struct channel *channel)
{
	struct counts counts = count(recorder, channel);
	uint64_t dropped = counts.dropped - counts.missed;
	struct geometry advice = advise(recorder, channel);
	bool in_mebibytes = !(advice.subbuf_size % (1 << 20));

	if (counts.missed)
		message("%s dropped %" PRIu64
			" events that the kernel could not hand over; a larger ring would not help%s",
			channel->options->name, counts.missed,
			channel->options->samples ?
				", but a lower -F would, if they are throttled samples" :
				"");
	if (!dropped)
		return;
	if (channel->options->overwrite)
		message("%s dropped %" PRIu64
			" events that found a ring held for a snapshot, or were too large for --subbuf-size",
			channel->options->name, dropped);
	else
		message("%s dropped %" PRIu64 " events; --subbuf-size %" PRIu64
			"%c --subbufs %" PRIu64 " would have held its worst burst",
			channel->options->name, dropped,
			advice.subbuf_size >> (in_mebibytes ? 20 : 10), in_mebibytes ? 'M' : 'K',
			advice.nr_subbufs);
}

/**
 * summary_print() - tell what was recorded and what was lost
 * @recorder: which has stopped
 */
void summary_print(const struct recorder *recorder)
{
	const struct record_options *options = recorder->session.options;
	struct counts total = count(recorder, NULL);
	char size[FORMAT_SIZE], overwritten[48] = "", unwritten[48] = "";

	if (options->has_snapshots)
		snprintf(overwritten, sizeof(overwritten), ", %" PRIu64 " overwritten",
			 total.overwritten);
	if (total.unwritten)
		snprintf(unwritten, sizeof(unwritten), ", %" PRIu64 " not written",
			 total.unwritten);
	if (options->output && (!options->quiet || recording_failed()))
		message("%" PRIu64 " events recorded, %" PRIu64 " dropped%s%s; %s in %.1f s to %s",
			total.recorded, total.dropped, overwritten, unwritten,
			format_size(size, total.bytes),
			(double)(recorder->session.stopped - recorder->session.started) /
				NSEC_PER_SEC,
			options->to_stdout ? "standard output" : options->output);

	if (recording_failed())
		return;
	for_each_channel(channel, &recorder->channels)
		print_drops(recorder, channel);
}

static void put_string(FILE *out, const char *key, const char *value)
{
	fprintf(out, "\"%s\": ", key);
	if (value)
		put_json_text(out, value);
	else
		fputs("null", out);
}

static void put_counts(FILE *out, const struct counts *counts, const char *separator)
{
	fprintf(out, "\"recorded\": %" PRIu64 ",%s", counts->recorded, separator);
	fprintf(out, "\"dropped\": %" PRIu64 ",%s", counts->dropped, separator);
	fprintf(out, "\"overwritten\": %" PRIu64 ",%s", counts->overwritten, separator);
	fprintf(out, "\"unwritten\": %" PRIu64 ",%s", counts->unwritten, separator);
	fprintf(out, "\"missed\": %" PRIu64 ",%s", counts->missed, separator);
	fprintf(out, "\"bytes\": %" PRIu64, counts->bytes);
}

static void put_channel(FILE *out, const struct recorder *recorder, const struct channel *channel)
{
	struct counts counts = count(recorder, channel);
	struct geometry advice = advise(recorder, channel);

	fputs(channel->id ? ",\n    { " : "\n    { ", out);
	put_string(out, "name", channel->options->name);
	fprintf(out, ", \"mode\": \"%s\", \"subbuf_size\": %u, \"subbufs\": %u, ",
		channel->options->overwrite ? "overwrite" : "discard", channel->subbuf_size,
		channel->nr_subbufs);
	put_counts(out, &counts, " ");
	if (counts.dropped > counts.missed && !channel->options->overwrite)
		fprintf(out,
			", \"advice\": { \"subbuf_size\": %" PRIu64 ", \"subbufs\": %" PRIu64 " }",
			advice.subbuf_size, advice.nr_subbufs);
	fputs(", \"gaps\": [", out);
	for (size_t i = 0; i < channel->nr_gaps; i++) {
		fputs(i ? ", " : "", out);
		put_json_text(out, channel->gaps[i]);
	}
	fputs("] }", out);
}

static void put_stream(FILE *out, const struct stream *stream, bool first)
{
	struct counts counts = {};

	add_stream(&counts, stream);
	fputs(first ? "\n    { " : ",\n    { ", out);
	put_string(out, "name", stream->file.name);
	fputs(", ", out);
	put_string(out, "channel", stream->channel->options->name);
	fprintf(out, ", \"cpu\": %u, ", stream->cpu);
	put_counts(out, &counts, " ");
	fprintf(out, ", \"packets\": %" PRIu64 " }", stream->packets);
}

static void put_summary(FILE *out, const struct recorder *recorder)
{
	struct counts total = count(recorder, NULL);

	fputs("{\n  ", out);
	put_counts(out, &total, "\n  ");
	fprintf(out,
		",\n  \"duration_ns\": %" PRIu64 ",\n  \"chunks\": %u,\n  \"snapshots\": %u,\n  ",
		recorder->session.stopped - recorder->session.started,
		recorder->traces.continuous.writer.dir.number,
		recorder->traces.snapshots.writer.dir.number);
	put_string(out, "output", recorder->session.options->output);
	fputs(",\n  ", out);
	put_string(out, "error", failure_cause());
	fputs(",\n  \"channels\": [", out);
	for_each_channel(channel, &recorder->channels)
		put_channel(out, recorder, channel);
	fputs("\n  ],\n  \"streams\": [", out);
	for_each_stream(stream, &recorder->streams)
		put_stream(out, stream, stream == recorder->streams.list[0]);
	fputs("\n  ]\n}\n", out);
}

/**
 * summary_write() - write the --summary file, if there is one
 * @recorder: which has stopped
 * @fd: from summary_open()
 */
void summary_write(const struct recorder *recorder, int fd)
{
	FILE *out;

	if (!recorder->session.options->summary)
		return;
	out = fdopen(fd, "w");
	if (out)
		put_summary(out, recorder);
	if (!out || (ferror(out) | fclose(out)))
		fail_recording("cannot write the summary to %s: %m",
			       recorder->session.options->summary);
}

/* Babeltrace takes every visible file beside the metadata for a stream. */
static bool would_spoil_trace(const struct record_options *options)
{
	const char *slash = strrchr(options->summary, '/');
	char *copy = xstrdup(options->summary);
	struct stat parent, trace;
	bool inside = options->output && !stat(dirname(copy), &parent) &&
		      !stat(options->output, &trace) && parent.st_dev == trace.st_dev &&
		      parent.st_ino == trace.st_ino;

	free(copy);
	return inside && !options->to_stdout && options->has_continuous && !options->rotates &&
	       *(slash ? slash + 1 : options->summary) != '.';
}

/**
 * summary_open() - open the --summary file now, so that a bad name costs no recording
 * @options: whose output has been made
 *
 * Return: a descriptor for summary_write(), or -1 after a message.
 */
int summary_open(const struct record_options *options)
{
	const char *path = options->summary;
	int fd;

	if (!path || !strcmp(path, "-"))
		return STDOUT_FILENO;
	if (would_spoil_trace(options)) {
		message("--summary: readers would take %s for a part of the trace; put it elsewhere, or start its name with a dot",
			path);
		return -1;
	}
	fd = create_private(AT_FDCWD, path);
	if (fd == -EEXIST)
		fd = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);
	else if (fd < 0)
		errno = -fd;
	if (fd >= 0)
		return fd;
	message("--summary: cannot write %s: %m; name a file in a directory that exists", path);
	return -1;
}
