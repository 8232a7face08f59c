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
	return DESCENDING(((const struct declared *)b)->index, ((const struct declared *)a)->index);
}

struct declared **declared_matching(const struct table *all, const char *pattern)
{
	struct declared **found = table_values(all, by_index), **kept = found;

	for (struct declared **each = found; *each; each++)
		if ((*each)->channels && like(table_key(*each), pattern))
			*kept++ = *each;
	*kept = NULL;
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
