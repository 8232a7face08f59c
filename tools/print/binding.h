/* SPDX-License-Identifier: GPL-2.0 */
/* What the two sides of a filter's test mean for one kind of recorded event. */
#ifndef SPOOR_PRINT_BINDING_H
#define SPOOR_PRINT_BINDING_H

#include "tools/decode/trace.h"
#include "tools/select/operand.h"

/* The model stands in for the context fields that were not recorded. */
enum value_source {
	SOURCE_NONE,
	SOURCE_FIELD,
	SOURCE_DURATION,
	SOURCE_TID,
	SOURCE_PID,
	SOURCE_CPU,
	SOURCE_NAME,
};

struct binding {
	enum value_source source;
	const struct field *field;

	/* Only for a number */
	bool is_signed;
	uint64_t mask; /* the bits that count for equality */
	struct number number;
};

/*
 * Gives no source if the test does not suit the kind. If the kind does have the field, *@fault then
 * completes a sentence that begins with the field's name.
 */
struct binding bind_test(const struct expr *test, const struct kind *kind, const char **fault);

#endif
