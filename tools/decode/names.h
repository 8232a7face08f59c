/* SPDX-License-Identifier: GPL-2.0 */
/* Names for numbers. */
#ifndef SPOOR_DECODE_NAMES_H
#define SPOOR_DECODE_NAMES_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* It applies to a number whose bits under the mask are those of the value. */
struct name {
	uint64_t value, mask;
	char *text;
};

/* All zeroes is an empty list. */
struct names {
	struct name *items;
	size_t count;
	bool flags; /* several can apply at once */
};

/* Appends a name, with a copy of the @length bytes at @text. */
void names_add(struct names *names, const char *text, size_t length, uint64_t value, uint64_t mask);

/* Appends words like NAME[=VALUE]. The default is the next number, or for flags the next bit. */
void names_parse(struct names *names, const char *list);

/* The text of the first name that applies to a value, or NULL. */
const char *names_find(const struct names *names, uint64_t value);

/* The first name that applies to a value, or NULL. */
static inline const struct name *names_match(const struct names *names, uint64_t value)
{
	for (size_t i = 0; i < names->count; i++)
		if ((value & names->items[i].mask) == names->items[i].value)
			return &names->items[i];
	return NULL;
}

/*
 * Writes a value as names, and any other bits as a number: in octal if @base is 8, and else in
 * hexadecimal. Returns false, with nothing written, if no name applies.
 */
bool names_spell(FILE *out, const struct names *names, uint64_t value, unsigned int base);

void names_clear(struct names *names);

#endif
