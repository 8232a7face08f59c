// SPDX-License-Identifier: GPL-2.0
/*
 * Shares a window's lines among the sections. The first table of each gets a row in every round. The
 * later ones join in one after another, so that a small window still shows something of each section.
 */
#include <stdlib.h>
#include <sys/param.h>

#include "tools/common/color.h"
#include "tools/top/layout.h"

#define ROUNDS_BETWEEN_TABLES 4

/* One table's share of the window. */
struct share {
	const struct section *section;
	const struct sheet *sheet;
	size_t rank; /* among those of its section that have rows */
	size_t rows;
};

struct layout {
	struct share *shares;
	size_t count;
	int room; /* in lines */
	bool color;
};

/* The first caveat of an unsure section only says that it is, and the second says why. */
static const char *doubt_of(const struct section *section)
{
	return section->unsure && section->nr_caveats > 1 ? section->caveats[1] : NULL;
}

static void add_section(struct layout *layout, const struct section *section)
{
	size_t rank = 0;

	layout->room -= 1 + !!doubt_of(section);
	for (const struct sheet *sheet = section->sheets;
	     sheet < section->sheets + section->nr_sheets; sheet++)
		if (sheet->nr_cells && sheet->title)
			*APPEND(layout->shares, layout->count) = (struct share){ section, sheet,
										 rank++ };
}

static void share_rows(struct layout *layout, size_t most)
{
	size_t rounds = MAX(layout->room, 0) + MAX_SHEETS * ROUNDS_BETWEEN_TABLES;

	for (size_t round = 0; round < rounds; round++) {
		for (size_t i = 0; i < layout->count; i++) {
			struct share *share = &layout->shares[i];
			/* The first row brings the labels, and any but a first table its title. */
			int lines = share->rows ? 1 : 2 + !!share->rank;

			if (round < share->rank * ROUNDS_BETWEEN_TABLES || lines > layout->room ||
			    share->rows == MIN(sheet_rows(share->sheet), most))
				continue;
			share->rows++;
			layout->room -= lines;
		}
	}
}

static void put_painted(FILE *out, const struct layout *layout, const char *color, const char *text)
{
	fputs(layout->color ? color : "", out);
	put_text(out, text);
	fputs(layout->color ? PLAIN : "", out);
}

static void put_section(FILE *out, const struct layout *layout, const struct section *section)
{
	put_painted(out, layout, HEADING, section->title);
	fputs(section->needs ? ": not recorded. It needs " : ": ", out);
	put_text(out, section->needs ?: section->summary);
	if (doubt_of(section)) {
		fputs("\n  ! Unsure: ", out);
		put_painted(out, layout, WARNING, doubt_of(section));
	}
	putc('\n', out);
	for (size_t i = 0; i < layout->count; i++) {
		const struct share *share = &layout->shares[i];

		if (share->section != section || !share->rows)
			continue;
		if (share->rank) {
			fputs("  ", out);
			put_painted(out, layout, BOLD, share->sheet->title);
			putc('\n', out);
		}
		sheet_put_text(out, share->sheet, share->rows, layout->color);
	}
}

void layout_put(FILE *out, const struct document *document, int height, bool color)
{
	struct layout layout = { .room = height - 1, .color = color };

	for (size_t i = 0; i < document->nr_sections; i++)
		add_section(&layout, &document->sections[i]);
	share_rows(&layout, document->top);

	fprintf(out, "%.8s  %s  Events: ", CLOCK(document->end_date), DURATION(document->duration));
	document_put_counts(out, document, color);
	fputs(color ? PLAIN "\n" : "\n", out);
	for (size_t i = 0; i < document->nr_sections; i++)
		put_section(out, &layout, &document->sections[i]);
	free(layout.shares);
}
