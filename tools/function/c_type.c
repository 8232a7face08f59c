// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdlib.h>

#include "tools/function/c_type.h"

void *c_keep(void *memory)
{
	static size_t count;
	static void **all;

	*APPEND(all, count) = memory;
	return memory;
}

static struct c_type *renamed(const struct c_type *type, char *name)
{
	struct c_type *copy = c_keep(xcalloc(1, sizeof(*copy)));

	*copy = *type;
	copy->name = c_keep(name);
	return copy;
}

struct c_type *c_new(enum c_kind kind, const char *name, uint64_t size)
{
	return renamed(&(struct c_type){ kind, .size = size }, xstrdup(name ?: "?"));
}

struct c_type *c_void(void)
{
	return c_new(C_VOID, "void", 0);
}

struct c_type *c_tagged(enum c_kind kind, const char *tag, const char *name, uint64_t size)
{
	return renamed(&(struct c_type){ kind, .size = size },
		       xasprintf("%s %s", tag, name && *name ? name : "{...}"));
}

struct c_type *c_integer(const char *name, uint64_t size, bool is_signed)
{
	bool fits = size == 1 || size == 2 || size == 4 || size == 8;
	struct c_type *type = c_new(fits ? C_INTEGER : C_OTHER, name, size);

	type->is_signed = is_signed;
	type->is_char = size == 1 && strstr(type->name, "char");
	return type;
}

static const char *gap_after(const struct c_type *type)
{
	return like(type->name, "*[*&]") ? "" : " ";
}

struct c_type *c_pointer(struct c_type *target)
{
	return renamed(&(struct c_type){ C_POINTER, .size = sizeof(uint64_t), .target = target },
		       xasprintf("%s%s*", target->name, gap_after(target)));
}

struct c_type *c_array(struct c_type *element, uint64_t count)
{
	return renamed(&(struct c_type){ C_ARRAY, .size = element->size * count,
					 .target = element },
		       xasprintf("%s[%" PRIu64 "]", element->name, count));
}

struct c_type *c_const(const struct c_type *type)
{
	bool needs_prefix = type->kind != C_POINTER && !starts_with(type->name, "const ");
	struct c_type *copy = renamed(type,
				      xasprintf("%s%s", needs_prefix ? "const " : "", type->name));

	copy->is_const = true;
	return copy;
}

struct c_type *c_typedef(const char *name, const struct c_type *type)
{
	struct c_type *copy = renamed(type, xstrdup(name ?: type->name));

	/* Such as u8 and uint8_t. */
	copy->is_char &= !strchr(copy->name, '8');
	copy->big_endian |= like(copy->name, "__be@(16|32|64)");
	return copy;
}

const struct c_type *c_members(struct c_type *record)
{
	void (*complete)(struct c_type *) = record->complete;

	record->complete = NULL;
	if (complete) {
		complete(record);
		c_keep(record->members);
	}
	return record;
}

static bool find_member(struct c_type *record, const char *name, struct c_member *found, int depth)
{
	for (size_t i = 0; depth && i < c_members(record)->nr_members; i++) {
		*found = record->members[i];
		if (!strcmp(found->name, name))
			return true;
	}
	for (size_t i = 0; depth && i < record->nr_members; i++) {
		const struct c_member *member = &record->members[i];

		if (!*member->name && find_member(member->type, name, found, depth - 1)) {
			found->bit_offset += member->bit_offset;
			return true;
		}
	}
	return false;
}

bool c_find_member(struct c_type *record, const char *name, struct c_member *found)
{
	return find_member(record, name, found, MAX_TYPE_DEPTH);
}

static void each_member(struct c_type *record, void (*visit)(void *data, const char *name),
			void *data, int depth)
{
	for (size_t i = 0; depth && i < c_members(record)->nr_members; i++) {
		if (*record->members[i].name)
			visit(data, record->members[i].name);
		else
			each_member(record->members[i].type, visit, data, depth - 1);
	}
}

void c_each_member(struct c_type *record, void (*visit)(void *data, const char *name), void *data)
{
	each_member(record, visit, data, MAX_TYPE_DEPTH);
}

struct c_type *c_unwrap(struct c_type *type)
{
	for (int depth = 0; depth < MAX_TYPE_DEPTH && c_members(type)->nr_members == 1 &&
			    type->members->type->size == type->size && !type->members->bits;
	     depth++)
		type = type->members->type;
	return type;
}

char *prototype_text(const struct prototype *prototype, const char *function)
{
	const struct c_type *result = prototype->result;
	char *text = xasprintf("%s%s%s(", result ? result->name : "",
			       result ? gap_after(result) : "", function);
	char *before;

	for (size_t i = 0; i < prototype->count; i++) {
		const struct parameter *parameter = &prototype->parameters[i];

		before = text;
		text = xasprintf("%s%s%s%s%s", before, i ? ", " : "", parameter->type->name,
				 *parameter->name ? gap_after(parameter->type) : "",
				 parameter->name);
		free(before);
	}
	before = text;
	text = xasprintf("%s%s)", before,
			 prototype->variadic ? ", ..." :
			 prototype->count    ? "" :
					       "void");
	free(before);
	return text;
}
