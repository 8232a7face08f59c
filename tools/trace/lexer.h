/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The words of TSDL, the language of CTF 1.8's metadata. After the first fault there are no more
 * tokens, so a parser need look for a fault only in its loops and at its end.
 */
#ifndef SPOOR_TRACE_LEXER_H
#define SPOOR_TRACE_LEXER_H

#include "tools/common/util.h"

struct lexer {
	const char *text, *end;
	const char *token; /* a word or number, a string with its quotes, or one other character */
	size_t length;	   /* of the token; 0 at the end */
	const char *fault; /* completes "line N ...", or is NULL */
};

void lexer_init(struct lexer *lexer, const char *text, size_t length);
void lexer_next(struct lexer *lexer);
void lexer_fail(struct lexer *lexer, const char *fault);
/* The number of the token's line, which after a fault is the line at fault. */
size_t lexer_line(const struct lexer *lexer);

/* Moves past the token if it is @word, and returns whether it was. */
bool lexer_accept(struct lexer *lexer, const char *word);
/* Moves past all the tokens of @text, or fails. */
void lexer_expect(struct lexer *lexer, const char *text);
/* Whether a block goes on. If it does not, its closing brace is passed. */
bool lexer_in_block(struct lexer *lexer);

static inline bool lexer_at_string(const struct lexer *lexer)
{
	return lexer->length && *lexer->token == '"';
}

/* These move past what they return. Texts are for the caller to free, and are "" after a fault. */
char *lexer_word(struct lexer *lexer);
char *lexer_string(struct lexer *lexer);
/* A decimal number up to @max. A negative one wraps around, so it needs a @max of UINT64_MAX. */
uint64_t lexer_number(struct lexer *lexer, uint64_t max);

#endif
