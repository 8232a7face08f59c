// SPDX-License-Identifier: GPL-2.0
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "tools/common/util.h"
#include "tools/common/table.h"

/* The value follows the entry, and the key follows the value. */
struct table_entry {
	struct table_entry *next;
	uint64_t hash;
	char *key;
	size_t key_size;
};

static struct table_entry *entry_of(const void *value)
{
	return (struct table_entry *)value - 1;
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15;
	return hash ^ hash >> 32;
}

static uint64_t hash_of(const unsigned char *key, size_t size)
{
	uint64_t hash = size, word;

	for (; size >= sizeof(word); size -= sizeof(word), key += sizeof(word)) {
		memcpy(&word, key, sizeof(word));
		hash = mix(hash, word);
	}
	for (word = 0; size; size--)
		word = word << 8 | *key++;
	return mix(hash, word);
}

static struct table_entry **bucket_of(const struct table *table, uint64_t hash)
{
	return &table->buckets[hash & (table->nr_buckets - 1)];
}

static void insert(struct table *table, struct table_entry *entry)
{
	struct table_entry **bucket = bucket_of(table, entry->hash);

	entry->next = *bucket;
	*bucket = entry;
}

static void grow(struct table *table)
{
	struct table old = *table;

	table->nr_buckets = old.nr_buckets ? 2 * old.nr_buckets : 16;
	table->buckets = xcalloc(table->nr_buckets, sizeof(void *));
	for (size_t i = 0; i < old.nr_buckets; i++) {
		while (old.buckets[i]) {
			struct table_entry *entry = old.buckets[i];

			old.buckets[i] = entry->next;
			insert(table, entry);
		}
	}
	free(old.buckets);
}

void *table_find(const struct table *table, const void *key, size_t key_size)
{
	uint64_t hash = hash_of(key, key_size);

	if (!table->count)
		return NULL;
	for (struct table_entry *entry = *bucket_of(table, hash); entry; entry = entry->next)
		if (entry->hash == hash && entry->key_size == key_size &&
		    !memcmp(entry->key, key, key_size))
			return entry + 1;
	return NULL;
}

void *table_get(struct table *table, const void *key, size_t key_size, size_t value_size)
{
	void *value = table_find(table, key, key_size);
	struct table_entry *entry;

	if (value)
		return value;
	if (table->count++ == table->nr_buckets)
		grow(table);
	entry = xcalloc(1, sizeof(*entry) + value_size + key_size + 1);
	entry->hash = hash_of(key, key_size);
	entry->key = memcpy((char *)(entry + 1) + value_size, key, key_size);
	entry->key_size = key_size;
	insert(table, entry);
	return entry + 1;
}

const char *table_key(const void *value)
{
	return entry_of(value)->key;
}

void table_remove(struct table *table, void *value)
{
	struct table_entry *entry = entry_of(value), **link = bucket_of(table, entry->hash);

	while (*link != entry)
		link = &(*link)->next;
	*link = entry->next;
	table->count--;
	free(entry);
}

static int compare_values(const void *a, const void *b, void *context)
{
	int (**compare)(const void *, const void *) = context;

	return (*compare)(*(void *const *)a, *(void *const *)b);
}

void *table_values(const struct table *table, int (*compare)(const void *, const void *))
{
	void **values = xcalloc(table->count + 1, sizeof(void *));
	size_t count = 0;

	for (size_t i = 0; i < table->nr_buckets; i++)
		for (struct table_entry *entry = table->buckets[i]; entry; entry = entry->next)
			values[count++] = entry + 1;
	if (compare)
		qsort_r(values, count, sizeof(void *), compare_values, &compare);
	return values;
}

void table_clear(struct table *table, void (*release)(void *value))
{
	for (size_t i = 0; i < table->nr_buckets; i++) {
		while (table->buckets[i]) {
			struct table_entry *entry = table->buckets[i];

			table->buckets[i] = entry->next;
			if (release)
				release(entry + 1);
			free(entry);
		}
	}
	free(table->buckets);
	*table = (struct table){};
}
