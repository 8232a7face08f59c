// SPDX-License-Identifier: GPL-2.0
/* A report for a terminal. */
#include <langinfo.h>
#include <stdlib.h>
#include <sys/param.h>

#include "tools/common/color.h"
#include "tools/report/document.h"

#define BAR_WIDTH     40
#define MAX_PAD_WIDTH 40 /* a longer text spoils the alignment of its own row only */

struct terminal {
	FILE *out;
	bool color, unicode;
	size_t top;
};

static void paint(const struct terminal *terminal, const char *color)
{
	if (terminal->color)
		fputs(color, terminal->out);
}

static void put_line(const struct terminal *terminal, const char *color, const char *before,
		     const char *text)
{
	fputs(before, terminal->out);
	paint(terminal, color);
	put_text(terminal->out, text);
	paint(terminal, PLAIN);
	putc('\n', terminal->out);
}

static void put_sparkline(const struct terminal *terminal, const struct histogram *histogram,
			  struct bar_range range)
{
	static const char *const blocks[] = { " ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	static const char *const letters[] = { " ", ".", ".", ":", ":", "|", "|", "#", "#" };
	uint64_t peak = histogram_peak(histogram);

	for (unsigned int bar = range.first; bar < histogram_range(histogram).end; bar++) {
		unsigned int height = howmany(8 * histogram->bars[bar], peak);

		fputs(terminal->unicode ? blocks[height] : letters[height], terminal->out);
	}
}

static void put_histogram(const struct terminal *terminal, const struct section *section)
{
	const struct histogram *histogram = section->histogram;
	struct bar_range range = histogram_range(histogram);
	uint64_t peak = histogram_peak(histogram);
	FILE *out = terminal->out;

	put_line(terminal, BOLD, "\n  ", section->histogram_title);
	for (unsigned int bar = range.first; bar < range.end; bar++) {
		uint64_t length = howmany(BAR_WIDTH * histogram->bars[bar], peak);

		fprintf(out, "  %6s to %6s  %*s%s", EDGE(bar), EDGE(bar + 1),
			(int)strlen(COUNT(peak)), COUNT(histogram->bars[bar]), length ? "  " : "");
		while (length--)
			fputs(terminal->unicode ? "▇" : "#", out);
		putc('\n', out);
	}
}

static bool is_left(enum cell_type type)
{
	return type == CELL_TEXT || type == CELL_TIME || type >= CELL_HISTOGRAM;
}

static int column_width(const struct sheet *sheet, size_t column, size_t rows)
{
	int width = strlen(sheet->columns[column].label ?: "");

	for (size_t row = 0; row < rows; row++) {
		int own = text_width(
			cell_text(sheet_cell(sheet, row, column), sheet->columns[column].type));

		width = MAX(width, MIN(own, MAX_PAD_WIDTH));
	}
	return width;
}

/* Spaces are owed rather than written, so that no line ends in them. */
static void put_aligned(FILE *out, const char *text, int width, bool left, int *owed)
{
	int spare = MAX(width - text_width(text), 0);

	put_spaces(out, *owed + 2 + (left ? 0 : spare));
	fputs(text, out);
	*owed = left ? spare : 0;
}

static void put_labels(const struct terminal *terminal, const struct sheet *sheet,
		       const int *widths, size_t rows)
{
	int owed = 0;

	paint(terminal, FAINT);
	for (size_t i = 0; i < sheet->nr_columns; i++) {
		const struct column *column = &sheet->columns[i];
		struct bar_range range = {};

		if (column->type == CELL_HISTOGRAM)
			range = sheet_range(sheet, i, rows);
		if (column->label)
			put_aligned(terminal->out, column->label, widths[i], is_left(column->type),
				    &owed);
		if (range.end)
			fprintf(terminal->out, ", %s to %s", EDGE(range.first), EDGE(range.end));
	}
	put_line(terminal, PLAIN, "", "");
}

static void put_row(const struct terminal *terminal, const struct sheet *sheet, const int *widths,
		    size_t row, size_t rows)
{
	int owed = 0;

	for (size_t i = 0; i < sheet->nr_columns; i++) {
		const struct column *column = &sheet->columns[i];
		const struct cell *cell = sheet_cell(sheet, row, i);

		if (!column->label)
			continue;
		put_aligned(terminal->out, cell_text(cell, column->type), widths[i],
			    is_left(column->type), &owed);
		if (column->type == CELL_HISTOGRAM && cell->known)
			put_sparkline(terminal, cell->histogram, sheet_range(sheet, i, rows));
	}
	putc('\n', terminal->out);
}

static bool has_unicode(void)
{
	return !strcmp(nl_langinfo(CODESET), "UTF-8");
}

void sheet_put_text(FILE *out, const struct sheet *sheet, size_t rows, bool color)
{
	struct terminal terminal = { out, color, has_unicode() };
	int *widths = xcalloc(sheet->nr_columns, sizeof(*widths));

	for (size_t i = 0; i < sheet->nr_columns; i++)
		widths[i] = column_width(sheet, i, rows);
	put_labels(&terminal, sheet, widths, rows);
	for (size_t row = 0; row < rows; row++)
		put_row(&terminal, sheet, widths, row, rows);
	free(widths);
}

static void put_sheet(const struct terminal *terminal, const struct sheet *sheet)
{
	size_t rows = MIN(sheet_rows(sheet), terminal->top);

	put_line(terminal, BOLD, "\n  ", sheet->title);
	sheet_put_text(terminal->out, sheet, rows, terminal->color);
	if (rows < sheet_rows(sheet)) {
		paint(terminal, FAINT);
		fprintf(terminal->out, "  and %s more; --top shows them",
			COUNT(sheet_rows(sheet) - rows));
		put_line(terminal, PLAIN, "", "");
	}
	if (sheet->note)
		put_line(terminal, FAINT, "  ", sheet->note);
}

static void put_section(const struct terminal *terminal, const struct section *section)
{
	put_line(terminal, HEADING, terminal->color ? "\n" : "\n== ", section->title);
	if (section->needs) {
		put_line(terminal, BOLD, "  Not in this trace. It needs: spoor record ",
			 section->needs);
		return;
	}
	put_line(terminal, PLAIN, "  ", section->summary);
	for (size_t i = 0; i < section->nr_caveats; i++)
		put_line(terminal, WARNING, "  ! ", section->caveats[i]);
	for (size_t i = 0; i < section->nr_sheets; i++)
		if (section->sheets[i].nr_cells && section->sheets[i].title)
			put_sheet(terminal, &section->sheets[i]);
	if (section->histogram && section->histogram->count)
		put_histogram(terminal, section);
}

void document_put_counts(FILE *out, const struct document *document, bool color)
{
	struct terminal terminal = { out, color };

	fprintf(out, "%s of %s; ", COUNT(document->events),
		document->scoped ? "the followed tasks" : "the whole system");
	paint(&terminal, is_complete(document) ? PLAIN : WARNING);
	if (document->lossy)
		fprintf(out, "LOST: %s dropped, %s overwritten", COUNT(document->dropped),
			COUNT(document->overwritten));
	else
		fputs(is_complete(document) ? "none lost" : "some are MISSING", out);
}

static void put_overview(const struct terminal *terminal, const struct document *document)
{
	FILE *out = terminal->out;

	put_line(terminal, BOLD, "Trace    ", document->path);
	if (*document->command)
		put_line(terminal, PLAIN, "Command  ", document->command);
	fputs("Machine  ", out);
	put_text(out, document->hostname);
	fputs(", Linux ", out);
	put_text(out, document->release);
	put_line(terminal, PLAIN, ", ", document->architecture);
	fprintf(out, "Time     %s from %s\n", DURATION(document->duration),
		DATE(document->begin_date));
	fputs("Events   ", out);
	document_put_counts(out, document, terminal->color);
	put_line(terminal, PLAIN, "", "");
	for (size_t i = 0; i < document->nr_missing; i++)
		put_line(terminal, WARNING, "Missing  ", document->missing[i]);
}

void document_put_text(FILE *out, const struct document *document, bool color)
{
	struct terminal terminal = { out, color, has_unicode(), document->top };

	put_overview(&terminal, document);
	for (size_t i = 0; i < document->nr_sections; i++)
		put_section(&terminal, &document->sections[i]);
}
