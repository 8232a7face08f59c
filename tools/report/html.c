// SPDX-License-Identifier: GPL-2.0
/* A report as one page, with no script and nothing to fetch. */
#include <inttypes.h>
#include <sys/param.h>

#include "tools/report/document.h"
#include "tools/report/flame_graph.h"
#include "tools/common/html.h"
#include "tools/report/timeline.h"

/* Rows past the top are folded away, and those past this are left to the JSON. */
#define MAX_ROWS 300

#define SPARK_STEP   7
#define SPARK_HEIGHT 18

static void put_sparkline(FILE *out, const struct histogram *histogram, struct bar_range range)
{
	uint64_t peak = histogram_peak(histogram);

	fprintf(out, "<svg class=spark width=%u height=%d><path d=\"",
		(range.end - range.first) * SPARK_STEP, SPARK_HEIGHT);
	for (unsigned int bar = range.first; bar < range.end; bar++) {
		int height = 1 + howmany((SPARK_HEIGHT - 1) * histogram->bars[bar], peak);

		if (histogram->bars[bar])
			fprintf(out, "M%u %dv-%dh%dv%dz", (bar - range.first) * SPARK_STEP,
				SPARK_HEIGHT, height, SPARK_STEP - 1, height);
	}
	fputs("\"/></svg>", out);
}

static void put_histogram(FILE *out, const struct section *section)
{
	const struct histogram *histogram = section->histogram;
	struct bar_range range = histogram_range(histogram);
	uint64_t peak = histogram_peak(histogram);

	fprintf(out, "<h3>%s</h3><div class=scroll><div class=histogram>\n",
		section->histogram_title);
	for (unsigned int bar = range.first; bar < range.end; bar++) {
		uint64_t count = histogram->bars[bar];

		fprintf(out, "<div title=\"%s from %s to %s\">", COUNT(count), EDGE(bar),
			EDGE(bar + 1));
		if (count)
			fprintf(out, "%s<i style=\"height:%.0fpx\"></i>", COUNT(count),
				2 + 100.0 * count / peak);
		fprintf(out, "<span>%s</span></div>\n", EDGE(bar));
	}
	fprintf(out, "<div class=edge><span>%s</span></div></div></div>\n", EDGE(range.end));
}

static const char *class_of(const struct column *column)
{
	if (column->type == CELL_TEXT || column->type == CELL_HOLDERS)
		return " class=text";
	return column->type == CELL_TIME || column->type == CELL_HISTOGRAM ||
			       column->type == CELL_SHARE ?
		       " class=left" :
		       "";
}

static void put_labels(FILE *out, const struct sheet *sheet, size_t rows)
{
	fputs("<thead><tr>", out);
	for (size_t i = 0; i < sheet->nr_columns; i++) {
		const struct column *column = &sheet->columns[i];
		struct bar_range range = {};

		if (!column->label)
			continue;
		if (column->type == CELL_HISTOGRAM)
			range = sheet_range(sheet, i, rows);
		fprintf(out, "<th%s>%s", class_of(column), column->label);
		if (range.end)
			fprintf(out, ", %s to %s", EDGE(range.first), EDGE(range.end));
	}
	fputs("\n<tbody>", out);
}

static void put_row(FILE *out, const struct sheet *sheet, size_t row, size_t rows)
{
	for (size_t i = 0; i < sheet->nr_columns; i++) {
		const struct column *column = &sheet->columns[i];
		const struct cell *cell = sheet_cell(sheet, row, i);

		if (!column->label)
			continue;
		fprintf(out, "<td%s>", class_of(column));
		if (cell->known && column->type == CELL_SHARE)
			fprintf(out, "<span class=share><i style=\"width:%.1f%%\"></i></span>",
				MIN(cell->number / 1e4, 100));
		if (cell->known && column->type == CELL_HISTOGRAM)
			put_sparkline(out, cell->histogram, sheet_range(sheet, i, rows));
		else
			put_html(out, cell_text(cell, column->type));
	}
	putc('\n', out);
}

static void put_sheet(FILE *out, const struct section *section, const struct sheet *sheet,
		      size_t top)
{
	size_t rows = MIN(sheet_rows(sheet), MAX(top, MAX_ROWS));

	fprintf(out, "<div class=sheet><h3>%s</h3>", sheet->title);
	if (rows > top)
		fprintf(out, "<input type=checkbox id=%s-%s>", section->key, sheet->key);
	fputs("<div class=scroll><table>", out);
	put_labels(out, sheet, rows);
	for (size_t row = 0; row < rows; row++) {
		fputs(row < top ? "<tr>" : "<tr class=more>", out);
		put_row(out, sheet, row, rows);
	}
	fputs("</table></div>", out);
	if (rows > top)
		fprintf(out, "<label for=%s-%s> %s more</label>", section->key, sheet->key,
			COUNT(rows - top));
	if (rows < sheet_rows(sheet))
		fprintf(out,
			"<p class=note>Another %s rows are in <code>spoor report --json</code>.</p>",
			COUNT(sheet_rows(sheet) - rows));
	if (sheet->note)
		put_element(out, "<p class=note>", sheet->note, "</p>");
	fputs("</div>\n", out);
}

static void put_section(FILE *out, const struct section *section, size_t top)
{
	fprintf(out, "<section id=%s><h2>%s</h2>\n", section->key, section->title);
	if (section->needs) {
		put_element(out, "<p class=note>Not in this trace. It needs <code>spoor record ",
			    section->needs, "</code></p></section>\n");
		return;
	}
	put_element(out, "<p>", section->summary, "</p>\n");
	for (size_t i = 0; i < section->nr_caveats; i++)
		put_element(out, "<p class=caveat>", section->caveats[i], "</p>\n");
	if (section->histogram && section->histogram->count)
		put_histogram(out, section);
	if (section->flames)
		flame_graph_put_html(out, section->flames);
	for (size_t i = 0; i < section->nr_sheets; i++)
		if (section->sheets[i].nr_cells && section->sheets[i].title)
			put_sheet(out, section, &section->sheets[i], top);
	fputs("</section>\n", out);
}

static void put_head(FILE *out, const struct document *document)
{
	html_begin(out, "report", document->path,
		   *document->command ? document->command : document->path);
	fputs("<p>", out);
	if (*document->command)
		put_element(out, "", document->path, " &middot; ");
	put_element(out, "", document->hostname, " &middot; Linux ");
	put_element(out, "", document->release, " &middot; ");
	put_element(out, "", document->architecture, " &middot; ");
	put_element(out, "", DATE(document->begin_date), "</p></header>\n");
}

static void put_figures(FILE *out, const struct document *document)
{
	uint64_t lost = document->dropped + document->overwritten;

	fprintf(out, "<nav><a href=#events><b>%s</b>%s event%s of %s</a>\n",
		DURATION(document->duration), COUNT(document->events), plural(document->events),
		document->scoped ? "the followed tasks" : "the whole system");
	if (!is_complete(document))
		fprintf(out, "<a href=#events class=bad><b>%s lost</b>so figures are unsure</a>\n",
			lost ? COUNT(lost) : "Some");
	for (size_t i = 0; i < document->nr_sections; i++) {
		const struct section *section = &document->sections[i];

		if (!section->figure)
			continue;
		fprintf(out, "<a href=#%s>", section->key);
		put_element(out, "<b>", section->figure, "</b>");
		put_element(out, "", section->figure_label, "</a>\n");
	}
	fputs("</nav>\n", out);
}

void document_put_html(FILE *out, const struct document *document)
{
	put_head(out, document);
	fputs("<main>\n", out);
	put_figures(out, document);
	if (document->timeline)
		timeline_put_html(out, document->timeline);
	for (size_t i = 0; i < document->nr_sections; i++)
		put_section(out, &document->sections[i], document->top);
	fputs("</main>\n</html>\n", out);
}
