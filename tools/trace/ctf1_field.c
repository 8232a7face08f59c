// SPDX-License-Identifier: GPL-2.0
/* Fields in CTF 1.8: their names, their types, and the tables of names for their values. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tools/trace/ctf1_field.h"

#define TYPE_SIZE 16
#define UNNAMED	  "unnamed"

/* As declared, less the underscore that readers drop. @length is that of a dynamic field's count. */
struct member {
	char name[SPOOR_FIELD_NAME_SIZE + 16];
	char length[SPOOR_FIELD_NAME_SIZE + 32];
};

static bool is_taken(const struct member *members, unsigned int count, const struct member *new)
{
	/* With their underscore, these are keywords. */
	if (!strcmp(new->name, "Bool") || !strcmp(new->name, "Complex") ||
	    !strcmp(new->name, "Imaginary"))
		return true;
	for (const struct member *old = members; old < members + count; old++)
		if (!strcmp(old->name, new->name) || !strcmp(old->length, new->name) ||
		    !strcmp(old->name, new->length))
			return true;
	return false;
}

static struct member *name_members(const struct spoor_event *event)
{
	struct member *members = xcalloc(event->nr_fields, sizeof(*members));

	for (unsigned int i = 0; i < event->nr_fields; i++) {
		const struct spoor_field *field = &event->fields[i];
		struct member *member = &members[i];
		char *end = member->name;

		for (const char *at = *field->name ? field->name : "field"; *at; at++)
			if (!starts_with(at, "->"))
				*end++ = isalnum((unsigned char)*at) ? *at : '_';
		for (unsigned int copy = 2;; copy++) {
			if (field->flags & SPOOR_FIELD_DYNAMIC)
				snprintf(member->length, sizeof(member->length), "_%s_length",
					 member->name);
			if (!is_taken(members, i, member))
				break;
			sprintf(end, "_%u", copy);
		}
	}
	return members;
}

/* Gives a name such as u32, s64x or u16be. */
static void integer_type(struct spoor_metadata *metadata, const struct spoor_field *field,
			 unsigned int base, char type[TYPE_SIZE])
{
	bool is_signed = field->flags & SPOOR_FIELD_SIGNED;
	bool big_endian = field->flags & SPOOR_FIELD_BIG_ENDIAN;
	char word[TYPE_SIZE + 2], *known;

	snprintf(type, TYPE_SIZE, "%c%u%s%s", is_signed ? 's' : 'u', field->size * 8,
		 big_endian ? "be" : "",
		 base == 16 ? "x" :
		 base == 8  ? "o" :
			      "");
	snprintf(word, sizeof(word), " %s ", type);
	if (strstr(metadata->integers, word))
		return;
	known = xasprintf("%s%s ", metadata->integers, type);
	free(metadata->integers);
	metadata->integers = known;
	fprintf(metadata->text.file,
		"typealias integer { size = %u; align = 8; signed = %s; base = %u;%s } := %s;\n\n",
		field->size * 8, is_signed ? "true" : "false", base,
		big_endian ? " byte_order = be;" : "", type);
}

/* Finds the table's number, or gives it one. Returns whether it is new, and must be written. */
static bool number_table(struct spoor_metadata *metadata, const struct spoor_name *names,
			 const struct spoor_field *field, const char *container, size_t *number)
{
	struct ctf_table *table;

	for (*number = 0; *number < metadata->nr_tables; ++*number) {
		table = &metadata->tables[*number];
		if (table->names == names && table->size == field->size &&
		    !strcmp(table->container, container))
			return false;
	}
	table = APPEND(metadata->tables, metadata->nr_tables);
	table->names = names;
	table->size = field->size;
	snprintf(table->container, sizeof(table->container), "%s", container);
	return true;
}

/* Ranks count a field's values from its least, so that one order serves both signs. */
static uint64_t rank_of(const struct spoor_field *field, uint64_t value)
{
	uint64_t mask = spoor_field_mask(field);

	return (field->flags & SPOOR_FIELD_SIGNED ? value + (mask >> 1) + 1 : value) & mask;
}

static void put_rank(FILE *out, const struct spoor_field *field, uint64_t rank)
{
	if (field->flags & SPOOR_FIELD_SIGNED)
		fprintf(out, "%" PRId64, (int64_t)spoor_field_widen(field, rank_of(field, rank)));
	else
		fprintf(out, "%" PRIu64, rank);
}

static void put_label(FILE *out, const struct spoor_field *field, const char *label, uint64_t first,
		      uint64_t last)
{
	fputs("\t\"", out);
	ctf_put_escaped(out, label);
	fputs("\" = ", out);
	put_rank(out, field, first);
	if (last != first) {
		fputs(" ... ", out);
		put_rank(out, field, last);
	}
	fputs(",\n", out);
}

/* Of the names whose rank is @from or more, the first with the least. */
static const struct spoor_name *next_name(const struct spoor_field *field,
					  const struct spoor_name *names, uint64_t from)
{
	const struct spoor_name *best = NULL;

	for (; names->name; names++) {
		uint64_t rank = rank_of(field, names->value);

		if (spoor_field_holds(field, names->value) && rank >= from &&
		    (!best || rank < rank_of(field, best->value)))
			best = names;
	}
	return best;
}

/* Every value gets one label: babeltrace 1.5 warns of each that has none. */
static void put_labels(FILE *out, const struct spoor_field *field, const struct spoor_name *names)
{
	uint64_t from = 0, last = spoor_field_mask(field);
	const struct spoor_name *name;

	while ((name = next_name(field, names, from))) {
		uint64_t rank = rank_of(field, name->value);

		if (rank > from)
			put_label(out, field, UNNAMED, from, rank - 1);
		put_label(out, field, name->name, rank, rank);
		if (rank == last)
			return;
		from = rank + 1;
	}
	put_label(out, field, UNNAMED, from, last);
}

static void element_type(struct spoor_metadata *metadata, const struct spoor_field *field,
			 const struct spoor_style *style, char type[TYPE_SIZE])
{
	size_t number;

	if (field->flags & SPOOR_FIELD_TEXT && field->size == 1) {
		snprintf(type, TYPE_SIZE, "utf8");
		return;
	}
	if (spoor_is_dev(field)) {
		snprintf(type, TYPE_SIZE, "dev_t");
		return;
	}
	integer_type(metadata, field, style->base, type);
	if (style->naming != SPOOR_NAMING_ENUM)
		return;
	if (number_table(metadata, style->names, field, type, &number)) {
		fprintf(metadata->text.file, "typealias enum : %s {\n", type);
		put_labels(metadata->text.file, field, style->names);
		fprintf(metadata->text.file, "} := names%zu;\n\n", number);
	}
	snprintf(type, TYPE_SIZE, "names%zu", number);
}

/* The enumeration that says whether an optional text is there: its status, or its family. */
static int tag_of(const struct spoor_event *event, const struct spoor_field *field)
{
	int tag = spoor_find_sibling(event, field->name, "", "_status");

	if (tag < 0)
		tag = spoor_find_sibling(event, field->name, "_path", "_family");
	if (!(field->flags & SPOOR_FIELD_OPTIONAL) || tag < 0 ||
	    !spoor_is_number(&event->fields[tag]) ||
	    spoor_style_of(event, tag).naming != SPOOR_NAMING_ENUM)
		return -1;
	return tag;
}

static void put_dynamic(FILE *out, const struct spoor_event *event, const struct member *members,
			unsigned int index, const char *type)
{
	const struct member *member = &members[index];
	int tag = tag_of(event, &event->fields[index]);

	if (tag < 0) {
		fprintf(out, "\t\t%s _%s[_%s];\n", type, member->name, member->length);
		return;
	}
	/* From inside a variant, babeltrace 1.5 finds the length only by its whole path. */
	fprintf(out, "\t\tvariant <_%s> {\n", members[tag].name);
	for (const struct spoor_name *name = spoor_style_of(event, tag).names; name->name; name++)
		fprintf(out, "\t\t\t%s %s[event.fields._%s];\n", type, name->name, member->length);
	fprintf(out, "\t\t\t%s " UNNAMED "[event.fields._%s];\n\t\t} _%s;\n", type, member->length,
		member->name);
}

char *ctf_members(struct spoor_metadata *metadata, const struct spoor_event *event)
{
	struct member *members = name_members(event);
	struct ctf_text fixed, dynamic;

	ctf_text_open(&fixed);
	ctf_text_open(&dynamic);
	for (unsigned int i = 0; i < event->nr_fields; i++) {
		const struct spoor_field *field = &event->fields[i];
		struct spoor_style style = spoor_style_of(event, i);
		char type[TYPE_SIZE];

		element_type(metadata, field, &style, type);
		if (field->flags & SPOOR_FIELD_DYNAMIC) {
			fprintf(fixed.file, "\t\tu16 _%s;\n", members[i].length);
			put_dynamic(dynamic.file, event, members, i, type);
		} else if (field->flags & SPOOR_FIELD_ARRAY) {
			fprintf(fixed.file, "\t\t%s _%s[%u];\n", type, members[i].name,
				field->count);
		} else {
			fprintf(fixed.file, "\t\t%s _%s;\n", type, members[i].name);
		}
	}
	ctf_text_close(&dynamic);
	fputs(dynamic.data, fixed.file);
	ctf_text_close(&fixed);
	free(dynamic.data);
	free(members);
	return fixed.data;
}

static size_t table_of(struct spoor_metadata *metadata, const struct spoor_field *field,
		       const struct spoor_name *names)
{
	uint64_t bits = spoor_field_mask(field);
	FILE *out = metadata->env.file;
	const char *space = "";
	size_t number;

	if (!number_table(metadata, names, field, "", &number))
		return number;
	fprintf(out, "\ttable_%zu = \"", number);
	for (; names->name; names++) {
		if (!spoor_field_holds(field, names->value))
			continue;
		fprintf(out, "%s0x%" PRIx64, space, names->value & bits);
		if (names->mask)
			fprintf(out, "/0x%" PRIx64, names->mask & bits);
		putc('=', out);
		ctf_put_escaped(out, names->name);
		space = " ";
	}
	fputs("\";\n", out);
	return number;
}

static const char *const naming_words[] = {
	[SPOOR_NAMING_VALUES] = "values",
	[SPOOR_NAMING_FLAGS] = "flags",
	[SPOOR_NAMING_STRINGS] = "strings",
};

static void put_style_words(struct spoor_metadata *metadata, FILE *out,
			    const struct spoor_field *field, struct spoor_style style,
			    const char *name)
{
	if (style.word)
		fprintf(out, " %s:%s", style.word, name);
	if (field->flags & SPOOR_FIELD_TEXT || spoor_is_dev(field))
		return;
	if (style.unit)
		fprintf(out, " unit:%s=%s", name, style.unit);
	if (naming_words[style.naming])
		fprintf(out, " %s:%s=%zu", naming_words[style.naming], name,
			table_of(metadata, field, style.names));
	for (const struct spoor_case *each = style.cases; each && each->names; each++) {
		fprintf(out, " when:%s=%s,0x%" PRIx64, name, style.selector ?: "", each->value);
		if (each->mask)
			fprintf(out, "/0x%" PRIx64, each->mask);
		fprintf(out, ",%s,%zu", naming_words[each->naming],
			table_of(metadata, field, each->names));
	}
}

static void put_role_words(FILE *out, const struct spoor_event *event, const struct member *members,
			   unsigned int index)
{
	static const struct {
		uint32_t role;
		const char *word;
	} words[] = {
		{ SPOOR_ROLE_PATH, "path" },
		{ SPOOR_ROLE_FD, "fd" },
		{ SPOOR_ROLE_ERRNO, "errno" },
		{ SPOOR_ROLE_PID, "pid" },
		{ SPOOR_ROLE_VPID, "vpid" },
		{ SPOOR_ROLE_ADDRESS, "address" },
		{ SPOOR_ROLE_DURATION, "duration" },
		{ SPOOR_ROLE_SECONDS, "seconds" },
		{ SPOOR_ROLE_NANOSECONDS, "nanoseconds" },
		{ SPOOR_ROLE_READ_STATUS, "read_status" },
		{ SPOOR_ROLE_DATA, "data" },
		{ SPOOR_ROLE_STACK, "stack" },
		{ SPOOR_ROLE_USER_STACK, "ustack" },
		{ SPOOR_ROLE_CLOCK, "clock" },
		{ SPOOR_ROLE_RAW, "raw" },
	};
	const struct spoor_role *role = &event->roles[index];

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (role->roles & words[i].role)
			fprintf(out, " %s:%s", words[i].word, members[index].name);
	if (role->roles & SPOOR_ROLE_FETCHED && role->status < event->nr_fields)
		fprintf(out, " status:%s=%s", members[index].name, members[role->status].name);
}

void ctf_put_field_words(struct spoor_metadata *metadata, FILE *out,
			 const struct spoor_event *event)
{
	struct member *members = name_members(event);

	for (unsigned int i = 0; i < event->nr_fields; i++) {
		put_style_words(metadata, out, &event->fields[i], spoor_style_of(event, i),
				members[i].name);
		if (event->roles && metadata->origin.has_roles)
			put_role_words(out, event, members, i);
		if (event->roles && like(event->fields[i].name, "+([][*>._[:alnum:]-])") &&
		    strpbrk(event->fields[i].name, "*>.["))
			fprintf(out, " label:%s=%s", members[i].name, event->fields[i].name);
	}
	free(members);
}
