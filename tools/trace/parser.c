// SPDX-License-Identifier: GPL-2.0
/*
 * This takes the part of TSDL that ctf1.c writes, and refuses the rest. The layouts that are
 * compiled into the decoder must be declared word for word, so that a trace never means one thing
 * here and another to Babeltrace.
 */
#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "abi/spoor_ioctl.h"
#include "tools/common/parse.h"
#include "tools/trace/lexer.h"
#include "tools/trace/mover.h"
#include "tools/trace/packet.h"
#include "tools/trace/parser.h"

/* These are far above what a recorder writes, and bound what a damaged trace can make us hold. */
#define MAX_METADATA_SIZE  (256 << 20)
#define MAX_STREAM_CLASSES 256
#define MAX_MEMBERS	   1024
#define MAX_FIXED_SIZE	   (1 << 20)

static const char packet_context[] =
	"{ integer { size = 32; align = 128; } cpu_id;"
	"integer { size = 64; align = 64; map = clock.monotonic.value; } timestamp_begin;"
	"time64 timestamp_end; u64 content_size; u64 packet_size; u64 packet_seq_num;"
	"u64 events_discarded; }";

static const char event_header[] =
	"{ enum : integer { size = 12; align = 1; } { compact = 0 ... 4094, extended = 4095 } id;"
	"variant <id> {"
	"struct { integer { size = 20; align = 1; map = clock.monotonic.value; } timestamp; } compact;"
	"struct { u16 id; time64 timestamp; } extended;"
	"} v; } align(8)";

enum declaration {
	DECLARED_TRACE = 1,
	DECLARED_CLOCK = 2,
	DECLARED_PACKET = 4,
	DECLARED_HEADER = 8,
	DECLARED_ALL = 15,
};

struct alias {
	const struct type *type;
	bool is_character; /* an array of it is a text */
};

struct parser {
	struct lexer lexer;
	struct schema *schema;
	struct table aliases;
	bool big_endian;
	unsigned int declared;
};

static void fail(struct parser *parser, const char *fault)
{
	lexer_fail(&parser->lexer, fault);
}

static bool accept(struct parser *parser, const char *word)
{
	return lexer_accept(&parser->lexer, word);
}

static void expect(struct parser *parser, const char *text)
{
	lexer_expect(&parser->lexer, text);
}

static uint64_t number_after(struct parser *parser, const char *text, uint64_t max)
{
	expect(parser, text);
	return lexer_number(&parser->lexer, max);
}

/* What stands in for an unknown name is safe to build on, until the fault is noticed. */
static struct alias parse_type_name(struct parser *parser)
{
	static const struct type none = { .size = 1 };
	const struct alias *alias = table_find(&parser->aliases, parser->lexer.token,
					       parser->lexer.length);

	if (!alias)
		fail(parser, "has a type that is not declared");
	lexer_next(&parser->lexer);
	return alias ? *alias : (struct alias){ &none };
}

static struct alias parse_integer(struct parser *parser)
{
	struct type *type = schema_add_type(parser->schema, TYPE_INTEGER);
	bool big_endian = parser->big_endian;
	struct alias alias = { type };

	type->bits = number_after(parser, "{ size =", 64);
	type->size = type->bits / 8;
	type->base = 10;
	if (__builtin_popcount(type->bits) != 1 || !type->size) {
		fail(parser, "has an integer of an impossible size");
		return alias;
	}
	expect(parser, "; align = 8;");
	while (lexer_in_block(&parser->lexer)) {
		if (accept(parser, "signed")) {
			expect(parser, "=");
			type->is_signed = accept(parser, "true");
			expect(parser, type->is_signed ? "" : "false");
		} else if (accept(parser, "base")) {
			type->base = number_after(parser, "=", 16);
		} else if (accept(parser, "byte_order")) {
			expect(parser, "= be");
			big_endian = true;
		} else if (type->size == 1 && accept(parser, "encoding")) {
			expect(parser, "= UTF8");
			alias.is_character = true;
		} else {
			expect(parser, "map = clock.monotonic.value");
		}
		expect(parser, ";");
	}
	type->load = load_of(0, type->bits, type->is_signed, big_endian);
	return alias;
}

static const struct type *parse_enumeration(struct parser *parser)
{
	struct type *type = schema_add_type(parser->schema, TYPE_INTEGER);
	const struct type *container;

	expect(parser, ":");
	container = parse_type_name(parser).type;
	if (container->id != TYPE_INTEGER || container->nr_labels) {
		fail(parser, "has an enumeration of something that is no integer");
		return container;
	}
	*type = *container;
	expect(parser, "{");
	while (lexer_in_block(&parser->lexer)) {
		struct label *label = APPEND(type->labels, type->nr_labels);

		label->text = schema_keep(parser->schema, lexer_string(&parser->lexer));
		label->first = number_after(parser, "=", UINT64_MAX);
		label->last = accept(parser, "...") ? lexer_number(&parser->lexer, UINT64_MAX) :
						      label->first;
		expect(parser, ",");
	}
	schema_keep(parser->schema, type->labels);
	return type;
}

/* The one structure that is a field: two bit fields, which together are the kernel's dev_t. */
static const struct type *parse_device(struct parser *parser)
{
	struct type *device = schema_add_type(parser->schema, TYPE_STRUCT);
	unsigned int skip = 0;

	device->members = schema_keep(parser->schema, xcalloc(2, sizeof(*device->members)));
	device->nr_members = 2;
	device->count = 2;
	device->size = 4;
	device->load = load_of(0, 32, false, parser->big_endian);
	expect(parser, "{");
	for (size_t i = 0; i < device->nr_members; i++) {
		struct type *type = schema_add_type(parser->schema, TYPE_INTEGER);
		bool minor = i == parser->big_endian;

		type->bits = minor ? DEVICE_MINOR_BITS : 32 - DEVICE_MINOR_BITS;
		type->base = 10;
		type->load = load_of(skip, type->bits, false, parser->big_endian);
		skip += type->bits;
		device->members[i] = (struct schema_member){ minor ? "minor" : "major", type };
		expect(parser, minor ? "integer { size = 20; align = 1; } _minor;" :
				       "integer { size = 12; align = 1; } _major;");
	}
	expect(parser, "} align(8)");
	return device;
}

static void parse_alias(struct parser *parser)
{
	struct alias alias = {}, *entry;
	char *name;

	if (accept(parser, "enum")) {
		alias.type = parse_enumeration(parser);
	} else if (accept(parser, "struct")) {
		alias.type = parse_device(parser);
	} else {
		expect(parser, "integer");
		alias = parse_integer(parser);
	}
	expect(parser, ":=");
	name = lexer_word(&parser->lexer);
	entry = table_get(&parser->aliases, name, strlen(name), sizeof(*entry));
	if (entry->type)
		fail(parser, "declares a type again");
	*entry = alias;
	free(name);
}

static const char *parse_member_name(struct parser *parser)
{
	const char *name = schema_keep(parser->schema, lexer_word(&parser->lexer));

	return name + (*name == '_');
}

static struct type *add_array(struct parser *parser, struct alias element)
{
	struct type *type = schema_add_type(parser->schema,
					    element.is_character ? TYPE_TEXT : TYPE_ARRAY);

	type->element = element.type;
	return type;
}

/* Return: the offset of the earlier member that the token names as a count. */
static uint32_t parse_count(struct parser *parser, const struct type *parent, const char *scope)
{
	struct load native = load_of(0, 16, false, parser->big_endian);
	char *word = lexer_word(&parser->lexer);
	const char *name = after_prefix(word, scope);
	const struct schema_member *count = name ? type_member(parent, name) : NULL;

	free(word);
	if (count && count->type->id == TYPE_INTEGER && count->type->bits == 16 &&
	    !count->type->is_signed && count->type->load.swap == native.swap)
		return count->offset;
	fail(parser, "has a length that is not an earlier count of 16 bits");
	return 0;
}

/* All of a variant's options are the same bytes, so its tag does not matter. */
static struct schema_member parse_variant(struct parser *parser, const struct type *parent)
{
	struct schema_member member = { .element_size = 1 };
	size_t options = 0;

	expect(parser, "<");
	free(lexer_word(&parser->lexer));
	expect(parser, "> {");
	do {
		struct alias element = parse_type_name(parser);
		uint32_t count;

		free(lexer_word(&parser->lexer));
		expect(parser, "[");
		count = parse_count(parser, parent, "event.fields._");
		if (!element.is_character || (options++ && count != member.offset))
			fail(parser, "has a variant whose options differ");
		expect(parser, "];");
		member.offset = count;
	} while (lexer_in_block(&parser->lexer));
	member.type = schema_add_type(parser->schema, TYPE_TEXT);
	member.name = parse_member_name(parser);
	return member;
}

static struct schema_member parse_member(struct parser *parser, const struct type *parent)
{
	struct alias alias = parse_type_name(parser);
	struct schema_member member = { parse_member_name(parser), alias.type, parent->size };
	struct type *array;

	if (!accept(parser, "["))
		return member;
	array = add_array(parser, alias);
	member.type = array;
	if (parser->lexer.length && *parser->lexer.token == '_') {
		member.offset = parse_count(parser, parent, "_");
		member.element_size = alias.type->size;
	} else {
		array->count = lexer_number(&parser->lexer, MAX_FIXED_SIZE);
		array->size = array->count * alias.type->size;
	}
	expect(parser, "]");
	return member;
}

static void link_dynamic_members(struct type *type)
{
	for (size_t i = type->nr_members; i-- && type->members[i].element_size;) {
		type->members[i].next = type->dynamic;
		type->dynamic = &type->members[i];
	}
}

static const struct type *parse_structure(struct parser *parser)
{
	struct type *type = schema_add_type(parser->schema, TYPE_STRUCT);
	bool dynamic = false;

	expect(parser, ":= struct {");
	while (lexer_in_block(&parser->lexer)) {
		struct schema_member member = accept(parser, "variant") ?
						      parse_variant(parser, type) :
						      parse_member(parser, type);

		if (dynamic && !member.element_size)
			fail(parser, "has a fixed field behind a dynamic one");
		if (type_member(type, member.name))
			fail(parser, "declares a field again");
		dynamic = member.element_size;
		type->size += member.type->size;
		if (type->size > MAX_FIXED_SIZE || type->nr_members == MAX_MEMBERS)
			fail(parser, "has an impossibly large event");
		*APPEND(type->members, type->nr_members) = member;
		expect(parser, ";");
	}
	expect(parser, ";");
	schema_keep(parser->schema, type->members);
	link_dynamic_members(type);
	return type;
}

static void declare(struct parser *parser, enum declaration declaration)
{
	if (parser->declared & declaration)
		fail(parser, "repeats a declaration");
	parser->declared |= declaration;
}

static void parse_trace(struct parser *parser)
{
	declare(parser, DECLARED_TRACE);
	expect(parser, "{ major = 1; minor = 8; byte_order =");
	expect(parser, parser->big_endian ? "be" : "le");
	expect(parser, "; packet.header := struct { u32 magic; u32 stream_id; }; }");
}

static void parse_environment(struct parser *parser)
{
	expect(parser, "{");
	while (lexer_in_block(&parser->lexer)) {
		char *key = lexer_word(&parser->lexer), *text = NULL;
		uint64_t number = 0;

		expect(parser, "=");
		if (lexer_at_string(&parser->lexer))
			text = lexer_string(&parser->lexer);
		else
			number = lexer_number(&parser->lexer, UINT64_MAX);
		schema_set(parser->schema, key, text, number);
		free(text);
		free(key);
		expect(parser, ";");
	}
}

static void parse_boot_id(struct parser *parser)
{
	static const char digits[] = "0123456789abcdef";
	char *text = lexer_string(&parser->lexer);
	size_t count = 0;

	for (const char *at = text; *at && count < 2 * BOOT_ID_SIZE; at++) {
		const char *digit = strchr(digits, *at);
		unsigned char *byte = &parser->schema->boot_id[count / 2];

		if (digit) {
			*byte = *byte << 4 | (digit - digits);
			count++;
		}
	}
	if (count < 2 * BOOT_ID_SIZE)
		fail(parser, "has an impossible UUID");
	free(text);
}

static void parse_clock(struct parser *parser)
{
	uint64_t seconds, ns;

	declare(parser, DECLARED_CLOCK);
	expect(parser, "{ name = \"monotonic\";");
	if (accept(parser, "uuid")) {
		expect(parser, "=");
		parse_boot_id(parser);
		expect(parser, ";");
	}
	expect(parser, "description = \"CLOCK_MONOTONIC\"; freq = 1000000000;");
	seconds = number_after(parser, "offset_s =", MAX_PACKET_TIME / NSEC_PER_SEC);
	ns = number_after(parser, "; offset =", MAX_PACKET_TIME - seconds * NSEC_PER_SEC);
	parser->schema->epoch_offset = seconds * NSEC_PER_SEC + ns;
	expect(parser, "; absolute = true; }");
}

static void parse_header(struct parser *parser)
{
	if (accept(parser, "packet_context")) {
		declare(parser, DECLARED_PACKET);
		expect(parser, packet_context);
	} else {
		declare(parser, DECLARED_HEADER);
		expect(parser, "event_header");
		expect(parser, event_header);
	}
}

static void parse_stream(struct parser *parser)
{
	struct schema *schema = parser->schema;
	struct stream_class stream = { .id = number_after(parser, "{ id =", UINT32_MAX) };

	if (schema_stream(schema, stream.id) || schema->nr_streams == MAX_STREAM_CLASSES)
		fail(parser, "declares a channel again, or too many of them");
	expect(parser, "; packet.context := struct packet_context;"
		       "event.header := struct event_header;");
	if (accept(parser, "event.context"))
		stream.context = parse_structure(parser);
	expect(parser, "}");
	*APPEND(schema->streams, schema->nr_streams) = stream;
}

static void add_to_stream(struct parser *parser, struct event_class *class)
{
	struct stream_class *stream = schema_stream(parser->schema, class->channel);

	if (!stream) {
		fail(parser, "ends an event whose channel is not declared");
		return;
	}
	while (stream->nr_ids <= class->id)
		stream->classes = xgrow(stream->classes, stream->nr_ids++, sizeof(void *));
	if (stream->classes[class->id])
		fail(parser, "ends an event that has the id of another");
	stream->classes[class->id] = class;
	class->context = stream->context;
	class->context_size = class->context ? class->context->size : 0;
	class->size = class->context_size + class->payload->size;
	class->dynamic = class->payload->dynamic || (class->context && class->context->dynamic);
}

static void parse_event(struct parser *parser)
{
	struct event_class *class = schema_add_class(parser->schema);

	expect(parser, "{ name =");
	class->name = schema_keep(parser->schema, lexer_string(&parser->lexer));
	class->id = number_after(parser, "; id =", SPOOR_EVENT_ID_MAX);
	class->channel = number_after(parser, "; stream_id =", UINT32_MAX);
	expect(parser, "; fields");
	class->payload = parse_structure(parser);
	add_to_stream(parser, class);
	expect(parser, "}");
}

static void parse_declaration(struct parser *parser)
{
	if (accept(parser, "typealias"))
		parse_alias(parser);
	else if (accept(parser, "event"))
		parse_event(parser);
	else if (accept(parser, "stream"))
		parse_stream(parser);
	else if (accept(parser, "env"))
		parse_environment(parser);
	else if (accept(parser, "trace"))
		parse_trace(parser);
	else if (accept(parser, "clock"))
		parse_clock(parser);
	else if (accept(parser, "struct"))
		parse_header(parser);
	else
		fail(parser, "begins no declaration");
	expect(parser, ";");
}

/* The first integers are declared before the byte order that they go by. */
static bool is_big_endian(struct lexer ahead)
{
	while (ahead.length && !lexer_accept(&ahead, "trace"))
		lexer_next(&ahead);
	lexer_expect(&ahead, "{ major = 1; minor = 8; byte_order =");
	return lexer_accept(&ahead, "be");
}

int schema_parse(struct schema *schema, const char *text, size_t length, struct spoor_error *error)
{
	struct parser parser = { .schema = schema };

	lexer_init(&parser.lexer, text, length);
	parser.big_endian = is_big_endian(parser.lexer);
	schema->big_endian = parser.big_endian;
	schema->swapped = parser.big_endian != (BYTE_ORDER == BIG_ENDIAN);
	while (parser.lexer.length)
		parse_declaration(&parser);
	if (parser.declared != DECLARED_ALL)
		fail(&parser, "is cut short");
	table_clear(&parser.aliases, NULL);
	if (parser.lexer.fault)
		return spoor_fail(error, "line %zu %s", lexer_line(&parser.lexer),
				  parser.lexer.fault);
	return 0;
}

int schema_read(struct schema *schema, int fd, struct spoor_error *error)
{
	struct stat status;
	char *text;
	int err;

	if (fstat(fd, &status))
		return spoor_fail(error, "it cannot be read: %m");
	if (status.st_size > MAX_METADATA_SIZE)
		return spoor_fail(error, "it is larger than the limit of %d MiB",
				  MAX_METADATA_SIZE >> 20);
	text = xreallocarray(NULL, status.st_size, 1);
	err = lseek(fd, 0, SEEK_SET) ? -errno : read_fully(fd, text, status.st_size);
	if (err)
		err = spoor_fail(error, "it cannot be read: %s", strerror(-err));
	else
		err = schema_parse(schema, text, status.st_size, error);
	free(text);
	return err;
}
