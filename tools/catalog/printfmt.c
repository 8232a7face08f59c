// SPDX-License-Identifier: GPL-2.0
/*
 * What a tracepoint's "print fmt" in tracefs says about its fields: their bases, which are code
 * or network addresses, their units, and their names in __print_symbolic(), __print_flags() and
 * conditional expressions.
 *
 * libtraceevent gives up on a whole format for one construct that it does not know, and many
 * events share a table. So the format is only split into its arguments here, and each table goes
 * to libtraceevent by itself, once. What is not understood leaves its field a plain number.
 */
#include <ctype.h>
#include <event-parse.h>
#include <linux/if_ether.h>
#include <netinet/in.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "tools/catalog/printfmt.h"
#include "tools/catalog/span.h"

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
	bool from_conditionals; /* and not from a table */
};

struct resolver {
	struct enumerators *enumerators;
	const char *system;
};

/* The index of the field that @span is, as in "(unsigned long)REC->name", or -1. */
static int any_field_of(const struct spoor_event *event, struct span span)
{
	char name[SPOOR_FIELD_NAME_SIZE];

	span = span_unwrap(span);
	if (width(span) <= 5 || strncmp(span.start, "REC->", 5))
		return -1;
	snprintf(name, sizeof(name), "%.*s", width(span) - 5, span.start + 5);
	return spoor_find_field(event, name);
}

static bool is_zero(struct span span)
{
	return width(span) == 1 && *span.start == '0';
}

/* The same for a number, which may also be one side of a choice between itself and 0. */
static int field_of(const struct spoor_event *event, struct span span)
{
	struct span otherwise = span_unwrap(span), then;
	int index;

	span_cut(&otherwise, "?");
	then = span_cut(&otherwise, ":");
	if (is_zero(span_trim(otherwise)))
		span = then;
	else if (is_zero(then))
		span = otherwise;
	index = any_field_of(event, span);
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
	span = span_trim((struct span){ at + 1, span.end });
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

/* The same, after putting the values of the kernel's enumerators in the place of their names. */
static bool resolve(const struct resolver *resolver, struct span expression, uint64_t *value)
{
	char *text = NULL;
	size_t size;
	FILE *out;
	bool known;

	if (is_numeric(expression))
		return evaluate(expression, value);
	out = open_memstream(&text, &size);
	if (!out)
		die("out of memory");
	for (const char *at = expression.start, *end; at < expression.end; at = end) {
		int64_t number;

		for (end = at + 1; end < expression.end && is_word_char(*at) && is_word_char(*end);)
			end++;
		if (is_word_char(*at) && !isdigit((unsigned char)*at) &&
		    enumerators_find(resolver->enumerators, resolver->system, at, end - at,
				     &number))
			fprintf(out, "%lld", (long long)number);
		else
			fwrite(at, 1, end - at, out);
	}
	if (fclose(out))
		die("out of memory");
	known = evaluate((struct span){ text, text + size }, value);
	free(text);
	return known;
}

/* As field_of(), but "REC->name & MASK" will do too. @mask is 0 without one. */
static int masked_field_of(const struct spoor_event *event, struct span span, uint64_t *mask)
{
	int index = field_of(event, span);

	*mask = 0;
	if (index >= 0)
		return index;
	span = span_unwrap(span);
	index = field_of(event, span_cut(&span, "&"));
	if (index < 0 || !width(span) || span_find(span, "|^?&") != span.end)
		return -1;
	return evaluate(span_trim(span), mask) && *mask ? index : -1;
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

static struct spoor_name *parse_entries(const struct resolver *resolver, struct span list,
					uint64_t mask)
{
	struct spoor_name *names = NULL;
	size_t count = 0;

	while (width(list)) {
		struct span entry = span_cut(&list, ",");
		struct spoor_name name = { .mask = mask };

		if (width(entry) < 2 || *entry.start != '{')
			continue;
		entry = (struct span){ entry.start + 1, entry.end - 1 };
		if (!resolve(resolver, span_cut(&entry, ","), &name.value))
			continue;
		name.name = name_of(span_cut(&entry, ","));
		/* Only add_entry() writes a third member. */
		if (width(entry))
			evaluate(span_trim(entry), &name.mask);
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

void spoor_free_format_names(struct format_names *shared)
{
	tdestroy(shared->tables, free_table);
	enumerators_clear(&shared->enumerators);
}

/* Finds the table for @text, which it takes over, or adds one without names. */
static struct name_table *intern(struct format_names *shared, char *text, bool *is_new)
{
	struct name_table *table = xcalloc(1, sizeof(*table)), **found;

	table->text = text;
	found = tsearch(table, &shared->tables, compare_tables);
	if (!found)
		die("out of memory");
	*is_new = *found == table;
	if (!*is_new)
		free_table(table);
	return *found;
}

static const struct spoor_name *table_for(const struct finding *finding, const char *system,
					  struct format_names *shared)
{
	struct span entries = { finding->entries, strchr(finding->entries, '\0') };
	char *text = xasprintf("%llx %s", (unsigned long long)finding->mask, finding->entries);
	struct resolver resolver = { &shared->enumerators, system };
	struct name_table *table;
	bool is_new;

	table = intern(shared, text, &is_new);
	if (is_new)
		table->names = parse_entries(&resolver, entries, finding->mask);
	return table->names;
}

/* A name in a table is one word, so a space becomes %20, and a percent sign %25. */
static char *encode_string(struct span text)
{
	char *word = xcalloc(3 * width(text) + 1, 1), *to = word;

	for (const char *at = text.start; at < text.end; at++)
		to += sprintf(to, strchr(" %", *at) ? "%%%02x" : "%c", *at);
	return word;
}

/* A line is like this, and may come twice in a row: 0xffffffff8234c1b8 : "CPU_ON" */
const struct spoor_name *spoor_string_table(const char *list, struct format_names *shared)
{
	bool is_new;
	struct name_table *table = intern(shared, xstrdup(list), &is_new);
	size_t count = 0;

	for (const char *end; is_new && (end = strchr(list, '\n')); list = end + 1) {
		const char *quote = memchr(list, '"', end - list);
		uint64_t address = strtoull(list, NULL, 16);

		if (address && quote && quote < end - 1 &&
		    !(count && table->names[count - 1].value == address))
			*APPEND(table->names, count) = (struct spoor_name){
				encode_string((struct span){ quote + 1, end - 1 }), address
			};
	}
	if (count)
		APPEND(table->names, count)->name = NULL;
	return table->names;
}

static void add_entry(struct finding *finding, uint64_t value, struct span name, uint64_t mask)
{
	char *entries = xasprintf("%s, { %llu, %.*s, %llu }", finding->entries ?: "",
				  (unsigned long long)value, width(name), name.start,
				  (unsigned long long)mask);

	free(finding->entries);
	finding->entries = entries;
}

/*
 * @rest begins inside the parenthesis of a call of __print_symbolic() or __print_flags(). @tested is
 * the field that is the whole condition of the expression round that call, or -1.
 */
static void note_table(struct finding *findings, const struct spoor_event *event, struct span rest,
		       bool flags, int tested)
{
	struct span list = span_cut(&rest, ")");
	struct finding *finding;
	uint64_t mask;
	int index;

	index = masked_field_of(event, span_cut(&list, ","), &mask);
	if (index < 0)
		return;
	finding = &findings[index];
	if (finding->from_conditionals) {
		free(finding->entries);
		*finding = (struct finding){};
	}
	if (finding->entries) {
		finding->ambiguous |= !!strncmp(finding->entries, list.start, width(list));
		return;
	}
	finding->entries = xstrndup(list.start, width(list));
	finding->naming = flags || mask ? SPOOR_NAMING_FLAGS : SPOOR_NAMING_ENUM;
	finding->mask = flags ? 0 : mask;

	/* As in: state ? __print_flags(state, ...) : "R" */
	rest = span_trim(rest);
	if ((flags || (index == tested && !mask)) && width(rest) && *rest.start++ == ':' &&
	    span_is_quoted(span_trim(rest)))
		add_entry(finding, 0, span_trim(rest), 0);
}

static void note_tables(struct finding *findings, const struct spoor_event *event, struct span arg)
{
	static const char prefix[] = "__print_";
	struct span choice = span_unwrap(arg);
	int tested = field_of(event, span_cut(&choice, "?"));

	for (const char *at = arg.start; (at = memmem(at, arg.end - at, prefix, strlen(prefix)));) {
		const char *open = memchr(at, '(', arg.end - at);
		bool flags;

		at += strlen(prefix);
		flags = starts_with(at, "flags");
		if (open && (flags || starts_with(at, "symbolic")))
			note_table(findings, event, (struct span){ open + 1, arg.end }, flags,
				   tested);
	}
}

/* Two names for a field, or one more flag, as in: ret ? "yes" : "no" and state & 0x100 ? "+" : "" */
static void note_choice(struct finding *findings, const struct spoor_event *event, struct span arg)
{
	struct span otherwise = span_unwrap(arg), condition = span_cut(&otherwise, "?");
	struct span then = span_cut(&otherwise, ":");
	struct finding *finding;
	uint64_t mask;
	int index;

	otherwise = span_trim(otherwise);
	if (!span_is_quoted(then) || !span_is_quoted(otherwise))
		return;
	index = masked_field_of(event, condition, &mask);
	if (index < 0 || mask & (mask - 1))
		return;
	finding = &findings[index];
	if (!finding->entries) {
		finding->from_conditionals = true;
		finding->naming = mask ? SPOOR_NAMING_FLAGS : SPOOR_NAMING_VALUES;
	} else if (!mask || finding->naming != SPOOR_NAMING_FLAGS || finding->mask) {
		return;
	}
	add_entry(finding, mask ?: 1, then, 0);
	add_entry(finding, 0, otherwise, mask);
}

/* Moves to the letter of the next conversion, and past the arguments of any '*' in it. */
static const char *next_conversion(struct span *format, struct span *args)
{
	const char *at;

	while ((at = memchr(format->start, '%', width(*format)))) {
		for (at++; at < format->end && strchr("0123456789#+-. *hlLzjt", *at); at++)
			if (*at == '*')
				span_cut(args, ",");
		if (at == format->end)
			break;
		format->start = at + 1;
		if (*at != '%')
			return at;
	}
	return NULL;
}

/* The unit that @text begins with, as in "ms" and " [ns]"; or NULL. */
static const char *unit_at(const char *text)
{
	static const char *const units[] = { "ns", "us", "ms", "usec", "B", "kB", "KB", "Hz" };

	text = after_prefix(text, " [") ?: text;
	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (starts_with(text, units[i]) && !is_word_char(text[strlen(units[i])]))
			return units[i];
	return NULL;
}

/* For an array of bytes, or an integer that is printed through its address. */
static void note_address(struct spoor_style *styles, const struct spoor_event *event,
			 const char *conversion, struct span arg)
{
	const struct spoor_field *field;
	unsigned int size = 0;
	int index;

	arg = span_unwrap(arg);
	arg.start += width(arg) && *arg.start == '&';
	index = any_field_of(event, arg);
	if (index < 0 || (event->roles && event->roles[index].roles & SPOOR_ROLE_ADDRESS))
		return;
	if (starts_with(conversion, "pI4"))
		size = sizeof(struct in_addr);
	else if (starts_with(conversion, "pI6"))
		size = sizeof(struct in6_addr);
	else if (starts_with(conversion, "pIS"))
		size = sizeof(struct sockaddr_in6);
	else if (starts_with(conversion, "pM") && !is_word_char(conversion[2]))
		size = ETH_ALEN;
	field = &event->fields[index];
	if (field->flags & SPOOR_FIELD_ARRAY ?
		    field->size == 1 && field->count == size :
		    field->flags & SPOOR_FIELD_BIG_ENDIAN && field->size == size)
		styles[index].word = "address";
}

static void note_jiffies(struct spoor_style *styles, const struct spoor_event *event,
			 struct span arg)
{
	int index;

	arg = span_unwrap(arg);
	if (!width(arg) || !starts_with(arg.start, "jiffies_to_"))
		return;
	while (width(arg) && is_word_char(*arg.start))
		arg.start++;
	index = field_of(event, arg);
	if (index >= 0)
		styles[index].word = "jiffies";
}

static void apply_conversion(struct spoor_style *style, const char *conversion)
{
	if (*conversion == 's')
		style->naming = SPOOR_NAMING_STRINGS;
	if (strchr("diu", *conversion))
		style->unit = unit_at(conversion + 1);
	if (*conversion == 'o')
		style->base = 8;
	else if (strchr("xXp", *conversion))
		style->base = 16;
	if (*conversion == 'p' && conversion[1] && strchr("SsFfB", conversion[1]))
		style->word = "symbol";
}

void spoor_style_by_format(struct spoor_style *styles, const struct spoor_event *event,
			   const char *system, const char *format, struct format_names *shared)
{
	struct finding *findings = xcalloc(event->nr_fields, sizeof(*findings));
	struct span args = { format, strchr(format, '\0') }, text = span_cut(&args, ",");
	const char *conversion;

	while ((conversion = next_conversion(&text, &args))) {
		struct span arg = span_cut(&args, ",");
		int index = field_of(event, arg);

		if (*conversion == 'p')
			note_address(styles, event, conversion, arg);
		if (index >= 0) {
			apply_conversion(&styles[index], conversion);
		} else if (*conversion == 's') {
			note_tables(findings, event, arg);
			note_choice(findings, event, arg);
		} else {
			note_jiffies(styles, event, arg);
		}
	}

	for (unsigned int i = 0; i < event->nr_fields; i++) {
		const struct spoor_name *names = NULL;

		if (findings[i].entries && !findings[i].ambiguous)
			names = table_for(&findings[i], system, shared);
		if (names)
			spoor_style_name(&styles[i], findings[i].naming, names);
		free(findings[i].entries);
	}
	free(findings);
}
