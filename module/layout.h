/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_LAYOUT_H
#define SPOOR_LAYOUT_H

#include "abi/spoor_ioctl.h"

struct spoor_layout_field {
	struct spoor_field field;
	struct spoor_role role;
};

/**
 * struct spoor_layout - an event's description, as spoor_describe() builds it
 * @name: in a trace
 * @fixed_size: of its fields, without the elements of dynamic ones
 * @nr_fields: so far
 * @fields: in their order
 */
struct spoor_layout {
	char name[SPOOR_NAME_SIZE];
	u32 fixed_size;
	u32 nr_fields;
	struct spoor_layout_field fields[];
};

/* The bytes that a field takes in the fixed part. */
static inline u32 spoor_field_size(const struct spoor_field *field)
{
	return field->flags & SPOOR_FIELD_DYNAMIC ? sizeof(u16) : field->size * field->count;
}

#endif
