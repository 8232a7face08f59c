// SPDX-License-Identifier: GPL-2.0
/* The metadata in CTF 1.8: the trace, its clock, its environment, and stream and event classes. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "tools/common/parse.h"
#include "tools/common/text.h"
#include "tools/trace/ctf1_field.h"

#define FORMAT_VERSION 1
#define UUID_LENGTH    36
#define KEY_SIZE       48

static void put_string(FILE *out, const char *key, const char *value)
{
	fprintf(out, "\t%s = \"", key);
	ctf_put_escaped(out, value);
	fputs("\";\n", out);
}

static void put_number(FILE *out, const char *key, uint64_t value)
{
	fprintf(out, "\t%s = %" PRIu64 ";\n", key, value);
}

static const char *byte_order(const struct spoor_origin *origin)
{
	return origin->big_endian ? "be" : "le";
}

static void put_environment(FILE *out, const struct spoor_origin *origin)
{
	static const char *const version_keys[] = { "tracer_major", "tracer_minor",
						    "tracer_patchlevel" };
	const char *version = origin->release;

	put_string(out, "domain", "kernel");
	put_string(out, "tracer_name", "spoor");
	for (size_t i = 0; i < ARRAY_SIZE(version_keys); i++) {
		char *end;

		put_number(out, version_keys[i], strtoul(version, &end, 10));
		version = end + (*end == '.');
	}
	put_number(out, "spoor_format", FORMAT_VERSION);
	put_string(out, "hostname", origin->uts.nodename);
	put_string(out, "sysname", origin->uts.sysname);
	put_string(out, "kernel_release", origin->uts.release);
	put_string(out, "kernel_version", origin->uts.version);
	put_string(out, "architecture", origin->uts.machine);
	put_string(out, "byte_order", byte_order(origin));
	put_number(out, "word_bits", origin->word_bits);
	put_number(out, "dev_minor_bits", origin->dev_minor_bits);
	put_number(out, "nr_cpus", origin->nr_cpus);
	if (origin->hz)
		put_number(out, "hz", origin->hz);
	put_string(out, "clock_name", "monotonic");
	if (origin->has_roles)
		put_number(out, "field_roles", 1);
}

static void put_clock_offset(FILE *out, uint64_t offset)
{
	put_number(out, "offset_s", offset / NSEC_PER_SEC);
	put_number(out, "offset", offset % NSEC_PER_SEC);
}

static void put_clock(struct spoor_metadata *metadata)
{
	const struct spoor_origin *origin = &metadata->origin;
	FILE *out = metadata->text.file;

	metadata->clock_begin = ftell(out);
	fputs("clock {\n", out);
	put_string(out, "name", "monotonic");
	if (strspn(origin->boot_id, "0123456789abcdef-") == UUID_LENGTH)
		put_string(out, "uuid", origin->boot_id);
	put_string(out, "description", "CLOCK_MONOTONIC");
	put_number(out, "freq", NSEC_PER_SEC);
	put_clock_offset(out, origin->clock_offset);
	fputs("\tabsolute = true;\n};\n\n", out);
	metadata->clock_end = ftell(out);
}

/*
 * This says what abi/spoor_packet.h says. Readers print or warn of every field of a packet that they
 * do not know, so the two counts of records pass for padding, before cpu_id and after it.
 */
static const char packet_context[] =
	"struct packet_context {\n"
	"\tinteger { size = 32; align = 128; } cpu_id;\n"
	"\tinteger { size = 64; align = 64; map = clock.monotonic.value; } timestamp_begin;\n"
	"\ttime64 timestamp_end;\n"
	"\tu64 content_size;\n"
	"\tu64 packet_size;\n"
	"\tu64 packet_seq_num;\n"
	"\tu64 events_discarded;\n"
	"};\n\n";

static void put_trace(FILE *out, const struct spoor_origin *origin)
{
	fputs("/* CTF 1.8 */\n\n", out);
	for (unsigned int bits = 16; bits <= 64; bits *= 2)
		fprintf(out, "typealias integer { size = %u; align = 8; } := u%u;\n", bits, bits);
	fputs("typealias integer { size = 8; align = 8; encoding = UTF8; } := utf8;\n\n", out);
	fprintf(out, "trace {\n\tmajor = 1;\n\tminor = 8;\n\tbyte_order = %s;\n",
		byte_order(origin));
	fputs("\tpacket.header := struct {\n\t\tu32 magic;\n\t\tu32 stream_id;\n\t};\n};\n\n", out);
}

static void put_headers(FILE *out)
{
	fputs("typealias integer { size = 64; align = 8; map = clock.monotonic.value; } := time64;\n\n",
	      out);
	fputs(packet_context, out);
	fprintf(out,
		"struct event_header {\n"
		"\tenum : integer { size = %u; align = 1; } { compact = 0 ... %u, extended = %u } id;\n"
		"\tvariant <id> {\n"
		"\t\tstruct {\n"
		"\t\t\tinteger { size = %u; align = 1; map = clock.monotonic.value; } timestamp;\n"
		"\t\t} compact;\n"
		"\t\tstruct {\n"
		"\t\t\tu16 id;\n"
		"\t\t\ttime64 timestamp;\n"
		"\t\t} extended;\n"
		"\t} v;\n"
		"} align(8);\n\n",
		SPOOR_ID_BITS, SPOOR_ID_EXTENDED - 1, SPOOR_ID_EXTENDED, SPOOR_TIME_BITS);
}

/* CTF's first bit field has the low bits on a little-endian machine, the high on the other kind. */
static void put_dev(FILE *out, const struct spoor_origin *origin)
{
	const char *const names[] = { "minor", "major" };
	const unsigned int bits[] = { origin->dev_minor_bits, 32 - origin->dev_minor_bits };

	fputs("typealias struct {\n", out);
	for (int i = 0; i < 2; i++)
		fprintf(out, "\tinteger { size = %u; align = 1; } _%s;\n",
			bits[i ^ origin->big_endian], names[i ^ origin->big_endian]);
	fputs("} align(8) := dev_t;\n\n", out);
}

static void put_pending_env(struct spoor_metadata *metadata)
{
	ctf_text_sync(&metadata->env);
	if (!metadata->env.length)
		return;
	fprintf(metadata->text.file, "env {\n%.*s};\n\n", (int)metadata->env.length,
		metadata->env.data);
	rewind(metadata->env.file);
}

static struct spoor_metadata *new_empty(const struct spoor_origin *origin)
{
	struct spoor_metadata *metadata = xcalloc(1, sizeof(*metadata));

	metadata->origin = *origin;
	ctf_text_open(&metadata->text);
	ctf_text_open(&metadata->env);
	return metadata;
}

struct spoor_metadata *spoor_metadata_new(const struct spoor_origin *origin)
{
	struct spoor_metadata *metadata = new_empty(origin);

	metadata->integers = xstrdup(" u16 u32 u64 ");
	put_trace(metadata->text.file, origin);
	put_environment(metadata->env.file, origin);
	put_pending_env(metadata);
	put_clock(metadata);
	put_headers(metadata->text.file);
	put_dev(metadata->text.file, origin);
	return metadata;
}

void spoor_metadata_free(struct spoor_metadata *metadata)
{
	if (!metadata)
		return;
	ctf_text_close(&metadata->text);
	ctf_text_close(&metadata->env);
	free(metadata->text.data);
	free(metadata->env.data);
	free(metadata->integers);
	free(metadata->tables);
	while (metadata->nr_filters)
		free(metadata->filters[--metadata->nr_filters]);
	free(metadata->filters);
	free(metadata);
}

/* Copies the parent's text as far as @end. */
static void inherit(struct spoor_metadata *metadata, size_t end)
{
	struct ctf_text *text = &metadata->parent->text;

	ctf_text_sync(text);
	fwrite(text->data + metadata->inherited, 1, end - metadata->inherited, metadata->text.file);
	metadata->inherited = end;
}

struct spoor_metadata *spoor_metadata_derive(struct spoor_metadata *recording,
					     uint64_t clock_offset)
{
	struct spoor_metadata *metadata = new_empty(&recording->origin);

	metadata->origin.clock_offset = clock_offset;
	metadata->parent = recording;
	inherit(metadata, recording->clock_begin);
	put_clock(metadata);
	metadata->inherited = recording->clock_end;
	return metadata;
}

struct spoor_metadata *spoor_metadata_resume(const char *text, uint64_t clock_offset,
					     unsigned int nr_cpus)
{
	const char *offset = strstr(text, "\toffset_s = ");
	const char *rest = offset ? strstr(offset, "\tabsolute = ") : NULL;
	struct spoor_metadata *metadata;

	if (!rest)
		return NULL;
	metadata = new_empty(&(struct spoor_origin){ .nr_cpus = nr_cpus });
	fwrite(text, 1, offset - text, metadata->text.file);
	put_clock_offset(metadata->text.file, clock_offset);
	fputs(rest, metadata->text.file);
	return metadata;
}

/* Spells out the key that a variadic function was given, as a format in its argument @key. */
#define SPELL_KEY(spelt, key)                                    \
	do {                                                     \
		va_list arguments;                               \
		va_start(arguments, key);                        \
		vsnprintf(spelt, sizeof(spelt), key, arguments); \
		va_end(arguments);                               \
	} while (0)

void spoor_metadata_add_note(struct spoor_metadata *metadata, const char *text, const char *key,
			     ...)
{
	char spelt[KEY_SIZE];

	SPELL_KEY(spelt, key);
	put_string(metadata->env.file, spelt, text);
}

void spoor_metadata_add_number(struct spoor_metadata *metadata, uint64_t number, const char *key,
			       ...)
{
	char spelt[KEY_SIZE];

	SPELL_KEY(spelt, key);
	put_number(metadata->env.file, spelt, number);
}

void spoor_metadata_add_cpus(struct spoor_metadata *metadata, const bool *cpus, const char *key,
			     ...)
{
	unsigned int nr_cpus = metadata->origin.nr_cpus;
	FILE *out = metadata->env.file;
	const char *comma = "";
	char spelt[KEY_SIZE];

	SPELL_KEY(spelt, key);
	fprintf(out, "\t%s = \"", spelt);
	for (unsigned int cpu = 0; cpu < nr_cpus; cpu++) {
		if (!cpus[cpu])
			continue;
		if (!cpu || !cpus[cpu - 1])
			fprintf(out, "%s%u", comma, cpu);
		else if (cpu + 1 == nr_cpus || !cpus[cpu + 1])
			fprintf(out, "-%u", cpu);
		comma = ",";
	}
	fputs("\";\n", out);
}

void spoor_metadata_add_stream(struct spoor_metadata *metadata, unsigned int stream_id,
			       const char *name, const struct spoor_field *contexts,
			       unsigned int nr_contexts)
{
	struct spoor_event context = { .fields = contexts, .nr_fields = nr_contexts };
	char *members = ctf_members(metadata, &context);
	FILE *out = metadata->text.file;

	fputs("stream {\n", out);
	put_number(out, "id", stream_id);
	fputs("\tpacket.context := struct packet_context;\n", out);
	fputs("\tevent.header := struct event_header;\n", out);
	if (nr_contexts)
		fprintf(out, "\tevent.context := struct {\n%s\t};\n", members);
	fputs("};\n\n", out);
	free(members);

	spoor_metadata_add_note(metadata, name, "channel_%u", stream_id);
}

static size_t number_filter(struct spoor_metadata *metadata, const char *text)
{
	size_t number = 0;

	while (number < metadata->nr_filters && strcmp(metadata->filters[number], text))
		number++;
	if (number == metadata->nr_filters) {
		*APPEND(metadata->filters, metadata->nr_filters) = xstrdup(text);
		spoor_metadata_add_note(metadata, text, "filter_%zu", number);
	}
	return number;
}

static void put_event(struct spoor_metadata *metadata, unsigned int stream_id, unsigned int id,
		      const struct spoor_event *event, const struct spoor_source *source,
		      const char *filter)
{
	char *members = ctf_members(metadata, event);
	FILE *out = metadata->text.file;
	struct ctf_text words;

	fputs("event {\n", out);
	put_string(out, "name", event->name);
	fprintf(out, "\tid = %u;\n\tstream_id = %u;\n\tfields := struct {\n%s\t};\n};\n\n", id,
		stream_id, members);
	free(members);

	ctf_text_open(&words);
	if (source && source->probe == SPOOR_PROBE_TRACEPOINT)
		fprintf(words.file, " system=%.*s", (int)strcspn(source->name, ":"), source->name);
	if (source && source->number >= 0)
		fprintf(words.file, " nr=%d", source->number);
	if (source && source->function)
		fprintf(words.file, " function=%s%s",
			source->nr_parts == 1  ? "point" :
			event == source->parts ? "entry" :
						 "return",
			source->timed ? " timed" : "");
	if (source && source->binary)
		spoor_metadata_add_note(metadata, source->binary, "binary_%u_%u", stream_id, id);
	ctf_put_field_words(metadata, words.file, event);
	if (filter)
		fprintf(words.file, " filter=%zu", number_filter(metadata, filter));
	ctf_text_close(&words);
	if (words.length)
		spoor_metadata_add_note(metadata, words.data + 1, "event_%u_%u", stream_id, id);
	free(words.data);
}

void spoor_metadata_add_source(struct spoor_metadata *metadata, unsigned int stream_id,
			       unsigned int id, const struct spoor_source *source,
			       const char *filter, unsigned int first_filtered)
{
	for (unsigned int part = 0; part < source->nr_parts; part++)
		put_event(metadata, stream_id, id + part, &source->parts[part], source,
			  part < first_filtered ? NULL : filter);
}

void spoor_metadata_add_event(struct spoor_metadata *metadata, unsigned int stream_id,
			      unsigned int id, const struct spoor_event *event)
{
	put_event(metadata, stream_id, id, event, NULL, NULL);
}

const char *spoor_metadata_text(struct spoor_metadata *metadata, size_t *length)
{
	struct spoor_metadata *parent = metadata->parent;

	if (parent) {
		put_pending_env(parent);
		inherit(metadata, ftell(parent->text.file));
	}
	put_pending_env(metadata);
	ctf_text_sync(&metadata->text);
	*length = metadata->text.length;
	return metadata->text.data;
}
