// SPDX-License-Identifier: GPL-2.0
#include <endian.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/trace/schema.h"

struct schema_entry {
	const char *text;
	int64_t number;
};

void *schema_keep(struct schema *schema, void *memory)
{
	*APPEND(schema->allocations, schema->nr_allocations) = memory;
	return memory;
}

struct type *schema_add_type(struct schema *schema, enum type_id id)
{
	struct type *type = schema_keep(schema, xcalloc(1, sizeof(*type)));

	type->id = id;
	return type;
}

struct event_class *schema_add_class(struct schema *schema)
{
	struct event_class *class = schema_keep(schema, xcalloc(1, sizeof(*class)));

	class->index = schema->nr_classes;
	schema->classes = xgrow(schema->classes, schema->nr_classes, sizeof(void *));
	schema->classes[schema->nr_classes++] = class;
	return class;
}

void schema_set(struct schema *schema, const char *key, const char *text, int64_t number)
{
	struct schema_entry *entry = table_get(&schema->environment, key, strlen(key),
					       sizeof(*entry));

	entry->text = text ? schema_keep(schema, xstrdup(text)) : NULL;
	entry->number = text ? 0 : number;
}

void schema_clear(struct schema *schema)
{
	while (schema->nr_allocations)
		free(schema->allocations[--schema->nr_allocations]);
	free(schema->allocations);
	free(schema->classes);
	while (schema->nr_streams)
		free(schema->streams[--schema->nr_streams].classes);
	free(schema->streams);
	table_clear(&schema->environment, NULL);
	*schema = (struct schema){};
}

struct stream_class *schema_stream(const struct schema *schema, uint64_t id)
{
	for (size_t i = 0; i < schema->nr_streams; i++)
		if (schema->streams[i].id == id)
			return &schema->streams[i];
	return NULL;
}

const char *schema_text(const struct schema *schema, const char *key)
{
	const struct schema_entry *entry = table_find(&schema->environment, key, strlen(key));

	return entry && entry->text ? entry->text : "";
}

int64_t schema_number(const struct schema *schema, const char *key)
{
	const struct schema_entry *entry = table_find(&schema->environment, key, strlen(key));

	return entry ? entry->number : 0;
}

const char *schema_textf(const struct schema *schema, const char *format, ...)
{
	va_list arguments;
	char key[64];

	va_start(arguments, format);
	vsnprintf(key, sizeof(key), format, arguments);
	va_end(arguments);
	return schema_text(schema, key);
}

bool schema_has(const struct schema *schema, const char *key)
{
	return table_find(&schema->environment, key, strlen(key));
}

struct load load_of(unsigned int skip, unsigned int bits, bool is_signed, bool big_endian)
{
	return (struct load){
		.mask = is_signed ? UINT64_MAX : UINT64_MAX >> (64 - bits),
		.left = big_endian ? skip : 64 - skip - bits,
		.right = 64 - bits,
		.swap = big_endian != (BYTE_ORDER == BIG_ENDIAN),
	};
}

const struct schema_member *type_member(const struct type *type, const char *name)
{
	for (size_t i = 0; i < type->nr_members; i++)
		if (!strcmp(type->members[i].name, name))
			return &type->members[i];
	return NULL;
}

bool type_is_device(const struct type *type)
{
	return type->id == TYPE_STRUCT && type->nr_members == 2 && type_member(type, "major") &&
	       type_member(type, "minor");
}
