/* SPDX-License-Identifier: GPL-2.0 */
/* A filter's syntax tree, between its parser (expression.c) and its compiler (filter.c). */
#ifndef SPOOR_SELECT_EXPRESSION_H
#define SPOOR_SELECT_EXPRESSION_H

#include "tools/select/filter.h"

/* A piece of the filter's text. */
struct expr_word {
	const char *start;
	size_t length;
};

enum expr_kind {
	EXPR_TEST,
	EXPR_AND,
	EXPR_OR
};

/* The other comparisons are these, negated. */
enum expr_comparison {
	EXPR_EQ,
	EXPR_LT,
	EXPR_LE,
	EXPR_ANY_BIT,
	EXPR_GLOB
};

/**
 * struct expr - a test, or a list of expressions joined by one operator
 * @kind: a test, or the operator of the list
 * @negated: the result is turned round
 * @next: in its parent's list
 * @first: of its own list
 * @field: a test's left side
 * @mask: in "field & mask == value"; else empty
 * @comparison: its operator
 * @sign: that operator as it was typed
 * @value: its right side, with any quotes. What that means depends on the field.
 */
struct expr {
	enum expr_kind kind;
	bool negated;
	struct expr *next;
	struct expr *first;
	struct expr_word field;
	struct expr_word mask;
	enum expr_comparison comparison;
	struct expr_word sign;
	struct expr_word value;
};

/* The tree points into @text. NULL on failure. */
struct expr *expr_parse(const char *text, struct spoor_error *error);
void expr_free(struct expr *expr);

#endif
