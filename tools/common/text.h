/* SPDX-License-Identifier: GPL-2.0 */
/* Other people's bytes, written so that they stay text. */
#ifndef SPOOR_COMMON_TEXT_H
#define SPOOR_COMMON_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

/* Whether every function here passes the byte on as it is. */
static inline bool is_plain_ascii(char c)
{
	return c >= ' ' && c <= '~' && c != '"' && c != '\\';
}

/* How many such bytes a string begins with. */
static inline size_t plain_ascii_length(const char *text)
{
	size_t length = 0;

	while (is_plain_ascii(text[length]))
		length++;
	return length;
}

/*
 * For a terminal. Valid UTF-8 passes; control characters, marks that turn the direction of
 * writing and stray bytes become \n, \t, \r or \xNN.
 */
void put_safe(FILE *out, const char *text, size_t length);
/* The same in double quotes, with \" and \\. */
void put_quoted(FILE *out, const char *text, size_t length);
/* As put_safe(), into a buffer, which is returned. What does not fit is left out. */
char *safe_text(char *buffer, size_t size, const char *text, size_t length);

/* A path as one word for a shell, which no command takes for an option. The caller frees it. */
char *shell_path(const char *path);

/* A JSON string with its quotes. A stray byte becomes U+FFFD. */
void put_json(FILE *out, const char *text, size_t length);
/*
 * Follows the member "KEY":"text" of a JSON object. If put_json() lost a stray byte of the text,
 * this adds the member "KEY_hex", with all of its bytes.
 */
void put_json_hex(FILE *out, const char *key, const char *text, size_t length);

static inline void put_text(FILE *out, const char *text)
{
	put_safe(out, text, strlen(text));
}

static inline void put_json_text(FILE *out, const char *text)
{
	put_json(out, text, strlen(text));
}

/* The search for what was meant by a misspelt @word. Set that, and zero the rest. */
struct suggestion {
	const char *word;
	const char *best; /* NULL while nothing was near enough */
	size_t distance;
};

/* Offers one candidate, which must outlive the search. Returns whether it is the best so far. */
bool suggest(struct suggestion *suggestion, const char *candidate);

#endif
