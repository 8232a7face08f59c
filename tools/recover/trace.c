// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "tools/common/parse.h"
#include "tools/recover/stream.h"
#include "tools/recover/trace.h"
#include "tools/trace/files.h"
#include "tools/trace/metadata.h"
#include "tools/trace/mover.h"
#include "tools/trace/records.h"

/**
 * struct trace_writer - a trace being made
 * @recording: its source
 * @dir: its directory
 * @path: the name of that
 * @metadata: takes the notes of docs/format.md, "What a trace was meant to hold"
 * @nr_cpus: of the machine
 * @begin: of the stream that reaches furthest back
 * @records: in all streams
 * @is_damaged: the dump lacked something
 * @channel: the one being written
 * @nr_gaps: of that channel
 */
struct trace_writer {
	const struct dump_recording *recording;
	int dir;
	const char *path;
	struct spoor_metadata *metadata;
	unsigned int nr_cpus;
	uint64_t begin, records;
	bool is_damaged;
	unsigned int channel;
	size_t nr_gaps;
};

static int create_file(const struct trace_writer *writer, const char *name)
{
	int fd = openat(writer->dir, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	return fd < 0 ? -errno : fd;
}

static int close_file(int fd, int ret)
{
	return close(fd) && ret >= 0 ? -errno : ret;
}

static __printf(2, 3) void note_gap(struct trace_writer *writer, const char *format, ...)
{
	va_list arguments;
	char *cause;

	va_start(arguments, format);
	cause = xvasprintf(format, arguments);
	va_end(arguments);
	spoor_metadata_add_note(writer->metadata, cause, "gap_%u_%zu", writer->channel,
				writer->nr_gaps++);
	message("%s: %s", writer->path, cause);
	writer->is_damaged = true;
	free(cause);
}

/* @ring is NULL if it was not found, and the file then stays empty. */
static int write_stream(struct trace_writer *writer, const char *channel, unsigned int cpu,
			const struct dump_ring *ring)
{
	const struct dump_recording *recording = writer->recording;
	struct recovered_stream stream = { ring ? recording->begin : recording->end,
					   recording->end };
	char name[FILE_NAME_SIZE];
	int fd, err;

	stream_file_name(channel, cpu, name);
	fd = is_stream_name(name) ? create_file(writer, name) : -EINVAL;
	if (fd < 0)
		return fd;
	err = close_file(fd, ring ? recover_stream(&stream, ring, &recording->schema, fd) : 0);
	if (err)
		return err;

	spoor_metadata_add_number(writer->metadata, stream.begin, "begin_%u_%u", writer->channel,
				  cpu);
	if (stream.end != recording->end)
		spoor_metadata_add_number(writer->metadata, stream.end, "end_%u_%u",
					  writer->channel, cpu);
	writer->begin = MIN(writer->begin, stream.begin);
	writer->records += stream.records;
	if (!ring)
		note_gap(writer, "the ring of %s is missing from the dump, or damaged", name);
	else if (stream.nr_damaged)
		note_gap(writer,
			 "%" PRIu64 " of the packets of %s are missing from the dump, or damaged",
			 stream.nr_damaged, name);
	if (ring && ring->nr_torn)
		message("%s: CPU %u stopped while it wrote a record; the last %" PRIu64
			" of %s may not be whole, and count as dropped",
			writer->path, cpu, ring->nr_torn, name);
	return 0;
}

/* Clears all of @cpus that the list under @key does not have. */
static void keep_listed(const struct trace_writer *writer, bool *cpus, const char *key)
{
	const struct schema *schema = &writer->recording->schema;
	bool is_listed[MAX_CPUS] = {};
	struct spoor_error error;
	unsigned int *list = NULL;
	size_t count;

	if (!parse_list(schema_text(schema, key), MAX_CPUS - 1, &list, &count, &error)) {
		while (count)
			is_listed[list[--count]] = true;
		free(list);
	}
	for (unsigned int cpu = 0; cpu < writer->nr_cpus; cpu++)
		cpus[cpu] &= is_listed[cpu];
}

/* Each CPU that was recorded from the start must have a ring, and any that came later may. */
static int write_channel(struct trace_writer *writer, const char *name)
{
	const struct dump_recording *recording = writer->recording;
	const struct schema *schema = &recording->schema;
	bool cpus[MAX_CPUS];
	size_t next = 0;
	int err = 0;

	for (writer->nr_gaps = 0;
	     *schema_textf(schema, "gap_%u_%zu", writer->channel, writer->nr_gaps);)
		writer->nr_gaps++;
	memset(cpus, true, sizeof(cpus));
	keep_listed(writer, cpus, "cpus");
	keep_listed(writer, cpus, "cpus_online");

	for (unsigned int cpu = 0; !err && cpu < writer->nr_cpus; cpu++) {
		const struct dump_ring *found = NULL;

		for (; next < recording->nr_rings; next++) {
			const struct dump_ring *ring = &recording->rings[next];

			if (ring->stream_id == writer->channel && ring->cpu > cpu)
				break;
			if (ring->stream_id == writer->channel)
				found = ring;
		}
		cpus[cpu] |= !!found;
		if (cpus[cpu])
			err = write_stream(writer, name, cpu, found);
	}
	spoor_metadata_add_cpus(writer->metadata, cpus, "streams_%u", writer->channel);
	return err;
}

static bool holds_packets(const struct schema *schema, int fd, off_t size)
{
	struct records records = { .schema = schema, .fd = fd };
	bool valid = true;

	while (valid && records.packet_end < size)
		valid = records_check_packet(&records, records.packet_end, size,
					     records.packet_end ? &records.head : NULL);
	records_clear(&records);
	return valid;
}

/* A file that the metadata promises is left empty if the dump lacks any of it. */
static int write_attachment(struct trace_writer *writer, enum spoor_attachment kind,
			    const char *name, bool is_promised)
{
	const struct dump_table *table = writer->recording->attachments[kind];
	uint64_t length;
	int fd, ret = 1;

	if (!table && !is_promised)
		return 0;
	fd = create_file(writer, name);
	if (fd < 0)
		return fd;
	if (table && table_word(table, SPOOR_DUMP_LENGTH, &length) &&
	    length <= SPOOR_MAX_ATTACHMENT)
		ret = table_copy(table, SPOOR_DUMP_PAGES, length, fd, 0);
	if (!ret && kind == SPOOR_ATTACHMENT_STATE)
		ret = !holds_packets(&writer->recording->schema, fd, length);
	if (ret > 0) {
		message("%s: the file %s is missing from the dump, or damaged, so some names will be missing",
			writer->path, name);
		writer->is_damaged = true;
		ret = ftruncate(fd, 0) ? -errno : 0;
	}
	return close_file(fd, ret);
}

static int write_files(struct trace_writer *writer)
{
	const struct schema *schema = &writer->recording->schema;
	bool has_state = false;
	int err = 0;

	for (size_t i = 0; !err && i < schema->nr_streams; i++) {
		char *name =
			xstrdup(schema_textf(schema, "channel_%" PRIu64, schema->streams[i].id));

		writer->channel = schema->streams[i].id;
		if (strcmp(name, STATE_FILE))
			err = write_channel(writer, name);
		else
			has_state = true;
		free(name);
	}
	if (!err)
		err = write_attachment(writer, SPOOR_ATTACHMENT_STATE, STATE_FILE, has_state);
	if (!err)
		err = write_attachment(writer, SPOOR_ATTACHMENT_SYMBOLS, SYMBOLS_FILE,
				       schema_has(schema, "kernel_symbols"));
	if (!err)
		err = write_attachment(writer, SPOOR_ATTACHMENT_MAPPINGS, MAPPINGS_FILE,
				       schema_has(schema, "user_stacks"));
	return err;
}

static int write_metadata(struct trace_writer *writer)
{
	int fd = create_file(writer, METADATA_FILE);
	const char *text;
	size_t size;

	if (fd < 0)
		return fd;
	spoor_metadata_add_number(writer->metadata, writer->begin, "trace_begin");
	spoor_metadata_add_number(writer->metadata, writer->recording->end, "trace_end");
	spoor_metadata_add_number(writer->metadata, 1, "recovered");
	text = spoor_metadata_text(writer->metadata, &size);
	return close_file(fd, write_fully(fd, text, size, NULL));
}

static void announce(const struct trace_writer *writer)
{
	const struct dump_recording *recording = writer->recording;
	time_t end = (recording->end + recording->clock_offset) / NSEC_PER_SEC;
	char date[64];
	struct tm parts;

	strftime(date, sizeof(date), "%F %T %Z", localtime_r(&end, &parts));
	message("wrote %s: %" PRIu64 " events from the %.3f s up to %s on %s", writer->path,
		writer->records, (recording->end - writer->begin) / 1e9, date,
		schema_text(&recording->schema, "hostname"));
}

int recover_trace(const struct dump_recording *recording, int dir, const char *path)
{
	struct trace_writer writer = { recording, dir, path, .begin = recording->end };
	int err;

	writer.nr_cpus = MIN((uint64_t)schema_number(&recording->schema, "nr_cpus"), MAX_CPUS);
	writer.metadata = spoor_metadata_resume(recording->metadata, recording->clock_offset,
						writer.nr_cpus);
	err = writer.metadata ? write_files(&writer) ?: write_metadata(&writer) : -EBADMSG;
	spoor_metadata_free(writer.metadata);
	if (err)
		return err;
	announce(&writer);
	return writer.is_damaged;
}
