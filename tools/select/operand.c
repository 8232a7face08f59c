// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "tools/catalog/probes.h"
#include "tools/catalog/syscall_names.h"
#include "tools/common/parse.h"
#include "tools/common/point.h"
#include "tools/common/text.h"
#include "tools/select/operand.h"

#define CONTEXT_PREFIX	"ctx."
#define ARGUMENT_PREFIX "args."

int filter_fail(const struct filter_scope *scope, struct expr_word place, const char *format, ...)
{
	char what[512];
	va_list args;

	va_start(args, format);
	vsnprintf(what, sizeof(what), format, args);
	va_end(args);
	spoor_fail(scope->error, "bad filter for %s: %s", scope->source->name, what);
	point_at(scope->error, scope->text, place.start);
	return -EINVAL;
}

static bool find_in(const struct spoor_event *event, const char *name, struct operand *operand)
{
	int index = spoor_find_field(event, name);

	if (index >= 0)
		*operand = (struct operand){ event, &event->fields[index], index };
	return index >= 0;
}

const char *operand_context_name(const char *name)
{
	static const char *const ftrace_names[][2] = {
		{ "common_pid", "tid" }, { "common_comm", "procname" }, { "common_cpu", "cpu" },
		{ "comm", "procname" },	 { "COMM", "procname" },	{ "CPU", "cpu" },
	};

	name = after_prefix(name, CONTEXT_PREFIX) ?: name;
	for (size_t i = 0; i < ARRAY_SIZE(ftrace_names); i++)
		if (!strcmp(name, ftrace_names[i][0]))
			return ftrace_names[i][1];
	return name;
}

const char *operand_field_name(const char *name)
{
	return after_prefix(name, ARGUMENT_PREFIX) ?: name;
}

bool is_last_member(const char *field, const char *name)
{
	size_t length = strlen(field), own = strlen(name);

	return length > own && strchr(">.", field[length - own - 1]) &&
	       !strcmp(field + length - own, name);
}

static bool find_by_last_member(const struct spoor_source *source, const char *name,
				struct operand *operand)
{
	unsigned int count = 0;

	for (const struct spoor_event *event = source->parts;
	     source->function && event < source->parts + source->nr_parts; event++)
		for (unsigned int i = 0; i < event->nr_fields; i++)
			if (is_last_member(event->fields[i].name, name))
				count += find_in(event, event->fields[i].name, operand);
	return count == 1;
}

/* A filter for clone also serves clone3, and so on, although a few fields have other names. */
static const char *renamed_field(const char *call, const char *name)
{
	static const char *const renamed[][3] = {
		{ "clone3", "clone_flags", "flags" },
		{ "clone3", "newsp", "uargs_stack" },
		{ "statx", "flag", "flags" },
		{ "prlimit64", "rlim_cur", "new_rlim_cur" },
		{ "prlimit64", "rlim_max", "new_rlim_max" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(renamed); i++)
		if (!strcmp(call, renamed[i][0]) && !strcmp(name, renamed[i][1]))
			return renamed[i][2];
	return name;
}

static void list_fields(struct spoor_error *error, const struct spoor_event *event,
			struct suggestion *suggestion)
{
	spoor_fail_more(error, "\n%s has%s", event->name, event->nr_fields ? ":" : " no fields");
	for (unsigned int i = 0; i < event->nr_fields; i++) {
		spoor_fail_more(error, " %s", event->fields[i].name);
		suggest(suggestion, event->fields[i].name);
	}
}

int operand_find(const struct filter_scope *scope, struct expr_word name, struct operand *operand)
{
	const struct spoor_source *source = scope->source;
	char word[2 * SPOOR_FIELD_NAME_SIZE];
	struct suggestion suggestion = { word };

	snprintf(word, sizeof(word), "%.*s", (int)name.length, name.start);
	/* A filter that was written before kernel functions' arguments had names keeps its meaning. */
	if (source->probe == SPOOR_PROBE_KPROBE &&
	    find_in(scope->contexts, operand_context_name(word), operand))
		return 0;
	for (unsigned int part = 0; part < source->nr_parts; part++)
		if (find_in(&source->parts[part],
			    renamed_field(source->name, operand_field_name(word)), operand))
			return 0;
	if (find_in(scope->contexts, operand_context_name(word), operand) ||
	    find_by_last_member(source, operand_field_name(word), operand))
		return 0;

	filter_fail(scope, name, "there is no field '%s'", word);
	for (unsigned int part = 0; part < source->nr_parts; part++)
		list_fields(scope->error, &source->parts[part], &suggestion);
	list_fields(scope->error, scope->contexts, &suggestion);
	if (probe_ops(source->probe)->times_calls && source->nr_parts > 1)
		suggest(&suggestion, "duration");
	if (suggestion.best)
		spoor_fail_more(scope->error, SPOOR_FILTER_HINT " '%s'?", suggestion.best);
	return -ENOENT;
}

char *operand_text(struct expr_word value, bool glob)
{
	const char *at = value.start, *end = at + value.length;
	char *text = xcalloc(value.length + 1, 1), *to = text;

	if (*at == '"' || *at == '\'') {
		at++;
		end--;
	}
	while (at < end) {
		bool escape = *at == '\\' && at + 1 < end;

		if (escape && (at[1] == '"' || at[1] == '\'' || (at[1] == '\\' && !glob)))
			at++;
		else if (escape && at[1] == '\\')
			*to++ = *at++;
		*to++ = *at++;
	}
	return text;
}

static bool is_call_result(const struct filter_scope *scope, const struct operand *operand)
{
	return probe_ops(scope->source->probe)->returns_errno &&
	       operand->event == &scope->source->parts[1] && !strcmp(operand->field->name, "ret");
}

static bool parse_digits(const char *word, int base, uint64_t *value, const char **end)
{
	errno = 0;
	*value = strtoull(word, (char **)end, base);
	return isdigit((unsigned char)*word) && !errno;
}

static int parse_device(const struct filter_scope *scope, struct expr_word place, const char *word,
			uint64_t *value)
{
	unsigned int bits = scope->info->dev_minor_bits;
	uint64_t major, minor;

	if (!parse_digits(word, 10, &major, &word) || !*word || !strchr(",:", *word) ||
	    !parse_digits(word + 1 + strspn(word + 1, " \t"), 10, &minor, &word) || *word ||
	    minor >> bits || major >> (32 - bits))
		return filter_fail(scope, place,
				   "this is not a device; write MAJOR,MINOR, like 8,1");
	*value = major << bits | minor;
	return 0;
}

static int look_up(const struct filter_scope *scope, const struct operand *operand,
		   struct expr_word place, const char *word, uint64_t *value)
{
	const struct spoor_name *names = spoor_style_of(operand->event, operand->index).names;
	struct suggestion suggestion = { word };

	for (const struct spoor_name *name = names; name && name->name; name++) {
		*value = name->value;
		if (!strcmp(name->name, word))
			return 0;
		suggest(&suggestion, name->name);
	}
	if (spoor_find_constant(word, value))
		return 0;

	filter_fail(scope, place, "'%s' is a number, and '%.64s' is not the name of one",
		    operand->field->name, word);
	if (suggestion.best)
		spoor_fail_more(scope->error, SPOOR_FILTER_HINT " '%s'?", suggestion.best);
	else if (names)
		spoor_fail_more(scope->error, "\nIts names are:");
	for (; !suggestion.best && names && names->name; names++)
		spoor_fail_more(scope->error, " %s", names->name);
	return -EINVAL;
}

static int parse_term(const struct filter_scope *scope, const struct operand *operand,
		      struct expr_word place, const char *word, struct number *number)
{
	bool minus = *word == '-';
	const char *end;
	uint64_t value;

	word += minus;
	if (spoor_is_dev(operand->field) && !minus && strpbrk(word, ",:"))
		return parse_device(scope, place, word, &number->bits);

	if (isdigit((unsigned char)*word)) {
		if (!parse_digits(word, 0, &value, &end) || (minus && value > 1ULL << 63))
			return filter_fail(scope, place, "this number does not fit in 64 bits");
		if (*end)
			return filter_fail(scope, place,
					   "'%.64s' is not a number like 12, -1, 0x1f or 0644",
					   word);
	} else if (is_call_result(scope, operand) && spoor_find_errno(word, &value)) {
		/* A call fails with the negative code, whichever way that is written. */
		minus = true;
	} else if (look_up(scope, operand, place, word, &value)) {
		return -EINVAL;
	} else if ((int64_t)value < 0) {
		value = -value;
		minus = !minus;
	}
	number->bits |= minus ? -value : value;
	number->negative |= minus && value;
	return 0;
}

/* A tracepoint's times are numbers like its other fields, unless they are given with a unit. */
static bool takes_as_time(const struct filter_scope *scope, const struct operand *operand,
			  const char *text)
{
	return spoor_is_time(operand->event, operand->index) &&
	       (scope->source->probe != SPOOR_PROBE_TRACEPOINT || like(text, "*[sS]"));
}

/* A bare number would be seconds to some, and nanoseconds to others. */
static int parse_duration(const struct filter_scope *scope, struct expr_word place,
			  const char *text, uint64_t *ns)
{
	struct spoor_error error;

	if (parse_time(text, ns, &error) ||
	    (*ns && !isalpha((unsigned char)text[strlen(text) - 1])))
		return filter_fail(scope, place,
				   "'%.64s' is not a time with a unit, like 10ms or 1.5s", text);
	return 0;
}

int operand_number(const struct filter_scope *scope, const struct operand *operand,
		   struct expr_word value, struct number *number)
{
	char *text = operand_text(value, false), *rest = text;
	int ret = 0;

	*number = (struct number){};
	if (takes_as_time(scope, operand, text)) {
		ret = parse_duration(scope, value, text, &number->bits);
		rest = NULL;
	}
	while (rest && !ret) {
		char *term = strsep(&rest, "|"), *end = strchr(term, '\0');

		while (isspace((unsigned char)*term))
			term++;
		while (end > term && isspace((unsigned char)end[-1]))
			*--end = '\0';
		ret = parse_term(scope, operand, (struct expr_word){ value.start + (term - text) },
				 term, number);
	}
	free(text);
	return ret;
}
