// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "tools/common/format.h"
#include "tools/explain/outline.h"
#include "tools/explain/sentence.h"

/* A segment with less than one part in so many of the whole is never shown. */
#define LEAST_PARTS 100

/* A parent is never behind its child. */
static int by_importance(const void *left, const void *right, void *path)
{
	const struct segment *a = *(void *const *)left, *b = *(void *const *)right;

	return DESCENDING(leads_to_main(path, a), leads_to_main(path, b)) ?:
		       DESCENDING(a->ns, b->ns)				  ?:
									    a->depth - b->depth;
}

static void add_rows(struct outline *outline, const struct table *shown,
		     const struct segment *parent)
{
	struct outline_row rest = { .depth = parent->depth };

	for (size_t i = 0; i < parent->nr_children; i++) {
		const struct segment *segment = parent->children[i];

		if (!table_find(shown, &segment, sizeof(void *))) {
			rest.ns += segment->ns;
			rest.count++;
			continue;
		}
		*APPEND(outline->rows, outline->count) = (struct outline_row){
			segment, parent->depth, segment->ns,
			segment->key.kind == SEGMENT_BLOCKED ? segment->count : 1
		};
		add_rows(outline, shown, segment);
	}
	if (rest.count && rest.count < parent->nr_children)
		*APPEND(outline->rows, outline->count) = rest;
}

struct outline outline_of(const struct path *path, size_t most)
{
	struct segment **all = table_values(&path->segments, NULL);
	struct outline outline = {};
	struct table shown = {};
	size_t count = 0;

	for (struct segment **each = all; *each; each++)
		if ((*each)->ns >= path->root.ns / LEAST_PARTS || leads_to_main(path, *each))
			all[count++] = *each;
	qsort_r(all, count, sizeof(void *), by_importance, (void *)path);
	for (size_t i = 0; i < MIN(count, most); i++)
		table_get(&shown, &all[i], sizeof(void *), 0);
	add_rows(&outline, &shown, &path->root);
	table_clear(&shown, NULL);
	free(all);
	return outline;
}

const char *outline_text(const struct path *path, const struct outline_row *row)
{
	static struct scratch scratch;
	FILE *out = scratch_begin(&scratch);

	if (row->segment)
		fputs(sentence_of_segment(path, row->segment), out);
	else
		fprintf(out, "%s other part%s", COUNT(row->count), plural(row->count));
	if (row->segment && row->count > 1)
		fprintf(out, " (%s times)", COUNT(row->count));
	return scratch_end(&scratch);
}
