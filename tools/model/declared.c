// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/model/declared.h"

struct declared *declared_get(struct table *all, const char *name)
{
	struct declared *declared = table_get(all, name, strlen(name), sizeof(*declared));

	if (!declared->system) {
		declared->system = xstrdup("");
		declared->index = all->count - 1;
	}
	return declared;
}

/* What follows a word's "=", for the caller to free; or NULL. */
static char *value_of(const char *words, const char *word)
{
	for (; *words; words += strspn(words, " ")) {
		const char *value = after_prefix(words, word);

		if (value)
			return xstrndup(value, strcspn(value, " "));
		words += strcspn(words, " ");
	}
	return NULL;
}

static void learn_class(struct table *all, const struct schema *schema,
			const struct event_class *class)
{
	const char *words = schema_textf(schema, "event_%" PRIu64 "_%" PRIu64, class->channel,
					 class->id);
	struct declared *declared = declared_get(all, class->name);
	uint64_t channel = 1ULL << channel_index(class->channel);
	char *system = value_of(words, "system="), *filter = value_of(words, "filter=");

	if (system && !*declared->system) {
		free(declared->system);
		declared->system = xstrdup(system);
	}
	declared->channels |= channel;
	if (!filter)
		declared->unfiltered |= channel;
	else if (!declared->filter)
		declared->filter = xstrdup(schema_textf(schema, "filter_%s", filter));
	free(system);
	free(filter);
}

void declared_learn(struct table *all, const struct schema *schema)
{
	for (size_t i = 0; i < schema->nr_classes; i++)
		learn_class(all, schema, schema->classes[i]);
}

static void release(void *value)
{
	struct declared *declared = value;

	free(declared->system);
	free(declared->filter);
	table_clear(&declared->texts, NULL);
}

void declared_clear(struct table *all)
{
	table_clear(all, release);
}

static int by_index(const void *a, const void *b)
{
	return DESCENDING((*(struct declared *const *)b)->index,
			  (*(struct declared *const *)a)->index);
}

/* "spoor top" asks the same few dozen questions of thousands of names in every interval. */
static uint64_t bit_of_pattern(const char *pattern)
{
	static struct table patterns;
	uint64_t *bit = table_find(&patterns, pattern, strlen(pattern));

	if (!bit && patterns.count < 64) {
		bit = table_get(&patterns, pattern, strlen(pattern), sizeof(*bit));
		*bit = 1ULL << (patterns.count - 1);
	}
	return bit ? *bit : 0;
}

static bool matches(struct declared *declared, const char *pattern, uint64_t bit)
{
	bool result = declared->tested & bit ? declared->matched & bit :
					       like(table_key(declared), pattern);

	declared->tested |= bit;
	declared->matched |= result ? bit : 0;
	return result;
}

struct declared **declared_matching(const struct table *all, const char *pattern)
{
	struct declared **found = table_values(all, NULL), **kept = found;
	uint64_t bit = bit_of_pattern(pattern);

	for (struct declared **each = found; *each; each++)
		if ((*each)->channels && matches(*each, pattern, bit))
			*kept++ = *each;
	*kept = NULL;
	qsort(found, kept - found, sizeof(void *), by_index);
	return found;
}

static uint64_t channels_of(const struct table *all, const char *pattern, bool unfiltered)
{
	struct declared **found = declared_matching(all, pattern);
	uint64_t channels = 0;

	for (struct declared **each = found; *each; each++)
		channels |= unfiltered ? (*each)->unfiltered : (*each)->channels;
	free(found);
	return channels;
}

uint64_t declared_channels(const struct table *all, const char *pattern)
{
	return channels_of(all, pattern, false);
}

uint64_t declared_unfiltered(const struct table *all, const char *pattern)
{
	return channels_of(all, pattern, true);
}
