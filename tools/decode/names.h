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

/**
 * names_add() - append a name
 * @names: to which list
 * @text: the name, which is copied
 * @length: its length
 * @value: as in struct name
 * @mask: likewise
 */
void names_add(struct names *names, const char *text, size_t length, uint64_t value, uint64_t mask);

/**
 * names_parse() - append the names in a string
 * @names: to which list
 * @list: words of the form NAME[=VALUE]; the default is the next number, or for flags the next bit
 */
void names_parse(struct names *names, const char *list);

/**
 * names_find() - the first name that applies to a number
 * @names: in which list
 * @value: the number
 *
 * Return: the name, or NULL.
 */
const char *names_find(const struct names *names, uint64_t value);

/* The first name that applies to a value, or NULL. */
static inline const struct name *names_match(const struct names *names, uint64_t value)
{
	for (size_t i = 0; i < names->count; i++)
		if ((value & names->items[i].mask) == names->items[i].value)
			return &names->items[i];
	return NULL;
}

/**
 * names_spell() - write a number as names, with any other bits as a number
 * @out: where
 * @names: from which list
 * @value: the number
 * @base: of that number; 8, or else 16 is used
 *
 * Return: false, with nothing written, if no name applies.
 */
bool names_spell(FILE *out, const struct names *names, uint64_t value, unsigned int base);

/**
 * names_clear() - empty a list
 * @names: which
 */
void names_clear(struct names *names);

#endif
