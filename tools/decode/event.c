// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "tools/decode/trace.h"

const struct field *fields_find(const struct fields *fields, const char *name)
{
	const struct field *field;

	for_each_field(field, fields)
		if (*field->name == *name && !strcmp(field->name, name))
			return field;
	return NULL;
}

static struct value dynamic_value(const struct field *field, const unsigned char *scope,
				  bool swapped)
{
	const unsigned char *bytes = scope + field->parent->size;
	const struct schema_member *member;

	for (member = field->parent->dynamic; member != field->dynamic; member = member->next)
		bytes += (size_t)member_count(member, scope, swapped) * member->element_size;
	return value_at(field->type, bytes, member_count(member, scope, swapped));
}

struct value field_value(const struct event *event, const struct field *field)
{
	const unsigned char *bytes;

	if (!field)
		return (struct value){};
	bytes = event->scopes[field->scope];
	if (field->converted)
		return ((const struct value *)bytes)[field->offset / sizeof(struct value)];
	if (field->dynamic)
		return dynamic_value(field, bytes, event->trace->schema.swapped);
	return value_at(field->type, bytes + field->offset, field->type->count);
}
