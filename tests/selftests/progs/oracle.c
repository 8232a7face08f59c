// SPDX-License-Identifier: GPL-2.0
/*
 * oracle DIR...: holds spoor's decoder to libbabeltrace2, on what each trace declares, and then event
 * for event and field for field. It prints how many classes and records it has compared.
 *
 * oracle --make-up DIR: gives a directory that has only metadata a record of every event class.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "tools/common/format.h"
#include "tools/common/message.h"
#include "tools/decode/decoders.h"

#define ROUNDS	     3
#define MAX_ELEMENTS 9

static uint64_t nr_classes, nr_records;

static void put_type(FILE *out, const struct type *type)
{
	if (!type)
		return;
	fprintf(out, "(%d", type->id);
	if (type->id == TYPE_INTEGER)
		fprintf(out, " bits=%u base=%u signed=%d", type->bits, type->base, type->is_signed);
	if (type->id == TYPE_ARRAY)
		put_type(out, type->element);
	for (size_t i = 0; type->id == TYPE_STRUCT && i < type->nr_members; i++) {
		fprintf(out, " %s", type->members[i].name);
		put_type(out, type->members[i].type);
	}
	/* Babeltrace gathers the ranges that have one name, so their order does not count. */
	if (type->nr_labels) {
		uint64_t sum = 0;

		for (size_t i = 0; i < type->nr_labels; i++) {
			uint64_t hash = type->labels[i].first * 1000003 + type->labels[i].last;

			for (const char *c = type->labels[i].text; *c; c++)
				hash = (hash ^ *c) * 0x100000001b3;
			sum += hash;
		}
		fprintf(out, " labels=%zu/%" PRIx64, type->nr_labels, sum);
	}
	putc(')', out);
}

static char *describe_class(const struct event_class *class)
{
	static struct scratch scratch;
	FILE *out = scratch_begin(&scratch);

	fprintf(out, "%" PRIu64 " %" PRIu64 " %s ", class->channel, class->id, class->name);
	put_type(out, class->context);
	put_type(out, class->payload);
	return xstrdup(scratch_end(&scratch));
}

static void put_value(FILE *out, struct value value)
{
	fprintf(out, "(%d %" PRId64 " %s", value.type->id, value.number, value_label(value) ?: "");
	if (value_is(value, TYPE_TEXT))
		put_quoted(out, value.bytes, value.length);
	else if (!value_is(value, TYPE_INTEGER))
		for (size_t i = 0; i < value.length; i++)
			put_value(out, value_item(value, i));
	putc(')', out);
}

static void put_fields(FILE *out, const struct event *event, const struct fields *fields)
{
	const struct field *field;

	for_each_field(field, fields) {
		struct text text = field_text(event, field);

		fprintf(out, " %s=%" PRId64, field->name, field_number(event, field));
		put_quoted(out, text.bytes, text.length);
		put_value(out, field_value(event, field));
	}
}

static char *describe_event(const struct event *event)
{
	static struct scratch scratch;
	FILE *out = scratch_begin(&scratch);

	fprintf(out, "clock=%" PRIu64 " date=%" PRId64 " cpu=%d", event->clock, event->date,
		event->cpu);
	if (event->type == EVENT_RECORD) {
		fprintf(out, " %" PRIu64 " %s", event->kind->channel, event->kind->name);
		put_fields(out, event, &event->kind->context);
		put_fields(out, event, &event->kind->payload);
	} else {
		fprintf(out, " type=%d lost=%" PRIu64, event->type, event->lost);
	}
	return xstrdup(scratch_end(&scratch));
}

struct line {
	char *text;
	uint64_t stream, place;
};

struct lines {
	struct line *items;
	size_t count;
};

static int by_stream(const void *left, const void *right)
{
	const struct line *a = left, *b = right;

	return DESCENDING(b->stream, a->stream)	      ?:
		       DESCENDING(b->place, a->place) ?:
							strcmp(a->text, b->text);
}

/* Frees both lists. */
static void compare(const char *path, struct lines *ours, struct lines *theirs)
{
	if (ours->count && theirs->count) {
		qsort(ours->items, ours->count, sizeof(*ours->items), by_stream);
		qsort(theirs->items, theirs->count, sizeof(*theirs->items), by_stream);
	}
	for (size_t i = 0; i < ours->count || i < theirs->count; i++) {
		char *our = i < ours->count ? ours->items[i].text : "nothing";
		char *their = i < theirs->count ? theirs->items[i].text : "nothing";

		if (strcmp(our, their))
			die("the decoders differ on '%s'\nspoor: %s\nBabeltrace: %s", path, our,
			    their);
		free(our);
		free(their);
	}
	free(ours->items);
	free(theirs->items);
}

static struct lines declarations(const struct schema *schema)
{
	void **entries = table_values(&schema->environment, NULL);
	struct lines lines = {};

	for (void **entry = entries; *entry; entry++) {
		const char *key = table_key(*entry);

		APPEND(lines.items, lines.count)->text = xasprintf("%s=%" PRId64 " %s", key,
								   schema_number(schema, key),
								   schema_text(schema, key));
	}
	free(entries);
	for (size_t i = 0; i < BOOT_ID_SIZE; i++)
		APPEND(lines.items, lines.count)->text = xasprintf("boot %zu %u", i,
								   schema->boot_id[i]);
	for (size_t i = 0; i < schema->nr_classes; i++)
		APPEND(lines.items, lines.count)->text = describe_class(schema->classes[i]);
	return lines;
}

/*
 * Takes the next events that have one time. Among those, only the records of one stream have an
 * order. Missing packets are left out, since input.c counts them in records.
 */
static struct lines next_moment(struct trace *trace)
{
	const struct event *event = &trace->event;
	struct lines lines = {};

	for (uint64_t clock = 0; !trace->ended; trace_advance(trace)) {
		struct line *line;

		if (event->type == EVENT_LOST_PACKETS)
			continue;
		if (lines.count && event->clock != clock)
			break;
		clock = event->clock;
		line = APPEND(lines.items, lines.count);
		line->text = describe_event(event);
		if (event->type != EVENT_RECORD)
			continue;
		line->stream = (event->kind->channel + 1) * MAX_CPUS + event->cpu;
		line->place = lines.count;
		nr_records += trace->decoder == &native_decoder;
	}
	return lines;
}

static void compare_part(const struct part *part)
{
	struct trace *native, *library;
	struct lines ours, theirs;

	if (!part->spoor)
		return;
	native = trace_open(part, &native_decoder);
	library = trace_open(part, &babeltrace_decoder);
	/* The library tells of the metadata only with a stream's first message. */
	if (part->nr_streams) {
		ours = declarations(&native->schema);
		theirs = declarations(&library->schema);
		compare(part->path, &ours, &theirs);
		nr_classes += native->schema.nr_classes;
	}
	while (!native->ended || !library->ended) {
		ours = next_moment(native);
		theirs = next_moment(library);
		compare(part->path, &ours, &theirs);
	}
	trace_close(native);
	trace_close(library);
}

static void store(unsigned char *at, uint64_t number, size_t size, const struct schema *schema)
{
	for (size_t i = 0; i < size; i++)
		at[schema->big_endian ? size - 1 - i : i] = number >> 8 * i;
}

static void put_number(FILE *out, uint64_t number, size_t size, const struct schema *schema)
{
	unsigned char bytes[sizeof(number)];

	store(bytes, number, size, schema);
	fwrite(bytes, size, 1, out);
}

/* Zeros are frequent, so that texts end early and enumerations hit their names. */
static unsigned char random_byte(void)
{
	return random() % 3 ? random() : 0;
}

static void make_up_structure(FILE *out, const struct type *type, const struct schema *schema)
{
	unsigned char *bytes = xcalloc(type->size, 1);
	size_t dynamic_size = 0;

	for (size_t i = 0; i < type->size; i++)
		bytes[i] = random_byte();
	for (const struct schema_member *member = type->dynamic; member; member = member->next) {
		size_t count = random() % MAX_ELEMENTS;

		store(bytes + member->offset, count, sizeof(uint16_t), schema);
		dynamic_size += count * member->element_size;
	}
	fwrite(bytes, 1, type->size, out);
	while (dynamic_size--)
		putc(random_byte(), out);
	free(bytes);
}

static void make_up_packet(FILE *out, const struct event_class *class, uint64_t number,
			   const struct schema *schema)
{
	static struct scratch scratch;
	FILE *record = scratch_begin(&scratch);
	uint64_t time = 1000 * (number + 1), bits;

	put_number(record, SPOOR_ID_EXTENDED << (schema->big_endian ? 4 : 0), 2, schema);
	put_number(record, class->id, 2, schema);
	put_number(record, time, 8, schema);
	if (class->context)
		make_up_structure(record, class->context, schema);
	make_up_structure(record, class->payload, schema);
	scratch_end(&scratch);
	bits = 8 * (sizeof(struct spoor_packet) + scratch.length);

	const uint64_t head[][2] = {
		{ SPOOR_PACKET_MAGIC, 4 },
		{ class->channel, 4 },
		{ number, 8 },
		{ 0, 4 },
		{ 1, 4 },
		{ time, 8 },
		{ time, 8 },
		{ bits, 8 },
		{ bits, 8 },
		{ number, 8 },
		{ 0, 8 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(head); i++)
		put_number(out, head[i][0], head[i][1], schema);
	fwrite(scratch.text, 1, scratch.length, out);
}

static void make_up(const char *path)
{
	struct part part = { .path = xstrdup(path), .spoor = true };
	struct trace *trace = trace_open(&part, &native_decoder);
	const struct schema *schema = &trace->schema;

	for (size_t i = 0; i < schema->nr_streams; i++) {
		const struct stream_class *stream = &schema->streams[i];
		FILE *out = fopen(xasprintf("%s/made%zu_0", path, i), "w");
		uint64_t number = 0;

		for (size_t turn = 0; out && turn < ROUNDS * stream->nr_ids; turn++)
			if (stream->classes[turn % stream->nr_ids])
				make_up_packet(out, stream->classes[turn % stream->nr_ids],
					       number++, schema);
		if (!out || fclose(out))
			die("cannot write in '%s': %m", path);
	}
}

int main(int argc, char **argv)
{
	struct survey survey = {};

	if (argc == 3 && !strcmp(argv[1], "--make-up")) {
		make_up(argv[2]);
		return 0;
	}
	for (int i = 1; i < argc; i++)
		survey_add(&survey, argv[i]);
	for (size_t i = 0; i < survey.nr_recordings; i++)
		for (size_t j = 0; j < survey.recordings[i].nr_parts; j++)
			compare_part(&survey.recordings[i].parts[j]);
	printf("%" PRIu64 " %" PRIu64 "\n", nr_classes, nr_records);
	return 0;
}
