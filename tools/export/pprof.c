// SPDX-License-Identifier: GPL-2.0
/* pprof's protocol buffer, compressed with gzip. Every name is in it, so pprof needs no binaries. */
#include <stdlib.h>
#include <zlib.h>

#include "tools/common/format.h"
#include "tools/export/bytes.h"
#include "tools/export/export.h"
#include "tools/export/profile.h"
#include "tools/stack/binary.h"

#define GZIP_WINDOW (MAX_WBITS + 16)

/* clang-format off */
enum { PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION, PROFILE_FUNCTION };
enum { PROFILE_STRING = 6, PROFILE_TIME = 9, PROFILE_DURATION, PROFILE_PERIOD_TYPE, PROFILE_PERIOD };
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATION = 1, SAMPLE_VALUE, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT };
enum { MAPPING_ID = 1, MAPPING_LIMIT = 3, MAPPING_FILE = 5, MAPPING_BUILD_ID, MAPPING_HAS_FUNCTIONS };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_FILE = 4 };
/* clang-format on */

/* A message's fields may come in any order, so each thing is written when it is first needed. */
struct pprof {
	struct bytes samples, things, strings;
	struct table string_ids, mapping_ids, function_ids, location_ids;
	struct scratch safe;
};

/* Return: the id of @key, which counts from 1. */
static uint64_t intern(struct table *ids, const void *key, size_t size, bool *is_new)
{
	uint64_t *id = table_get(ids, key, size, sizeof(*id));

	*is_new = !*id;
	if (*is_new)
		*id = ids->count;
	return *id;
}

static uint64_t string_id(struct pprof *pprof, const char *text)
{
	bool is_new;
	uint64_t id = intern(&pprof->string_ids, text, strlen(text), &is_new);

	if (is_new) {
		put_text(scratch_begin(&pprof->safe), text);
		scratch_end(&pprof->safe);
		proto_bytes(&pprof->strings, PROFILE_STRING, pprof->safe.text, pprof->safe.length);
	}
	return id - 1;
}

static uint64_t mapping_id(struct pprof *pprof, const struct code_object *object)
{
	struct bytes *bytes = &pprof->things;
	bool is_new;
	uint64_t id = intern(&pprof->mapping_ids, &object->number, sizeof(object->number), &is_new);
	size_t begin;

	if (!is_new)
		return id;
	begin = proto_begin(bytes, PROFILE_MAPPING);
	proto_number(bytes, MAPPING_ID, id);
	proto_number(bytes, MAPPING_LIMIT, UINT64_MAX);
	proto_number(bytes, MAPPING_FILE, string_id(pprof, object->path));
	proto_number(bytes, MAPPING_BUILD_ID, string_id(pprof, object->build_id));
	proto_number(bytes, MAPPING_HAS_FUNCTIONS, true);
	proto_end(bytes, begin);
	return id;
}

/* Code that was inlined may be from another file, which pprof knows only as a function's. */
static uint64_t function_id(struct pprof *pprof, struct location *location)
{
	uint64_t key[] = { location->function->number,
			   string_id(pprof, location_source(location) ?: "") };
	struct bytes *bytes = &pprof->things;
	bool is_new;
	uint64_t id = intern(&pprof->function_ids, key, sizeof(key), &is_new);
	size_t begin;

	if (!is_new)
		return id;
	begin = proto_begin(bytes, PROFILE_FUNCTION);
	proto_number(bytes, FUNCTION_ID, id);
	proto_number(bytes, FUNCTION_NAME, string_id(pprof, location->function->name));
	proto_number(bytes, FUNCTION_FILE, key[1]);
	proto_end(bytes, begin);
	return id;
}

static uint64_t location_id(struct pprof *pprof, struct location *location)
{
	struct bytes *bytes = &pprof->things;
	bool is_new;
	uint64_t id = intern(&pprof->location_ids, &location, sizeof(void *), &is_new);
	uint64_t mapping, function;
	size_t begin, line;

	if (!is_new)
		return id;
	mapping = mapping_id(pprof, location->function->object);
	function = function_id(pprof, location);
	begin = proto_begin(bytes, PROFILE_LOCATION);
	proto_number(bytes, LOCATION_ID, id);
	proto_number(bytes, LOCATION_MAPPING, mapping);
	proto_number(bytes, LOCATION_ADDRESS, location->address);
	line = proto_begin(bytes, LOCATION_LINE);
	proto_number(bytes, LINE_FUNCTION, function);
	proto_number(bytes, LINE_NUMBER, location->line);
	proto_end(bytes, line);
	proto_end(bytes, begin);
	return id;
}

static void add_sample(struct pprof *pprof, const struct call_node *leaf)
{
	struct bytes *bytes = &pprof->samples;
	size_t begin = proto_begin(bytes, PROFILE_SAMPLE), label;
	const struct call_node *node;

	for (node = leaf; node->location; node = node->parent)
		proto_number(bytes, SAMPLE_LOCATION, location_id(pprof, node->location));
	proto_number(bytes, SAMPLE_VALUE, leaf->count);
	proto_number(bytes, SAMPLE_VALUE, leaf->own);
	label = proto_begin(bytes, SAMPLE_LABEL);
	proto_number(bytes, LABEL_KEY, string_id(pprof, "thread"));
	proto_number(bytes, LABEL_TEXT, string_id(pprof, node->name));
	proto_end(bytes, label);
	proto_end(bytes, begin);
}

static void add_samples(struct pprof *pprof, const struct call_node *parent)
{
	for_each_child(node, parent) {
		if (node->count)
			add_sample(pprof, node);
		add_samples(pprof, node);
	}
}

static void add_type(struct pprof *pprof, unsigned int field, const char *name, const char *unit)
{
	size_t begin = proto_begin(&pprof->samples, field);

	proto_number(&pprof->samples, TYPE_NAME, string_id(pprof, name));
	proto_number(&pprof->samples, TYPE_UNIT, string_id(pprof, unit));
	proto_end(&pprof->samples, begin);
}

static void put_gzip(FILE *out, const struct bytes *bytes)
{
	z_stream stream = { .next_in = bytes->data, .avail_in = bytes->size };
	unsigned char *packed;

	if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, MAX_MEM_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		die("out of memory");
	stream.avail_out = deflateBound(&stream, bytes->size);
	packed = xcalloc(stream.avail_out, 1);
	stream.next_out = packed;
	deflate(&stream, Z_FINISH);
	fwrite(packed, 1, stream.total_out, out);
	deflateEnd(&stream);
	free(packed);
}

static void write_pprof(FILE *out, const struct profile *profile)
{
	const char *time = profile->of_waits ? "off_cpu" : "cpu";
	static struct pprof pprof;
	struct bytes *bytes = &pprof.samples;

	string_id(&pprof, "");
	add_type(&pprof, PROFILE_SAMPLE_TYPE, profile->of_waits ? "waits" : "samples", "count");
	add_type(&pprof, PROFILE_SAMPLE_TYPE, time, "nanoseconds");
	add_type(&pprof, PROFILE_PERIOD_TYPE, time, "nanoseconds");
	proto_number(bytes, PROFILE_PERIOD, profile->period);
	proto_number(bytes, PROFILE_TIME, profile->date);
	proto_number(bytes, PROFILE_DURATION, profile->duration);
	add_samples(&pprof, &profile->tree.top);
	if (pprof.things.size)
		bytes_add(bytes, pprof.things.data, pprof.things.size);
	bytes_add(bytes, pprof.strings.data, pprof.strings.size);
	put_gzip(out, bytes);
}

int export_pprof(const struct export_request *request)
{
	return export_profile(request, true, write_pprof);
}
