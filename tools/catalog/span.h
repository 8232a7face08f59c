/* SPDX-License-Identifier: GPL-2.0 */
/* Pieces of the C expressions in a print format. */
#ifndef SPOOR_CATALOG_SPAN_H
#define SPOOR_CATALOG_SPAN_H

#include <ctype.h>
#include <stdbool.h>

struct span {
	const char *start;
	const char *end;
};

static inline int width(struct span span)
{
	return span.end - span.start;
}

static inline bool is_word_char(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

/* The first of @stops outside brackets and quotes, or the bracket that ends the span's group. */
const char *span_find(struct span span, const char *stops);
struct span span_trim(struct span span);
/* Cuts the part before the next @stop off @list. */
struct span span_cut(struct span *list, const char *stop);
bool span_is_quoted(struct span span);
/* Takes off parentheses round the whole, and a cast in front. */
struct span span_unwrap(struct span span);

#endif
