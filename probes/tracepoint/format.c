// SPDX-License-Identifier: GPL-2.0
/*
 * From the kernel's table of a tracepoint's fields to ours. Compiled and bridged
 * events both come through here, so users cannot tell them apart.
 */
#include <linux/string.h>

#include "format.h"

#define FROM_RECORD "__data_loc "
#define FROM_FIELD  "__rel_loc "

enum spoor_data_location spoor_format_location(const struct trace_event_fields *field)
{
	if (str_has_prefix(field->type, FROM_RECORD))
		return SPOOR_FROM_RECORD;
	return str_has_prefix(field->type, FROM_FIELD) ? SPOOR_FROM_FIELD : SPOOR_IN_PLACE;
}

/* "__data_loc u32[]" and "u32[4]" both give "u32". */
static void element_type(const struct trace_event_fields *field, char type[SPOOR_FIELD_NAME_SIZE])
{
	const char *name = field->type;

	name += str_has_prefix(name, FROM_RECORD) + str_has_prefix(name, FROM_FIELD);
	strscpy(type, name, SPOOR_FIELD_NAME_SIZE);
	*strchrnul(type, '[') = '\0';
	strim(type);
}

/* clang-format off */
#define TYPE(type) { #type, sizeof(type) }
/* clang-format on */

/* The kernel's table has only the name of a dynamic array's type. Any other is bytes. */
static const struct {
	const char *name;
	u32 size;
} known_types[] = {
	TYPE(short),
	TYPE(unsigned short),
	TYPE(int),
	TYPE(unsigned int),
	TYPE(long),
	TYPE(unsigned long),
	TYPE(long long),
	TYPE(unsigned long long),
	TYPE(size_t),
	TYPE(s16),
	TYPE(u16),
	TYPE(__u16),
	TYPE(__le16),
	TYPE(__be16),
	TYPE(uint16_t),
	TYPE(s32),
	TYPE(u32),
	TYPE(__u32),
	TYPE(__le32),
	TYPE(__be32),
	TYPE(uint32_t),
	TYPE(s64),
	TYPE(u64),
	TYPE(__u64),
	TYPE(__le64),
	TYPE(__be64),
	TYPE(uint64_t),
	TYPE(void *),
	TYPE(dma_addr_t),
	TYPE(phys_addr_t),
	{ "cpumask_t", sizeof(long) },
};

/* Of a dynamic array. A compiled class knows it, and has put it in the unused length. */
u32 spoor_format_element_size(const struct trace_event_fields *field)
{
	char type[SPOOR_FIELD_NAME_SIZE];

	if (field->len > 0)
		return field->len;
	element_type(field, type);
	for (size_t i = 0; i < ARRAY_SIZE(known_types); i++)
		if (!strcmp(type, known_types[i].name))
			return known_types[i].size;
	return 1;
}

static bool is_address(const char *name)
{
	const char *last_word = strrchr(name, '_');

	if (last_word && !strcmp(last_word, "_addr"))
		return true;
	return (*name == 's' || *name == 'd') &&
	       (!strcmp(name + 1, "addr") || !strcmp(name + 1, "addr_v6"));
}

/* The kernel's table has no roles, but these names and types mean the same in all its events. */
static u32 roles_of(const char *event, const char *name, const char *type, u32 size, u32 flags)
{
	if (flags & SPOOR_FIELD_TEXT)
		return !strcmp(name, "filename") ? SPOOR_ROLE_PATH : 0;
	if (flags & (SPOOR_FIELD_ARRAY | SPOOR_FIELD_DYNAMIC))
		return size == 1 && is_address(name) ? SPOOR_ROLE_ADDRESS : 0;
	if (!strcmp(type, "pid_t"))
		return SPOOR_ROLE_PID;
	if ((flags & SPOOR_FIELD_SIGNED) &&
	    (!strcmp(name, "ret") || !strcmp(name, "err") || !strcmp(name, "error")))
		return SPOOR_ROLE_ERRNO;
	if (str_has_prefix(event, "sched_stat_") &&
	    (!strcmp(name, "delay") || !strcmp(name, "runtime")))
		return SPOOR_ROLE_DURATION;
	return 0;
}

static void describe(struct spoor_source *source, const char *event,
		     const struct trace_event_fields *field)
{
	u32 flags = field->is_signed ? SPOOR_FIELD_SIGNED : 0;
	char type[SPOOR_FIELD_NAME_SIZE];
	u32 size = field->size;

	element_type(field, type);
	if (spoor_format_location(field) != SPOOR_IN_PLACE) {
		flags |= SPOOR_FIELD_DYNAMIC;
		size = spoor_format_element_size(field);
	} else if (field->len > 0) {
		flags |= SPOOR_FIELD_ARRAY;
		size /= field->len;
	}

	if ((flags & (SPOOR_FIELD_ARRAY | SPOOR_FIELD_DYNAMIC)) &&
	    (!strcmp(type, "char") || !strcmp(type, "const char")))
		flags |= SPOOR_FIELD_TEXT;
	if (str_has_prefix(type, "__be") && !strchr(type, '*'))
		flags |= SPOOR_FIELD_BIG_ENDIAN;
	spoor_describe_field(source, type, size, field->len, flags, "%s", field->name);
	spoor_describe_roles(source, roles_of(event, field->name, type, size, flags));
}

/**
 * spoor_format_describe() - describe a tracepoint's fields
 * @source: with its part begun
 * @event: its name
 * @fields: a table in the kernel's form
 */
void spoor_format_describe(struct spoor_source *source, const char *event,
			   const struct trace_event_fields *fields)
{
	for (; fields->type; fields++)
		if (fields->size)
			describe(source, event, fields);
}
