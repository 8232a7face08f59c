/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How a field's value is shown. That is decided here, in user space and once, from the field's
 * type, from what the kernel prints for a tracepoint, and from the system's headers.
 */
#ifndef SPOOR_TRACE_STYLE_H
#define SPOOR_TRACE_STYLE_H

#include "tools/trace/source.h"

/* With a @mask, the name is for one value of those bits. */
struct spoor_name {
	const char *name;
	uint64_t value;
	uint64_t mask;
};

enum spoor_naming {
	SPOOR_NAMING_NONE,
	SPOOR_NAMING_ENUM,   /* the values are symbolic */
	SPOOR_NAMING_VALUES, /* a number, some of whose values are special */
	SPOOR_NAMING_FLAGS,
	SPOOR_NAMING_STRINGS, /* the values are the addresses of constant strings */
};

/* Names that hold only while another field, less any bits outside a @mask, has @value. */
struct spoor_case {
	uint64_t value;
	const struct spoor_name *names;
	enum spoor_naming naming;
	uint64_t mask;
};

/**
 * struct spoor_style - how to show one field
 * @names: ended by a NULL name; NULL for SPOOR_NAMING_NONE. Equal tables have one address.
 * @naming: what kind of names they are
 * @base: 8, 10 or 16
 * @word: one of docs/format.md that says what the field is, such as "symbol"; or NULL
 * @unit: such as "ns", or NULL
 * @cases: ended by NULL names; or NULL
 * @selector: the field that chooses among @cases; NULL for that of a system call's entry
 */
struct spoor_style {
	const struct spoor_name *names;
	enum spoor_naming naming;
	unsigned int base;
	const char *word;
	const char *unit;
	const struct spoor_case *cases;
	const char *selector;
};

static inline bool spoor_is_number(const struct spoor_field *field)
{
	return !(field->flags & (SPOOR_FIELD_ARRAY | SPOOR_FIELD_DYNAMIC | SPOOR_FIELD_TEXT));
}

/* The bits that a value of the field has. */
static inline uint64_t spoor_field_mask(const struct spoor_field *field)
{
	return field->size < 8 ? (1ULL << field->size * 8) - 1 : UINT64_MAX;
}

/* Whether the field's bits can hold @value, be that taken as signed or not. */
static inline bool spoor_field_holds(const struct spoor_field *field, uint64_t value)
{
	uint64_t mask = spoor_field_mask(field);

	return value <= mask || ~value <= mask >> 1;
}

/* The 64 bits that the field gives when it holds the low bits of @value. */
static inline uint64_t spoor_field_widen(const struct spoor_field *field, uint64_t value)
{
	uint64_t mask = spoor_field_mask(field);

	value &= mask;
	return field->flags & SPOOR_FIELD_SIGNED && value > mask >> 1 ? value | ~mask : value;
}

extern const struct spoor_name spoor_family_names[];

bool spoor_is_dev(const struct spoor_field *field);
struct spoor_style spoor_style_by_type(const struct spoor_field *field);
struct spoor_style spoor_style_of(const struct spoor_event *event, unsigned int index);
void spoor_style_name(struct spoor_style *style, enum spoor_naming naming,
		      const struct spoor_name *names);
/* The index of the field whose name is @name with the suffix @less replaced by @more, or -1. */
int spoor_find_sibling(const struct spoor_event *event, const char *name, const char *less,
		       const char *more);

#endif
