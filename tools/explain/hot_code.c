// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "tools/explain/hot_code.h"

#define LEAST_SAMPLES 3

struct tally {
	const struct call_node *node;
	uint64_t samples, own;
	uint64_t distance;  /* from the innermost frame, added up over its samples */
	size_t last_sample; /* a function that recurses counts once in each */
};

static void add_sample(struct table *tallies, const struct call_node *node, size_t number)
{
	for (uint64_t distance = 0; node->location; node = node->parent, distance++) {
		const struct function *function = node->location->function;
		struct tally *tally = table_get(tallies, &function->number,
						sizeof(function->number), sizeof(*tally));

		if (tally->last_sample == number || function->object->kind == CODE_REMARK)
			continue;
		tally->last_sample = number;
		tally->node = node;
		tally->samples++;
		tally->own += !distance;
		tally->distance += distance;
	}
}

static bool is_hotter(const struct tally *a, const struct tally *b, uint64_t all)
{
	bool a_has_most = 2 * a->samples > all, b_has_most = 2 * b->samples > all;

	if (a_has_most != b_has_most)
		return a_has_most;
	return a_has_most ? a->distance * b->samples < b->distance * a->samples : a->own > b->own;
}

struct hot_code hot_code_of(const struct segment *segment)
{
	size_t count = segment->samples.count;
	struct tally **all, best = {};
	struct table tallies = {};

	for (size_t i = 0; i < count; i++)
		add_sample(&tallies, segment->samples.items[i].stack, i + 1);
	all = table_values(&tallies, NULL);
	for (struct tally **each = all; *each; each++)
		if (is_hotter(*each, &best, count))
			best = **each;
	free(all);
	table_clear(&tallies, NULL);
	return (struct hot_code){ best.node, best.samples,
				  2 * best.samples > count && best.samples >= LEAST_SAMPLES };
}

const char *hot_call_of(const struct segment *segment)
{
	uint64_t **all = table_values(&segment->calls, NULL);
	const char *name = NULL;

	for (uint64_t **ns = all; *ns; ns++)
		if (2 * **ns > segment->ns)
			name = table_key(*ns);
	free(all);
	return name;
}
