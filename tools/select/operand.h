/* SPDX-License-Identifier: GPL-2.0 */
/* What the two sides of a filter's test mean for one source. */
#ifndef SPOOR_SELECT_OPERAND_H
#define SPOOR_SELECT_OPERAND_H

#include "tools/select/expression.h"

/* The arguments of spoor_filter_compile(). */
struct filter_scope {
	const char *text;
	const struct spoor_source *source;
	const struct spoor_event *contexts;
	const struct spoor_info *info;
	struct spoor_error *error;
};

/* @event is one of the source's parts, or the context. */
struct operand {
	const struct spoor_event *event;
	const struct spoor_field *field;
	unsigned int index;
};

/* Any number from -2^63 to 2^64 - 1. */
struct number {
	uint64_t bits;
	bool negative;
};

/* Fills the scope's error, pointing at @place. Returns -EINVAL. */
__printf(3, 4) int filter_fail(const struct filter_scope *scope, struct expr_word place,
			       const char *format, ...);

/* These return 0, or -ENOENT and -EINVAL respectively. */
int operand_find(const struct filter_scope *scope, struct expr_word name, struct operand *operand);
int operand_number(const struct filter_scope *scope, const struct operand *operand,
		   struct expr_word value, struct number *number);

/* The context field that a name means, which may be its name in ftrace. */
const char *operand_context_name(const char *name);

/* The field of an event that a name means, which may begin with "args.". */
const char *operand_field_name(const char *name);

/* Whether a field is a fetched value, such as file->f_flags, that ends with the member @name. */
bool is_last_member(const char *field, const char *name);

/* The text of a value without its quotes, for free(). A glob keeps the escapes of its wildcards. */
char *operand_text(struct expr_word value, bool glob);

#endif
