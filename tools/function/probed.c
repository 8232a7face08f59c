// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "tools/function/convention.h"
#include "tools/function/probed.h"

/* What these point to is data, which may be secret, unended or not yet written. */
#define BUFFER_NAMES "*(_)@(*buf*|*data*|src|dst|dest|to|from|out*|ptr|p|addr|page|mem|begin|end)"

bool is_reserved_field(const char *name)
{
	return like(name, "@(arg[0-5]|ret|began|duration|tail_call|*_status)");
}

static void set_type(struct typed_fetch *field, const struct c_type *type)
{
	field->type = type;
	snprintf(field->fetch.type, sizeof(field->fetch.type), "%s", type->name);
}

void fetch_set_number(struct typed_fetch *field, const struct c_type *type)
{
	set_type(field, type);
	field->fetch.size = type->size;
	field->fetch.flags = (type->is_signed ? SPOOR_FIELD_SIGNED : 0) |
			     (type->big_endian ? SPOOR_FIELD_BIG_ENDIAN : 0);
}

void fetch_set_string(struct typed_fetch *field, const struct c_type *pointer)
{
	set_type(field, pointer->target);
	field->fetch.offsets[field->fetch.nr_loads++] = 0;
	field->fetch.size = MAX_TEXT_SIZE;
	field->fetch.flags = SPOOR_FIELD_TEXT;
}

static const struct typed_fetch *find_field(const struct typed_fetch *fields, size_t count,
					    unsigned int part, const char *name)
{
	for (size_t i = 0; i < count; i++)
		if (fields[i].fetch.part == part && !strcmp(fields[i].fetch.name, name))
			return &fields[i];
	return NULL;
}

static void add_field(struct probed_function *function, struct typed_fetch field)
{
	struct spoor_fetch *fetch = &field.fetch;
	bool may_fail = fetch->part == PART_RETURN ?
				function->has_tail_calls :
				function->fallible_words >> fetch->argument & 1;

	if (find_field(function->fields, function->nr_fields, fetch->part, fetch->name))
		return;
	fetch->has_status = fetch->nr_loads || may_fail;
	if (function->probe == SPOOR_PROBE_KPROBE && field.type->kind == C_POINTER &&
	    !like(fetch->name, "arg[0-5]"))
		fetch->roles |= SPOOR_ROLE_ERRNO;
	*APPEND(function->fields, function->nr_fields) = field;
}

/*
 * The kernel declares its strings const. On s390x an address does not tell whether it is the
 * kernel's or the process's, so no argument is taken for a string there.
 */
static bool is_string(const struct probed_function *function, const struct c_type *type,
		      const char *name)
{
	if (type->kind != C_POINTER || !type->target->is_char)
		return false;
	if (function->is_declared)
		return true;
	if (like(name, BUFFER_NAMES))
		return false;
	if (function->probe == SPOOR_PROBE_KPROBE)
		return type->target->is_const && native_convention()->machine != EM_S390;
	return !strstr(type->target->name, "unsigned");
}

static bool is_recorded(const struct parameter *parameter)
{
	return parameter->word != NO_WORD && fits_register(parameter->type);
}

/* A kernel function's arg0 to arg5 are always its registers. */
static void name_parameter(const struct probed_function *function, size_t index,
			   struct spoor_fetch *fetch)
{
	const struct parameter *parameter = &function->prototype.parameters[index];
	bool may_be_raw = function->probe != SPOOR_PROBE_KPROBE || function->is_declared;

	if (*parameter->name)
		snprintf(fetch->name, FIELD_NAME_ROOM, "%s", parameter->name);
	else
		snprintf(fetch->name, FIELD_NAME_ROOM, "arg%zu", index);
	if (is_reserved_field(fetch->name) && !(may_be_raw && like(fetch->name, "arg[0-5]")))
		fetch->name[strlen(fetch->name)] = '_';
}

static void add_parameters(struct probed_function *function)
{
	for (size_t i = 0; i < function->prototype.count; i++) {
		const struct parameter *parameter = &function->prototype.parameters[i];
		struct typed_fetch field = { .fetch.argument = parameter->word };
		const struct typed_fetch *asked;

		if (!is_recorded(parameter) || parameter->word >= (int)function->nr_words)
			continue;
		name_parameter(function, i, &field.fetch);
		asked = find_field(function->asked, function->nr_asked, PART_ENTRY,
				   field.fetch.name);
		if (asked)
			field = *asked;
		else if (is_string(function, parameter->type, parameter->name))
			fetch_set_string(&field, parameter->type);
		else
			fetch_set_number(&field, c_unwrap(parameter->type));
		add_field(function, field);
	}
}

static bool has_every_parameter(const struct probed_function *function)
{
	for (size_t i = 0; i < function->prototype.count; i++)
		if (!is_recorded(&function->prototype.parameters[i]) &&
		    function->prototype.parameters[i].type->kind != C_FLOAT)
			return false;
	return function->has_prototype;
}

static void add_registers(struct probed_function *function)
{
	const struct c_type *word = c_pointer(c_void());

	/* An event needs a fetch, even that of a USDT probe with no arguments. */
	for (unsigned int i = 0; i < MIN(RAW_ARGUMENTS, function->nr_words ?: 1); i++) {
		struct typed_fetch field = { .fetch.argument = i };

		snprintf(field.fetch.name, sizeof(field.fetch.name), "arg%u", i);
		fetch_set_number(&field, word);
		field.fetch.size = function->word_size;
		field.fetch.roles = has_every_parameter(function) ? SPOOR_ROLE_RAW : 0;
		add_field(function, field);
	}
}

/* A whole word from the kernel stays signed, as any of them may be an error. */
static void add_result(struct probed_function *function)
{
	struct c_type *type = function->prototype.result;
	struct typed_fetch field = { { "ret", .part = PART_RETURN } };
	bool in_kernel = function->probe == SPOOR_PROBE_KPROBE;
	bool is_known = type && fits_register(type) && (type->kind != C_RECORD || in_kernel);

	fetch_set_number(&field,
			 is_known ? c_unwrap(type) : c_integer("long", function->word_size, true));
	if (type && !is_known)
		field.fetch.roles = SPOOR_ROLE_RAW;
	if (!type)
		field.type = c_pointer(c_void());
	if (in_kernel && field.fetch.size == function->word_size)
		field.fetch.flags |= SPOOR_FIELD_SIGNED;
	if (in_kernel && field.fetch.size >= 4 && (field.fetch.flags & SPOOR_FIELD_SIGNED) &&
	    !field.fetch.roles)
		field.fetch.roles = SPOOR_ROLE_ERRNO;
	add_field(function, field);
}

static void share_text_room(struct spoor_fetch *fetches, size_t count, unsigned int part)
{
	unsigned int nr_texts = 0;

	for (size_t i = 0; i < count; i++)
		nr_texts += fetches[i].part == part && fetches[i].flags & SPOOR_FIELD_TEXT;
	for (struct spoor_fetch *fetch = fetches; nr_texts && fetch < fetches + count; fetch++) {
		if (fetch->part != part || fetch->size <= SPOOR_MAX_FETCH_TEXT / nr_texts)
			continue;
		fetch->size = SPOOR_MAX_FETCH_TEXT / nr_texts;
		fetch->flags &= ~SPOOR_FIELD_ARRAY;
	}
}

void probed_finish(struct probed_function *function, unsigned int max_calls)
{
	struct spoor_function_params *params = &function->params;
	struct spoor_fetch *fetches;

	if (function->fields)
		return;
	add_parameters(function);
	add_result(function);
	for (size_t i = 0; i < function->nr_asked; i++)
		add_field(function, function->asked[i]);
	add_registers(function);

	fetches = xcalloc(function->nr_fields, sizeof(*fetches));
	params->nr_arguments = 1;
	for (size_t i = 0; i < function->nr_fields; i++) {
		fetches[i] = function->fields[i].fetch;
		params->nr_arguments = MAX(params->nr_arguments, fetches[i].argument + 1U);
	}
	share_text_room(fetches, function->nr_fields, PART_ENTRY);
	share_text_room(fetches, function->nr_fields, PART_RETURN);
	params->flags = function->is_usdt ? SPOOR_FUNCTION_USDT : 0;
	params->max_calls = max_calls;
	params->fetches = (uintptr_t)fetches;
	params->nr_fetches = function->nr_fields;
	params->sites = (uintptr_t)function->sites;
	params->nr_sites = function->nr_sites;
}

void probed_style(const struct probed_function *function, unsigned int part,
		  const struct spoor_event *event, struct spoor_style *styles)
{
	for (unsigned int i = 0; i < event->nr_fields; i++) {
		const struct typed_fetch *field = find_field(function->fields, function->nr_fields,
							     part, event->fields[i].name);

		if (field && field->type->names)
			spoor_style_name(&styles[i], SPOOR_NAMING_ENUM, field->type->names);
		else if (field && field->type->kind != C_INTEGER)
			styles[i].base = 16;
	}
}

void probed_clear(struct probed_function *function)
{
	free((void *)(uintptr_t)function->params.fetches);
	free(function->fields);
	free(function->asked);
	free(function->sites);
}
