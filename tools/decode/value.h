/* SPDX-License-Identifier: GPL-2.0 */
/* The value of a field, whichever decoder read it. It lasts as long as its event. */
#ifndef SPOOR_DECODE_VALUE_H
#define SPOOR_DECODE_VALUE_H

#include "tools/trace/schema.h"

/* Not always followed by a NUL, and never with one inside. */
struct text {
	const char *bytes;
	size_t length;
};

/* All zeroes is no value at all. */
struct value {
	const struct type *type;
	int64_t number; /* of an integer, a device's dev_t, or else 0 */
	size_t length;	/* in bytes of text, elements of an array or members of a structure */
	union {
		const void *bytes; /* of text, or of what lies in one of spoor's packets */
		double real;
	};
	const struct value *items; /* the elements or members, if libbabeltrace2 has read them */
};

static inline bool value_is(struct value value, enum type_id id)
{
	return value.type && value.type->id == id;
}

/* Gives no text for a value of another type. */
static inline struct text value_text(struct value value)
{
	if (!value_is(value, TYPE_TEXT))
		return (struct text){ "", 0 };
	return (struct text){ value.bytes, value.length };
}

/* An integer's bits, as wide as its field even if it is negative. */
static inline uint64_t value_bits(struct value value)
{
	return value.number & (UINT64_MAX >> (64 - value.type->bits));
}

/* The value that lies at @bytes in a packet. @count is that of its elements, if it has any. */
static inline struct value value_at(const struct type *type, const void *bytes, size_t count)
{
	return (struct value){
		.type = type,
		.number = load_number(&type->load, bytes),
		.length = type->id == TYPE_TEXT ? strnlen(bytes, count) : count,
		.bytes = bytes,
	};
}

/* An array's element, or a structure's member. @index is below the value's length. */
struct value value_item(struct value value, size_t index);

/* The name that an enumeration has for a value, or NULL. */
const char *value_label(struct value value);

#endif
