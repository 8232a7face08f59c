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
 * struct writing - a trace being made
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
struct writing {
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

static int create_file(const struct writing *writing, const char *name)
{
	int fd = openat(writing->dir, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	return fd < 0 ? -errno : fd;
}

static int close_file(int fd, int ret)
{
	return close(fd) && ret >= 0 ? -errno : ret;
}

static __printf(2, 3) void note_gap(struct writing *writing, const char *format, ...)
{
	va_list arguments;
	char *cause;

	va_start(arguments, format);
	cause = xvasprintf(format, arguments);
	va_end(arguments);
	spoor_metadata_add_note(writing->metadata, cause, "gap_%u_%zu", writing->channel,
				writing->nr_gaps++);
	message("%s: %s", writing->path, cause);
	writing->is_damaged = true;
	free(cause);
}

/* @ring is NULL if it was not found, and the file then stays empty. */
static int write_stream(struct writing *writing, const char *channel, unsigned int cpu,
			const struct dump_ring *ring)
{
	const struct dump_recording *recording = writing->recording;
	struct recovered_stream stream = { ring ? recording->begin : recording->end,
					   recording->end };
	char name[FILE_NAME_SIZE];
	int fd, err;

	stream_file_name(channel, cpu, name);
	fd = is_stream_name(name) ? create_file(writing, name) : -EINVAL;
	if (fd < 0)
		return fd;
	err = close_file(fd, ring ? recover_stream(&stream, ring, &recording->schema, fd) : 0);
	if (err)
		return err;

	spoor_metadata_add_number(writing->metadata, stream.begin, "begin_%u_%u", writing->channel,
				  cpu);
	if (stream.end != recording->end)
		spoor_metadata_add_number(writing->metadata, stream.end, "end_%u_%u",
					  writing->channel, cpu);
	writing->begin = MIN(writing->begin, stream.begin);
	writing->records += stream.records;
	if (!ring)
		note_gap(writing, "the ring of %s is missing from the dump, or damaged", name);
	else if (stream.nr_damaged)
		note_gap(writing,
			 "%" PRIu64 " of the packets of %s are missing from the dump, or damaged",
			 stream.nr_damaged, name);
	if (ring && ring->nr_torn)
		message("%s: CPU %u stopped while it wrote a record; the last %" PRIu64
			" of %s may not be whole, and count as dropped",
			writing->path, cpu, ring->nr_torn, name);
	return 0;
}

/* Clears all of @cpus that the list under @key does not have. */
static void keep_listed(const struct writing *writing, bool *cpus, const char *key)
{
	const struct schema *schema = &writing->recording->schema;
	bool is_listed[MAX_CPUS] = {};
	struct spoor_error error;
	unsigned int *list = NULL;
	size_t count;

	if (!parse_list(schema_text(schema, key), MAX_CPUS - 1, &list, &count, &error)) {
		while (count)
			is_listed[list[--count]] = true;
		free(list);
	}
	for (unsigned int cpu = 0; cpu < writing->nr_cpus; cpu++)
		cpus[cpu] &= is_listed[cpu];
}

/* Each CPU that was recorded from the start must have a ring, and any that came later may. */
static int write_channel(struct writing *writing, const char *name)
{
	const struct dump_recording *recording = writing->recording;
	const struct schema *schema = &recording->schema;
	bool cpus[MAX_CPUS];
	size_t next = 0;
	int err = 0;

	for (writing->nr_gaps = 0;
	     *schema_textf(schema, "gap_%u_%zu", writing->channel, writing->nr_gaps);)
		writing->nr_gaps++;
	memset(cpus, true, sizeof(cpus));
	keep_listed(writing, cpus, "cpus");
	keep_listed(writing, cpus, "cpus_online");

	for (unsigned int cpu = 0; !err && cpu < writing->nr_cpus; cpu++) {
		const struct dump_ring *found = NULL;

		for (; next < recording->nr_rings; next++) {
			const struct dump_ring *ring = &recording->rings[next];

			if (ring->stream_id == writing->channel && ring->cpu > cpu)
				break;
			if (ring->stream_id == writing->channel)
				found = ring;
		}
		cpus[cpu] |= !!found;
		if (cpus[cpu])
			err = write_stream(writing, name, cpu, found);
	}
	spoor_metadata_add_cpus(writing->metadata, cpus, "streams_%u", writing->channel);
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
static int write_attachment(struct writing *writing, enum spoor_attachment kind, const char *name,
			    bool is_promised)
{
	const struct dump_table *table = writing->recording->attachments[kind];
	uint64_t length;
	int fd, ret = 1;

	if (!table && !is_promised)
		return 0;
	fd = create_file(writing, name);
	if (fd < 0)
		return fd;
	if (table && table_word(table, SPOOR_DUMP_LENGTH, &length) &&
	    length <= SPOOR_MAX_ATTACHMENT)
		ret = table_copy(table, SPOOR_DUMP_PAGES, length, fd, 0);
	if (!ret && kind == SPOOR_ATTACHMENT_STATE)
		ret = !holds_packets(&writing->recording->schema, fd, length);
	if (ret > 0) {
		message("%s: the file %s is missing from the dump, or damaged, so some names will be missing",
			writing->path, name);
		writing->is_damaged = true;
		ret = ftruncate(fd, 0) ? -errno : 0;
	}
	return close_file(fd, ret);
}

static int write_files(struct writing *writing)
{
	const struct schema *schema = &writing->recording->schema;
	bool has_state = false;
	int err = 0;

	for (size_t i = 0; !err && i < schema->nr_streams; i++) {
		char *name =
			xstrdup(schema_textf(schema, "channel_%" PRIu64, schema->streams[i].id));

		writing->channel = schema->streams[i].id;
		if (strcmp(name, STATE_FILE))
			err = write_channel(writing, name);
		else
			has_state = true;
		free(name);
	}
	if (!err)
		err = write_attachment(writing, SPOOR_ATTACHMENT_STATE, STATE_FILE, has_state);
	if (!err)
		err = write_attachment(writing, SPOOR_ATTACHMENT_SYMBOLS, SYMBOLS_FILE,
				       schema_has(schema, "kernel_symbols"));
	if (!err)
		err = write_attachment(writing, SPOOR_ATTACHMENT_MAPPINGS, MAPPINGS_FILE,
				       schema_has(schema, "user_stacks"));
	return err;
}

static int write_metadata(struct writing *writing)
{
	int fd = create_file(writing, METADATA_FILE);
	const char *text;
	size_t size;

	if (fd < 0)
		return fd;
	spoor_metadata_add_number(writing->metadata, writing->begin, "trace_begin");
	spoor_metadata_add_number(writing->metadata, writing->recording->end, "trace_end");
	spoor_metadata_add_number(writing->metadata, 1, "recovered");
	text = spoor_metadata_text(writing->metadata, &size);
	return close_file(fd, write_fully(fd, text, size, NULL));
}

static void announce(const struct writing *writing)
{
	const struct dump_recording *recording = writing->recording;
	time_t end = (recording->end + recording->clock_offset) / NSEC_PER_SEC;
	char date[64];
	struct tm parts;

	strftime(date, sizeof(date), "%F %T %Z", localtime_r(&end, &parts));
	message("wrote %s: %" PRIu64 " events from the %.3f s up to %s on %s", writing->path,
		writing->records, (recording->end - writing->begin) / 1e9, date,
		schema_text(&recording->schema, "hostname"));
}

int recover_trace(const struct dump_recording *recording, int dir, const char *path)
{
	struct writing writing = { recording, dir, path, .begin = recording->end };
	int err;

	writing.nr_cpus = MIN((uint64_t)schema_number(&recording->schema, "nr_cpus"), MAX_CPUS);
	writing.metadata = spoor_metadata_resume(recording->metadata, recording->clock_offset,
						 writing.nr_cpus);
	err = writing.metadata ? write_files(&writing) ?: write_metadata(&writing) : -EBADMSG;
	spoor_metadata_free(writing.metadata);
	if (err)
		return err;
	announce(&writing);
	return writing.is_damaged;
}
