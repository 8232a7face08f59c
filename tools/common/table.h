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

/**
 * table_find() - look a key up
 * @table: where
 * @key: its bytes
 * @key_size: how many
 *
 * Return: its value, or NULL.
 */
void *table_find(const struct table *table, const void *key, size_t key_size);

/**
 * table_get() - look a key up, and add it if it is new
 * @table: where
 * @key: its bytes, which are copied
 * @key_size: how many
 * @value_size: of the value, which starts as zeroes
 *
 * Return: its value.
 */
void *table_get(struct table *table, const void *key, size_t key_size, size_t value_size);

/**
 * table_key() - the key of a value
 * @value: from a table
 *
 * Return: the table's copy, with a NUL after it.
 */
const char *table_key(const void *value);

/**
 * table_remove() - free a value and forget its key
 * @table: where
 * @value: from that table
 */
void table_remove(struct table *table, void *value);

/**
 * table_values() - list a table's values
 * @table: which
 * @compare: orders them, given two values; may be NULL
 *
 * Return: an array that ends with NULL, for the caller to free.
 */
void *table_values(const struct table *table, int (*compare)(const void *, const void *));

/**
 * table_clear() - empty a table
 * @table: which
 * @release: frees what a value points to; may be NULL
 */
void table_clear(struct table *table, void (*release)(void *value));

/* A copy of a text, which lasts as long as @table, and has the same address for equal texts. */
static inline const char *table_intern(struct table *table, const char *text, size_t length)
{
	return table_key(table_get(table, text, length, 0));
}

/* For compare functions: the larger first. */
#define DESCENDING(a, b) (((a) < (b)) - ((a) > (b)))

#endif
