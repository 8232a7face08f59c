// SPDX-License-Identifier: GPL-2.0
/* An explanation for a terminal, on one screen. */
#include <stdlib.h>

#include "tools/common/color.h"
#include "tools/common/format.h"
#include "tools/explain/outline.h"
#include "tools/explain/sentence.h"

#define MAX_SEGMENTS  7
#define MAX_LIMITS    3
#define FIGURES	      "%9s %3u%%  "
#define FIGURES_WIDTH 16

/* @color is NULL for none. */
static void put_line(FILE *out, const char *color, const char *text)
{
	fputs(color ?: "", out);
	put_text(out, text);
	fputs(color ? PLAIN "\n" : "\n", out);
}

static void put_row(FILE *out, const struct path *path, const struct outline_row *row, bool color)
{
	bool is_main = row->segment && leads_to_main(path, row->segment);
	const char *detail;

	fprintf(out, FIGURES "%*s", DURATION(row->ns), percent_of(row->ns, path->root.ns),
		2 * row->depth, "");
	put_line(out, color && is_main ? BOLD : NULL, outline_text(path, row));
	detail = is_main && (row->depth < 2 || row->segment == path->main) ?
			 sentence_of_detail(path, row->segment) :
			 NULL;
	if (!detail)
		return;
	put_spaces(out, FIGURES_WIDTH + 2 * row->depth + 4);
	put_line(out, color ? FAINT : NULL, detail);
}

static void put_limits(FILE *out, const struct explanation *explanation, bool color)
{
	uint64_t whole = explanation->path.root.ns;

	for (size_t i = 0; i < MIN(explanation->nr_limits, MAX_LIMITS); i++) {
		const struct limit_note *note = &explanation->limits[i];

		if (!percent_of(note->ns, whole))
			break;
		fprintf(out, "%s" FIGURES, i ? "" : "\nWhat the trace does not show\n",
			DURATION(note->ns), percent_of(note->ns, whole));
		put_line(out, color ? WARNING : NULL, sentence_of_limit(note));
	}
}

void explanation_put_text(FILE *out, const struct explanation *explanation, bool color)
{
	const struct path *path = &explanation->path;
	struct outline outline = outline_of(path, MAX_SEGMENTS);
	const char *usual;

	put_line(out, color ? BOLD : NULL, sentence_of_cause(explanation));
	put_line(out, NULL, sentence_of_chain(explanation));
	fprintf(out, "\nThe critical path of %s, from %s\n",
		sentence_of_choice(&explanation->stall), CLOCK(explanation->date));
	for (size_t i = 0; i < outline.count; i++)
		put_row(out, path, &outline.rows[i], color);
	free(outline.rows);
	usual = sentence_of_usual(explanation);
	if (usual) {
		putc('\n', out);
		put_line(out, NULL, usual);
	}
	put_limits(out, explanation, color);
}
