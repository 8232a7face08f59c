// SPDX-License-Identifier: GPL-2.0
/*
 *	unary = "*" unary | "(" TYPE ")" unary | suffixed
 *	where suffixed = ( NAME | "(" unary ")" ) { "->" NAME | "." NAME | "[" NUMBER "]" }
 */
#include <endian.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "tools/common/text.h"
#include "tools/function/convention.h"
#include "tools/function/fetch.h"

#define MAX_NESTING 32

/*
 * What the expression so far stands for. With loads it lies in memory, where the last one would
 * read. @bit is then how far into that byte a bit field begins.
 */
struct place {
	struct spoor_fetch fetch;
	struct c_type *type;
	unsigned int bit, bits;
	char name[8 * WORD_ROOM];
};

struct fetch_parser {
	struct scanner *scanner;
	const struct probed_function *function;
	unsigned int depth;
};

struct name_list {
	struct spoor_error *error;
	struct suggestion suggestion;
};

static void add_to_name(struct place *place, const char *joint, const char *word)
{
	size_t used = strlen(place->name);

	snprintf(place->name + used, sizeof(place->name) - used, "%s%s", joint, word);
}

static void list_name(void *data, const char *name)
{
	struct name_list *list = data;

	spoor_fail_more(list->error, " %s", name);
	suggest(&list->suggestion, name);
}

static bool end_list(const struct name_list *list)
{
	if (list->suggestion.best)
		spoor_fail_more(list->error, "\nDid you mean '%s'?", list->suggestion.best);
	return false;
}

/* Return: the parameter of that name, or one that stands for a register or the result. */
static struct parameter find_variable(const struct probed_function *function, const char *name)
{
	const struct prototype *prototype = &function->prototype;
	struct parameter found = { name, c_pointer(c_void()) };
	unsigned long word = like(name, "arg+([0-9])") ? strtoul(name + 3, NULL, 10) : ULONG_MAX;

	for (size_t i = 0; i < prototype->count; i++)
		if (!strcmp(prototype->parameters[i].name, name))
			return prototype->parameters[i];
	if (!strcmp(name, "ret") && !function->is_usdt)
		return (struct parameter){ NULL, prototype->result ?: found.type };
	if (word >= function->nr_words)
		return (struct parameter){};
	found.word = word;
	for (size_t i = 0; i < prototype->count; i++)
		if (prototype->parameters[i].word == found.word)
			found.type = prototype->parameters[i].type;
	return found;
}

bool fetch_knows(const struct probed_function *function, const char *name)
{
	return find_variable(function, name).type;
}

static bool no_such_variable(struct fetch_parser *parser, const char *at, const char *name)
{
	const struct probed_function *function = parser->function;
	struct name_list list = { parser->scanner->error, { name } };

	scan_explain(parser->scanner, at, "there is no argument or type '%s'", name);
	if (!function->has_prototype) {
		if (function->probe == SPOOR_PROBE_KPROBE && function->types.find)
			spoor_fail_more(list.error,
					"\nThe kernel's BTF has no function of that name.");
		spoor_fail_more(
			list.error,
			"\nIts types are not known. Use arg0 to arg5, or declare them, as in (int fd, char *path).");
		return false;
	}
	spoor_fail_more(list.error, "\n%s has:", function->name);
	for (size_t i = 0; i < function->prototype.count; i++)
		list_name(&list, function->prototype.parameters[i].name);
	if (!function->is_usdt)
		list_name(&list, "ret");
	return end_list(&list);
}

static bool parse_variable(struct fetch_parser *parser, struct place *place)
{
	struct scanner *scanner = parser->scanner;
	const char *at = scanner->at;
	struct parameter variable;
	char name[WORD_ROOM];

	if (!scan_word(scanner, name))
		return scan_fail(scanner, at, "the name of an argument should come here");
	variable = find_variable(parser->function, name);
	if (!variable.type)
		return no_such_variable(parser, at, name);
	if (variable.word == NO_WORD || variable.word >= (int)parser->function->nr_words ||
	    !fits_register(variable.type))
		return scan_fail(scanner, at, "'%s', of type %s, is not where a probe can get it",
				 name, variable.type->name);
	place->type = variable.type;
	place->fetch.argument = variable.word;
	place->fetch.part = variable.name ? PART_ENTRY : PART_RETURN;
	add_to_name(place, "", name);
	return true;
}

static bool has_spare_load(struct scanner *scanner, const char *at, const struct place *place)
{
	return place->fetch.nr_loads < SPOOR_MAX_LOADS ||
	       scan_fail(scanner, at, "an expression may follow %d pointers at most",
			 SPOOR_MAX_LOADS);
}

/* An array is in place already. */
static bool dereference(struct scanner *scanner, const char *at, struct place *place)
{
	const struct c_type *type = place->type;

	if (!type->target)
		return scan_fail(scanner, at, "this is of type %s, which is no pointer",
				 type->name);
	if (type->target->kind == C_VOID)
		return scan_fail(
			scanner, at,
			"this points to no known type; cast it, as in ((struct file *)arg0)->f_flags");
	if (type->kind == C_POINTER && !has_spare_load(scanner, at, place))
		return false;
	place->fetch.nr_loads += type->kind == C_POINTER;
	place->type = type->target;
	return true;
}

/* Goes to the part of @whole that begins @bytes into it. @place has the part's type already. */
static bool move(struct scanner *scanner, const char *at, struct place *place,
		 const struct c_type *whole, int64_t bytes)
{
	int32_t *offset = &place->fetch.offsets[MAX(place->fetch.nr_loads, 1) - 1];
	/* A fetch takes a register's low bytes, which on a big-endian machine are the last. */
	bool is_whole = c_members(place->type)->size == whole->size;
	bool is_low = !bytes && (is_whole || BYTE_ORDER == LITTLE_ENDIAN);

	if (!place->fetch.nr_loads && !is_low)
		return scan_fail(scanner, at, "this is in a register, and is recorded only whole");
	return !__builtin_add_overflow(*offset, bytes, offset) ||
	       scan_fail(scanner, at, "this lies more than 2 GiB from its pointer");
}

static bool parse_member(struct scanner *scanner, struct place *place, const char *joint)
{
	char name[WORD_ROOM];
	struct name_list list = { scanner->error, { name } };
	struct c_type *record = place->type;
	const char *at = scanner->at;
	struct c_member member;

	if (!scan_word(scanner, name))
		return scan_fail(scanner, at, "the name of a member should come here");
	if (record->kind != C_RECORD)
		return scan_fail(scanner, at, "%s has no members", record->name);
	if (!c_members(record)->nr_members)
		return scan_fail(scanner, at, "the members of %s are not known", record->name);
	if (!c_find_member(record, name, &member)) {
		scan_explain(scanner, at, "%s has no member '%s'", record->name, name);
		spoor_fail_more(scanner->error, "\nIt has:");
		c_each_member(record, list_name, &list);
		return end_list(&list);
	}
	place->type = member.type;
	place->bits = member.bits;
	place->bit = member.bit_offset % 8;
	add_to_name(place, joint, name);
	return move(scanner, at, place, record, member.bit_offset / 8);
}

static bool parse_index(struct scanner *scanner, const char *at, struct place *place)
{
	const struct c_type *whole = place->type;
	char *end, digits[32];
	long long index = strtoll(scanner->at, &end, 0), bytes;

	if (end == scanner->at)
		return scan_fail(scanner, end, "a number should come here");
	scanner->at = end;
	if (!scan_takes(scanner, "]"))
		return scan_fail(scanner, scanner->at, "']' should come here");
	if (!dereference(scanner, at, place))
		return false;
	if (!c_members(place->type)->size)
		return scan_fail(scanner, at, "the size of %s is not known", place->type->name);
	if (__builtin_mul_overflow(index, place->type->size, &bytes) ||
	    (whole->kind == C_ARRAY && whole->size && (uint64_t)bytes >= whole->size))
		return scan_fail(scanner, at, "this index is outside %s", whole->name);
	snprintf(digits, sizeof(digits), "%lld]", index);
	add_to_name(place, "[", digits);
	return move(scanner, at, place, whole, bytes);
}

static bool parse_unary(struct fetch_parser *parser, struct place *place);

/* People mix up "." and "->", and nothing is lost by taking either. */
static bool parse_suffixed(struct fetch_parser *parser, struct place *place)
{
	struct scanner *scanner = parser->scanner;
	bool good;

	if (scan_takes(scanner, "("))
		good = parse_unary(parser, place) &&
		       (scan_takes(scanner, ")") ||
			scan_fail(scanner, scanner->at, "')' should come here"));
	else
		good = parse_variable(parser, place);
	while (good) {
		const char *at = scanner->at;
		const char *joint = scan_sees(scanner, ".") ? "." : "->";

		if (scan_takes(scanner, "["))
			good = parse_index(scanner, at, place);
		else if (scan_takes(scanner, joint))
			good = (!place->type->target || dereference(scanner, at, place)) &&
			       parse_member(scanner, place, joint);
		else
			break;
	}
	return good;
}

static struct c_type *take_cast(struct fetch_parser *parser)
{
	struct scanner *scanner = parser->scanner, ahead = *scanner;
	struct c_type *type;
	char word[WORD_ROOM];

	if (!scan_takes(&ahead, "(") || !scan_word(&ahead, word) ||
	    fetch_knows(parser->function, word))
		return NULL;
	ahead = *scanner;
	scan_takes(&ahead, "(");
	type = scan_type(&ahead);
	if (!type || !scan_takes(&ahead, ")"))
		return NULL;
	*scanner = ahead;
	return type;
}

static bool parse_unary(struct fetch_parser *parser, struct place *place)
{
	struct scanner *scanner = parser->scanner;
	const char *at = scanner->at;
	struct c_type *cast;

	if (++parser->depth > MAX_NESTING)
		return scan_fail(scanner, at, "this is nested more than %d deep", MAX_NESTING);
	if (scan_takes(scanner, "*")) {
		add_to_name(place, "", "*");
		return parse_unary(parser, place) && dereference(scanner, at, place);
	}
	cast = take_cast(parser);
	if (!cast)
		return parse_suffixed(parser, place);
	if (!parse_unary(parser, place))
		return false;
	if (!fits_register(cast) || !fits_register(place->type) || place->bits ||
	    (place->fetch.nr_loads ? cast->size != place->type->size :
				     cast->size > place->type->size))
		return scan_fail(scanner, at, "%s cannot be cast to %s", place->type->name,
				 cast->name);
	place->type = cast;
	return true;
}

/* The load is of the field's own type, and so within its record. */
static bool set_bit_field(struct scanner *scanner, const char *at, const struct place *place,
			  struct spoor_fetch *fetch)
{
	int32_t *offset = &fetch->offsets[MAX(fetch->nr_loads, 1) - 1];
	unsigned int skipped = (uint32_t)*offset % fetch->size;
	unsigned int first = 8 * skipped + place->bit, room = 8 * fetch->size;

	if (first + place->bits > room)
		return scan_fail(scanner, at, "this bit field is packed across two words");
	*offset -= skipped;
	fetch->bits = place->bits;
	fetch->shift = htole16(1) == 1 ? first : room - first - place->bits;
	return true;
}

static bool make_field(struct scanner *scanner, const char *at, struct place *place,
		       struct typed_fetch *field)
{
	struct c_type *type = c_unwrap(place->type);
	struct name_list list = { scanner->error, { "" } };

	*field = (struct typed_fetch){ place->fetch };
	/* An array in a register has no address, so it is no string: its record is one number. */
	if (type->kind == C_ARRAY && !place->fetch.nr_loads) {
		if (place->type->kind == C_ARRAY)
			return scan_fail(scanner, at,
					 "this is in a register, and is recorded only whole");
		fetch_set_number(field, type);
		return true;
	}
	if (type->target && type->target->is_char) {
		field->fetch.nr_loads -= type->kind == C_ARRAY;
		if (type->kind == C_POINTER && !has_spare_load(scanner, at, place))
			return false;
		fetch_set_string(field, type);
		memcpy(field->fetch.offsets, place->fetch.offsets, sizeof(place->fetch.offsets));
		if (type->kind == C_ARRAY && type->size && type->size <= MAX_TEXT_SIZE) {
			field->fetch.size = type->size;
			field->fetch.flags |= SPOOR_FIELD_ARRAY;
		}
		return true;
	}
	if (type->kind == C_RECORD && (place->fetch.nr_loads || !fits_register(type))) {
		scan_explain(scanner, at, "%s is not one value; name one of its members",
			     type->name);
		spoor_fail_more(scanner->error, "\nIt has:");
		c_each_member(type, list_name, &list);
		return false;
	}
	if (!fits_register(type))
		return scan_fail(scanner, at, "%s is no integer, pointer or string%s", type->name,
				 type->kind == C_ARRAY ? "; pick an element, as with [0]" : "");
	fetch_set_number(field, type);
	return !place->bits || set_bit_field(scanner, at, place, &field->fetch);
}

bool fetch_parse(struct scanner *scanner, const struct probed_function *function,
		 struct typed_fetch *field)
{
	struct fetch_parser parser = { scanner, function };
	const char *at = scanner->at, *name;
	struct place place = { .type = c_void() };

	if (!parse_unary(&parser, &place) || !make_field(scanner, at, &place, field))
		return false;
	/* A long name keeps its last members. */
	for (name = place.name; strlen(name) >= FIELD_NAME_ROOM && strpbrk(name, ">.");)
		name = strpbrk(name, ">.") + 1;
	snprintf(field->fetch.name, FIELD_NAME_ROOM, "%s", name);
	return true;
}
