// SPDX-License-Identifier: GPL-2.0
/*
 * What a tracepoint's "print fmt" in tracefs says about its fields: their bases, which are code
 * addresses, and the tables of __print_symbolic() and __print_flags().
 *
 * libtraceevent gives up on a whole format for one construct that it does not know, and many
 * events share a table. So the format is only split into its arguments here, and each table goes
 * to libtraceevent by itself, once. What is not understood leaves its field a plain number.
 */
#include <ctype.h>
#include <event-parse.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "tools/catalog/printfmt.h"

struct span {
	const char *start;
	const char *end;
};

/* @names is NULL if @text, a list of entries in braces, could not be understood. */
struct name_table {
	char *text;
	struct spoor_name *names;
};

/* What the format has for one field. Two tables for it depend on something else, so neither holds. */
struct finding {
	char *entries;
	uint64_t mask;
	enum spoor_naming naming;
	bool ambiguous;
};

static int width(struct span span)
{
	return span.end - span.start;
}

static bool is_word_char(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

static const char *skip_quoted(const char *at, const char *end)
{
	char quote = *at++;

	while (at < end && *at != quote)
		at += *at == '\\' && at + 1 < end ? 2 : 1;
	return at < end ? at : end - 1;
}

/* The first of @stops outside brackets and quotes, or the bracket that ends the span's group. */
static const char *find_outside(struct span span, const char *stops)
{
	int depth = 0;

	for (const char *at = span.start; at < span.end; at++) {
		if (!depth && strchr(stops, *at))
			return at;
		if (*at == '"' || *at == '\'')
			at = skip_quoted(at, span.end);
		else if (strchr("([{", *at))
			depth++;
		else if (strchr(")]}", *at) && !depth--)
			return at;
	}
	return span.end;
}

static struct span trim(struct span span)
{
	while (span.start < span.end && isspace((unsigned char)*span.start))
		span.start++;
	while (span.start < span.end && isspace((unsigned char)span.end[-1]))
		span.end--;
	return span;
}

/* Cuts the part before the next @stop off @list. */
static struct span cut(struct span *list, const char *stop)
{
	struct span first = { list->start, find_outside(*list, stop) };

	list->start = first.end + (first.end < list->end);
	return trim(first);
}

static bool is_quoted(struct span span)
{
	return width(span) >= 2 && *span.start == '"' &&
	       skip_quoted(span.start, span.end) == span.end - 1;
}

/* Takes off parentheses round the whole, and a cast in front. */
static struct span unwrap(struct span span)
{
	for (span = trim(span); width(span) && *span.start == '('; span = trim(span)) {
		struct span rest = { span.start + 1, span.end };
		struct span inside = cut(&rest, ")");

		if (!width(rest))
			span = inside;
		else if (!memchr(inside.start, '>', width(inside)))
			span = rest;
		else
			break;
	}
	return span;
}

/* The index of the number that @span is, as in "(unsigned long)REC->name", or -1. */
static int field_of(const struct spoor_event *event, struct span span)
{
	char name[SPOOR_FIELD_NAME_SIZE];
	int index;

	span = unwrap(span);
	if (width(span) <= 5 || strncmp(span.start, "REC->", 5))
		return -1;
	snprintf(name, sizeof(name), "%.*s", width(span) - 5, span.start + 5);
	index = spoor_find_field(event, name);
	return index >= 0 && spoor_is_number(&event->fields[index]) ? index : -1;
}

/* Words alone in the parentheses that begin @span, and an operand after them. */
static bool is_cast(struct span span)
{
	const char *at = span.start + 1;
	bool has_word = false;

	for (; at < span.end && (is_word_char(*at) || *at == ' '); at++)
		has_word |= *at != ' ';
	if (!has_word || at == span.end || *at != ')')
		return false;
	span = trim((struct span){ at + 1, span.end });
	return width(span) &&
	       (*span.start == '(' || *span.start == '~' || isdigit((unsigned char)*span.start));
}

/* A constant that the kernel left as a name would count as zero, and give a wrong value. */
static bool is_numeric(struct span value)
{
	for (const char *at = value.start; at < value.end; at++) {
		struct span rest = { at, value.end };

		if (*at == '(' && is_cast(rest))
			at = memchr(at, ')', width(rest));
		else if (isdigit((unsigned char)*at))
			while (at + 1 < value.end && is_word_char(at[1]))
				at++;
		else if (!strchr("()|&~^<>+-* \t", *at))
			return false;
	}
	return width(value);
}

/* Has libtraceevent work out one constant expression. */
static bool evaluate(struct span expression, uint64_t *value)
{
	struct tep_event *event = NULL;
	struct tep_print_arg *arg;
	struct tep_handle *tep;
	char *format, *end;
	bool known = false;

	if (!is_numeric(expression))
		return false;
	*value = strtoull(expression.start, &end, 0);
	if (end == expression.end)
		return true;

	tep = tep_alloc();
	if (!tep)
		return false;
	tep_set_loglevel(TEP_LOG_NONE);
	tep_set_long_size(tep, 8);
	format = xasprintf("name: e\nID: 1\nformat:\n\tfield:int c;\toffset:0;\tsize:4;\n\n"
			   "\tfield:long f;\toffset:8;\tsize:8;\n\n"
			   "print fmt: \"%%s\", __print_symbolic(REC->f, { %.*s, \"n\" })\n",
			   width(expression), expression.start);
	if (!tep_parse_format(tep, &event, format, strlen(format), "s")) {
		arg = event->print_fmt.args;
		if (arg && arg->type == TEP_PRINT_SYMBOL && arg->symbol.symbols) {
			*value = strtoull(arg->symbol.symbols->value, &end, 0);
			known = end != arg->symbol.symbols->value && !end[strspn(end, "uUlL")];
		}
	}
	free(format);
	tep_free(tep);
	return known;
}

/* As field_of(), but "REC->name & MASK" will do too. @mask is 0 without one. */
static int masked_field_of(const struct spoor_event *event, struct span span, uint64_t *mask)
{
	int index = field_of(event, span);

	*mask = 0;
	if (index >= 0)
		return index;
	span = unwrap(span);
	index = field_of(event, cut(&span, "&"));
	if (index < 0 || !width(span) || find_outside(span, "|^?&") != span.end)
		return -1;
	return evaluate(trim(span), mask) && *mask ? index : -1;
}

/* Joins adjacent string literals. A space becomes an underscore, so that a name is one word. */
static char *name_of(struct span text)
{
	char *name = xcalloc(width(text) + 1, 1), *to = name;
	bool inside = false;

	for (const char *at = text.start; at < text.end; at++) {
		if (*at == '"')
			inside = !inside;
		else if (inside && (to != name || *at != ' '))
			*to++ = isgraph((unsigned char)*at) && *at != '\\' ? *at : '_';
	}
	while (to != name && to[-1] == '_' && text.end[-2] == ' ')
		*--to = '\0';
	return name;
}

static struct spoor_name *parse_entries(struct span list, uint64_t mask)
{
	struct spoor_name *names = NULL;
	size_t count = 0;

	while (width(list)) {
		struct span entry = cut(&list, ",");
		struct spoor_name name = { .mask = mask };

		if (width(entry) < 2 || *entry.start != '{')
			continue;
		entry = (struct span){ entry.start + 1, entry.end - 1 };
		if (!evaluate(cut(&entry, ","), &name.value))
			continue;
		name.name = name_of(trim(entry));
		if (*name.name && (!mask || !(name.value & ~mask)))
			*APPEND(names, count) = name;
		else
			free((char *)name.name);
	}
	if (count)
		APPEND(names, count)->name = NULL;
	return names;
}

static int compare_tables(const void *a, const void *b)
{
	return strcmp(((const struct name_table *)a)->text, ((const struct name_table *)b)->text);
}

static void free_table(void *node)
{
	struct name_table *table = node;

	for (struct spoor_name *name = table->names; name && name->name; name++)
		free((char *)name->name);
	free(table->names);
	free(table->text);
	free(table);
}

void spoor_free_tables(void *tables)
{
	tdestroy(tables, free_table);
}

static const struct spoor_name *table_for(const struct finding *finding, void **tables)
{
	struct span entries = { finding->entries, strchr(finding->entries, '\0') };
	struct name_table *table = xcalloc(1, sizeof(*table)), **found;

	table->text = xasprintf("%llx %s", (unsigned long long)finding->mask, finding->entries);
	found = tsearch(table, tables, compare_tables);
	if (!found)
		die("out of memory");
	if (*found == table)
		table->names = parse_entries(entries, finding->mask);
	else
		free_table(table);
	return (*found)->names;
}

static void add_entry(struct finding *finding, uint64_t value, struct span name)
{
	char *entries = xasprintf("%s, { %llu, %.*s }", finding->entries, (unsigned long long)value,
				  width(name), name.start);

	free(finding->entries);
	finding->entries = entries;
}

/* @rest begins inside the parenthesis of a call of __print_symbolic() or __print_flags(). */
static void note_table(struct finding *findings, const struct spoor_event *event, struct span rest,
		       bool flags)
{
	struct span list = cut(&rest, ")");
	struct finding *finding;
	uint64_t mask;
	int index;

	index = masked_field_of(event, cut(&list, ","), &mask);
	if (index < 0)
		return;
	finding = &findings[index];
	if (finding->entries) {
		finding->ambiguous |= !!strncmp(finding->entries, list.start, width(list));
		return;
	}
	finding->entries = xstrndup(list.start, width(list));
	finding->naming = flags || mask ? SPOOR_NAMING_FLAGS : SPOOR_NAMING_ENUM;
	finding->mask = flags ? 0 : mask;

	/* As in: state ? __print_flags(state, ...) : "R" */
	rest = trim(rest);
	if (flags && width(rest) && *rest.start++ == ':' && is_quoted(trim(rest)))
		add_entry(finding, 0, trim(rest));
}

static void note_tables(struct finding *findings, const struct spoor_event *event, struct span arg)
{
	static const char prefix[] = "__print_";

	for (const char *at = arg.start; (at = memmem(at, arg.end - at, prefix, strlen(prefix)));) {
		const char *open = memchr(at, '(', arg.end - at);
		bool flags;

		at += strlen(prefix);
		flags = starts_with(at, "flags");
		if (open && (flags || starts_with(at, "symbolic")))
			note_table(findings, event, (struct span){ open + 1, arg.end }, flags);
	}
}

/* One more flag for a table, as in: state & 0x100 ? "+" : "" */
static void note_lone_flag(struct finding *findings, const struct spoor_event *event,
			   struct span arg)
{
	struct span condition = cut(&arg, "?"), name = cut(&arg, ":");
	uint64_t mask;
	int index;

	if (!is_quoted(name) || !is_quoted(trim(arg)) || width(trim(arg)) != 2)
		return;
	index = masked_field_of(event, condition, &mask);
	if (index >= 0 && mask && !(mask & (mask - 1)) &&
	    findings[index].naming == SPOOR_NAMING_FLAGS && !findings[index].mask)
		add_entry(&findings[index], mask, name);
}

/* Moves to the letter of the next conversion, and past the arguments of any '*' in it. */
static const char *next_conversion(struct span *format, struct span *args)
{
	const char *at;

	while ((at = memchr(format->start, '%', width(*format)))) {
		for (at++; at < format->end && strchr("0123456789#+-. *hlLzjt", *at); at++)
			if (*at == '*')
				cut(args, ",");
		if (at == format->end)
			break;
		format->start = at + 1;
		if (*at != '%')
			return at;
	}
	return NULL;
}

static void apply_conversion(struct spoor_style *style, const char *conversion)
{
	if (*conversion == 'o')
		style->base = 8;
	else if (strchr("xXp", *conversion))
		style->base = 16;
	if (*conversion == 'p' && conversion[1] && strchr("SsFfB", conversion[1]))
		style->symbol = true;
}

/* @format is what follows "print fmt: ". */
void spoor_style_by_format(struct spoor_style *styles, const struct spoor_event *event,
			   const char *format, void **tables)
{
	struct finding *findings = xcalloc(event->nr_fields, sizeof(*findings));
	struct span args = { format, strchr(format, '\0') }, text = cut(&args, ",");
	const char *conversion;

	while ((conversion = next_conversion(&text, &args))) {
		struct span arg = cut(&args, ",");
		int index = field_of(event, arg);

		if (index >= 0) {
			apply_conversion(&styles[index], conversion);
		} else if (*conversion == 's') {
			note_tables(findings, event, arg);
			note_lone_flag(findings, event, arg);
		}
	}

	for (unsigned int i = 0; i < event->nr_fields; i++) {
		const struct spoor_name *names = NULL;

		if (findings[i].entries && !findings[i].ambiguous)
			names = table_for(&findings[i], tables);
		if (names)
			spoor_style_name(&styles[i], findings[i].naming, names);
		free(findings[i].entries);
	}
	free(findings);
}
