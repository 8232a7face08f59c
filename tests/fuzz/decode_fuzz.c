// SPDX-License-Identifier: GPL-2.0
/*
 * The input is metadata and then streams, with SEPARATOR between them. The parser and the walk may
 * refuse anything. What they take must decode, in order, to as many records, whose values can be
 * spelt. Skipping must lose none from the window on.
 */
#include <string.h>

#include "tests/fuzz/files.h"
#include "tools/decode/decoders.h"
#include "tools/model/value.h"
#include "tools/trace/parser.h"
#include "tools/trace/records.h"

#define SEPARATOR   "\n--\n"
#define MAX_STREAMS 4
/* An array may have a million elements, and spelling them all finds nothing more. */
#define MAX_SPELT 10000

/* Returns a copy of exactly the next piece's size, so that a read past its end is caught. */
static char *next_piece(const uint8_t **at, const uint8_t *end, size_t *size)
{
	const uint8_t *stop = memmem(*at, end - *at, SEPARATOR, strlen(SEPARATOR));
	char *piece;

	*size = (stop ?: end) - *at;
	piece = memcpy(xcalloc(*size, 1), *at, *size);
	*at = stop ? stop + strlen(SEPARATOR) : end;
	return piece;
}

/* Adds the stream to the part, as far as its packets are valid. */
static void add_stream(struct part *part, const struct schema *schema, const char *data,
		       size_t size)
{
	char *path = xasprintf("%s/c_%zu", part->path, part->nr_streams);
	struct records records = { .schema = schema };
	off_t valid = 0;

	write_file(path, data, size);
	records.fd = open(path, O_RDONLY);
	while (records_check_packet(&records, valid, size, valid ? &records.head : NULL)) {
		valid = records.packet_end;
		part->records += records.head.records;
	}
	records_clear(&records);
	MUST(!close(records.fd));
	if (valid) {
		*APPEND(part->streams, part->nr_streams) = (struct part_stream){ path, valid };
	} else {
		MUST(!unlink(path));
		free(path);
	}
}

static void spell_fields(const struct event *event, const struct fields *fields)
{
	const struct field *field;

	for_each_field(field, fields) {
		struct value value = field_value(event, field);

		MUST(field_text(event, field).length == value_text(value).length);
		MUST(field->dynamic || field_number(event, field) == value.number);
		if (value.length > MAX_SPELT)
			continue;
		if (field_is_telling(event, field))
			value_put(stdout, event, field, value);
		value_put_json(stdout, value);
	}
}

/* Counts the records from @clock on. With @skip, the decoder may leave out earlier ones. */
static uint64_t count_from(const struct part *part, uint64_t clock, bool skip)
{
	struct trace *trace = trace_open(part, &native_decoder);
	const struct event *event = &trace->event;
	uint64_t records = 0;

	trace->wanted_from = skip ? clock : 0;
	trace->independent = part->records % 2;
	for (; !trace->ended; trace_advance(trace)) {
		if (event->type != EVENT_RECORD)
			continue;
		if (event->kind->tid)
			event->kind->weight = WEIGHT_CALL - trace->nr_kinds % 3;
		records += event->clock >= clock;
	}
	trace_close(trace);
	return records;
}

static void decode(const struct part *part)
{
	struct trace *trace = trace_open(part, &native_decoder);
	const struct event *event = &trace->event;
	uint64_t records = 0, clock = 0, middle = 0;

	for (; !trace->ended; trace_advance(trace)) {
		MUST(event->clock >= clock);
		clock = event->clock;
		if (event->type != EVENT_RECORD)
			continue;
		if (records++ <= part->records * 3 / 4)
			middle = clock;
		spell_fields(event, &event->kind->context);
		spell_fields(event, &event->kind->payload);
	}
	MUST(records == part->records);
	trace_close(trace);
	MUST(count_from(part, middle, true) == count_from(part, middle, false));
}

static void take_streams(const struct schema *schema, const char *metadata, size_t size,
			 const uint8_t *at, const uint8_t *end)
{
	struct part part = { .path = make_tree(), .spoor = true };
	char *path = xasprintf("%s/" METADATA_FILE, part.path);

	write_file(path, metadata, size);
	free(path);
	for (int i = 0; at < end && i < MAX_STREAMS; i++) {
		char *piece = next_piece(&at, end, &size);

		add_stream(&part, schema, piece, size);
		free(piece);
	}
	decode(&part);
	while (part.nr_streams)
		free(part.streams[--part.nr_streams].path);
	free(part.streams);
	remove_tree(part.path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const uint8_t *end = data + size;
	char *metadata = next_piece(&data, end, &size);
	struct schema schema = {};
	struct spoor_error error;

	if (!schema_parse(&schema, metadata, size, &error) &&
	    schema_number(&schema, "spoor_format") <= NEWEST_FORMAT)
		take_streams(&schema, metadata, size, data, end);
	schema_clear(&schema);
	free(metadata);
	return 0;
}
