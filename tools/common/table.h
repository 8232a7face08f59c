/* SPDX-License-Identifier: GPL-2.0 */
/* A hash table from byte strings to values of one size, which never move. */
#ifndef SPOOR_COMMON_TABLE_H
#define SPOOR_COMMON_TABLE_H

#include <stddef.h>

struct table_entry;

/* All zeroes is an empty table. */
struct table {
	struct table_entry **buckets;
	size_t nr_buckets;
	size_t count;
};

/* Returns the value of @key, or NULL. */
void *table_find(const struct table *table, const void *key, size_t key_size);

/* Returns the value of @key. A new key is copied, and gets a value of @value_size zeroes. */
void *table_get(struct table *table, const void *key, size_t key_size, size_t value_size);

/* Returns the table's copy of the key of @value, with a NUL after it. */
const char *table_key(const void *value);

/* Frees @value, which is in @table, and its key. */
void table_remove(struct table *table, void *value);

/*
 * Returns an array of pointers to the values, with NULL after the last, for free(). @compare is
 * given two values to order, and may be NULL.
 */
void *table_values(const struct table *table, int (*compare)(const void *, const void *));

/* Empties @table. @release frees what a value points to, and may be NULL. */
void table_clear(struct table *table, void (*release)(void *value));

/* A copy of a text, which lasts as long as @table, and has the same address for equal texts. */
static inline const char *table_intern(struct table *table, const char *text, size_t length)
{
	return table_key(table_get(table, text, length, 0));
}

/* For compare functions: the larger first. */
#define DESCENDING(a, b) (((a) < (b)) - ((a) > (b)))

#endif
