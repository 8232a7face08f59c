// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "tools/report/analysis.h"

static uint64_t size_at(const struct worst *worst, size_t place)
{
	return *(const uint64_t *)worst->items[place];
}

void *worst_add(struct worst *worst, uint64_t size, size_t item_size)
{
	uint64_t *item;
	size_t place;

	if (worst->count < MAX_WORST)
		worst->items[worst->count++] = xcalloc(1, item_size);
	else if (size <= size_at(worst, MAX_WORST - 1))
		return NULL;

	item = worst->items[worst->count - 1];
	for (place = worst->count - 1; place && size_at(worst, place - 1) < size; place--)
		worst->items[place] = worst->items[place - 1];
	worst->items[place] = item;
	*item = size;
	return item;
}

void worst_clear(struct worst *worst, void (*release)(void *item))
{
	while (worst->count) {
		void *item = worst->items[--worst->count];

		if (release)
			release(item);
		free(item);
	}
}
