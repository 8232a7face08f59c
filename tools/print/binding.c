// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/utsname.h>

#include "tools/catalog/syscall_names.h"
#include "tools/common/parse.h"
#include "tools/print/binding.h"

#define MAX_ERRNO 4095

static const struct field *find_by_last_member(const struct kind *kind, const char *name)
{
	const struct field *field, *found = NULL;
	size_t count = 0;

	for_each_field(field, &kind->payload) {
		if (is_last_member(field->name, name)) {
			found = field;
			count++;
		}
	}
	return count == 1 ? found : NULL;
}

static struct binding find_source(const struct kind *kind, const char *name)
{
	static const char *const modelled[] = {
		[SOURCE_TID] = "tid",
		[SOURCE_PID] = "pid",
		[SOURCE_CPU] = "cpu",
		[SOURCE_NAME] = "procname",
	};
	const char *context = operand_context_name(name);
	const struct field *field = fields_find(&kind->payload, operand_field_name(name)) ?:
					    fields_find(&kind->context, context);

	if (field)
		return (struct binding){ SOURCE_FIELD, field };
	if (kind->role == ROLE_CALL_EXIT && !strcmp(name, "duration"))
		return (struct binding){ SOURCE_DURATION };
	for (enum value_source source = SOURCE_TID; source < ARRAY_SIZE(modelled); source++)
		if (!strcmp(context, modelled[source]))
			return (struct binding){ source };
	field = kind->function ? find_by_last_member(kind, operand_field_name(name)) : NULL;
	return (struct binding){ field ? SOURCE_FIELD : 0, field };
}

static bool find_own_name(const struct field *field, const char *word, uint64_t *value)
{
	for (size_t i = 0; i < field->type->nr_labels; i++) {
		*value = field->type->labels[i].first;
		if (!strcmp(field->type->labels[i].text, word))
			return true;
	}
	for (size_t i = 0; field->names && i < field->names->count; i++) {
		*value = field->names->items[i].value;
		if (!strcmp(field->names->items[i].text, word))
			return true;
	}
	return false;
}

static bool find_error(enum abi abi, const char *word, uint64_t *value)
{
	for (*value = 1; *value <= MAX_ERRNO; ++*value)
		if (!strcmp(dictionary_error(abi, -*value) ?: "", word))
			return true;
	return false;
}

/* This machine's headers hold only for a trace of its own architecture. */
static bool find_constant(const struct kind *kind, const char *word, uint64_t *value)
{
	struct utsname own;

	return !uname(&own) && !kind->compat &&
	       !strcmp(own.machine, schema_text(&kind->trace->schema, "architecture")) &&
	       spoor_find_constant(word, value);
}

static bool parse_device(const char *word, uint64_t *value)
{
	char *end;
	uint64_t major = strtoull(word, &end, 10);

	if (!*end || !strchr(",:", *end))
		return false;
	*value = major << DEVICE_MINOR_BITS | strtoull(end + 1, &end, 10);
	return !*end;
}

static bool parse_term(const struct kind *kind, const struct field *field, const char *word,
		       struct number *number)
{
	bool minus = *word == '-';
	uint64_t value;
	char *end;

	word += minus;
	if (field && field->style == STYLE_DEVICE && parse_device(word, &number->bits))
		return true;
	if (isdigit((unsigned char)*word)) {
		errno = 0;
		value = strtoull(word, &end, 0);
		if (errno || *end)
			return false;
	} else if (field && field->style == STYLE_RESULT &&
		   find_error(kind->trace->abi, word, &value)) {
		minus = true;
	} else if (!field ||
		   (!find_own_name(field, word, &value) && !find_constant(kind, word, &value))) {
		return false;
	}
	number->bits |= minus ? -value : value;
	number->negative |= minus && value;
	return true;
}

static bool is_duration(const struct binding *binding)
{
	return binding->source == SOURCE_DURATION ||
	       (binding->field && binding->field->form == FORM_DURATION);
}

static bool parse_value(const struct kind *kind, const struct binding *binding,
			struct expr_word word, struct number *number)
{
	char *text = operand_text(word, false), *rest = text, *term;
	struct spoor_error error;
	bool valid = true;

	*number = (struct number){};
	if (is_duration(binding))
		valid = !parse_time(text, &number->bits, &error);
	else if (binding->field && binding->field->style == STYLE_DEVICE)
		valid = parse_term(kind, binding->field, text, number);
	else
		while (valid && (term = strsep(&rest, "| \t")))
			valid = !*term || parse_term(kind, binding->field, term, number);
	free(text);
	return valid;
}

static const char *bind_number(const struct expr *test, const struct kind *kind,
			       struct binding *binding)
{
	const struct field *field = binding->field;
	bool is_integer = field && field->type->id == TYPE_INTEGER;
	struct number mask = { UINT64_MAX };

	if (field && !is_integer && field->style != STYLE_DEVICE)
		return "is neither a number nor text, so it cannot be compared";
	if (test->comparison == EXPR_GLOB)
		return "is a number, and patterns are for text";
	if (!parse_value(kind, binding, test->value, &binding->number) ||
	    (test->mask.length && !parse_value(kind, binding, test->mask, &mask)))
		return is_duration(binding) ?
			       "is a time, such as 10ms" :
			       "is a number, and this is neither one nor the name of one";
	binding->is_signed = is_integer && field->type->is_signed;
	binding->mask = mask.bits & (UINT64_MAX >> (is_integer ? 64 - field->type->bits : 0));
	return NULL;
}

struct binding bind_test(const struct expr *test, const struct kind *kind, const char **fault)
{
	char *name = xstrndup(test->field.start, test->field.length);
	struct binding binding = find_source(kind, name);
	const char *found = NULL;

	free(name);
	if (!binding.source)
		return binding;
	if (binding.source != SOURCE_NAME && !(binding.field && binding.field->style == STYLE_TEXT))
		found = bind_number(test, kind, &binding);
	else if (test->mask.length ||
		 (test->comparison != EXPR_EQ && test->comparison != EXPR_GLOB))
		found = "is text, so compare it with ==, !=, ~ or !~";
	if (!found)
		return binding;
	*fault = found;
	return (struct binding){};
}
