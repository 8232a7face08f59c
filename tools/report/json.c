// SPDX-License-Identifier: GPL-2.0
/* A report for programs. */
#include <inttypes.h>
#include <sys/param.h>

#include "tools/report/document.h"

/* The value of the member @key, whose name has just been written. */
static void put_exact(FILE *out, const char *key, const char *text)
{
	put_json_text(out, text);
	put_json_hex(out, key, text, strlen(text));
}

static void put_histogram(FILE *out, const struct histogram *histogram)
{
	struct bar_range range = histogram_range(histogram);

	putc('[', out);
	for (unsigned int bar = range.first; histogram->count && bar < range.end; bar++)
		fprintf(out,
			"%s{\"from_ns\":%" PRIu64 ",\"below_ns\":%" PRIu64 ",\"count\":%" PRIu64
			"}",
			bar == range.first ? "" : ",", histogram_edge(bar), histogram_edge(bar + 1),
			histogram->bars[bar]);
	putc(']', out);
}

static void put_holders(FILE *out, const struct holder *holders)
{
	putc('[', out);
	for (int i = 0; i < MAX_HOLDERS && holders[i].ns; i++) {
		fputs(i ? ",{" : "{", out);
		if (holders[i].tid < 0) {
			fputs("\"tid\":null,\"thread\":null", out);
		} else {
			fprintf(out, "\"tid\":%d,\"thread\":", holders[i].tid);
			put_exact(out, "thread", holders[i].name);
		}
		fprintf(out, ",\"held_ns\":%" PRIu64 ",\"bystander\":%s}", holders[i].ns,
			holders[i].bystander ? "true" : "false");
	}
	putc(']', out);
}

static void put_cell(FILE *out, const struct cell *cell, const struct column *column)
{
	enum cell_type type = column->type;

	if (!cell->known)
		fputs("null", out);
	else if (type == CELL_TEXT)
		put_exact(out, column->key, cell->text);
	else if (type == CELL_TIME)
		put_json_text(out, ISO(cell->number));
	else if (type == CELL_SHARE)
		fprintf(out, "%.6f", cell->number / 1e6);
	else if (type == CELL_HISTOGRAM)
		put_histogram(out, cell->histogram);
	else if (type == CELL_HOLDERS)
		put_holders(out, cell->holders);
	else
		put_unsigned(out, cell->number);
}

static void put_sheet(FILE *out, const struct sheet *sheet, size_t top)
{
	fprintf(out, ",\n  \"%s\":[", sheet->key);
	for (size_t row = 0; row < MIN(sheet_rows(sheet), top); row++) {
		fputs(row ? ",\n   " : "\n   ", out);
		for (size_t i = 0; i < sheet->nr_columns; i++) {
			if (!*sheet->columns[i].key)
				continue;
			fprintf(out, "%c\"%s\":", i ? ',' : '{', sheet->columns[i].key);
			put_cell(out, sheet_cell(sheet, row, i), &sheet->columns[i]);
		}
		putc('}', out);
	}
	putc(']', out);
}

static void put_notes(FILE *out, const struct section *section)
{
	const char *separator = "";

	fputs(",\n  \"caveats\":[", out);
	for (size_t i = 0; i < section->nr_caveats + section->nr_sheets; i++) {
		const char *note = i < section->nr_caveats ?
					   section->caveats[i] :
					   section->sheets[i - section->nr_caveats].note;

		if (note) {
			fputs(separator, out);
			put_json_text(out, note);
			separator = ",";
		}
	}
	putc(']', out);
}

static void put_section(FILE *out, const struct section *section, const struct document *document)
{
	fprintf(out, ",\n \"%s\":{", section->key);
	if (section->needs) {
		fputs("\"needs\":", out);
		put_json_text(out, section->needs);
		putc('}', out);
		return;
	}
	fputs("\n  \"summary\":", out);
	put_json_text(out, section->summary);
	fprintf(out, ",\"exact\":%s",
		section->unsure	 ? "false" :
		document->stated ? "true" :
				   "null");
	put_notes(out, section);
	for (size_t i = 0; i < section->nr_sheets; i++)
		put_sheet(out, &section->sheets[i], document->top);
	if (section->histogram) {
		fputs(",\n  \"histogram\":", out);
		put_histogram(out, section->histogram);
	}
	putc('}', out);
}

static void put_member(FILE *out, const char *key, const char *text)
{
	fprintf(out, "\"%s\":", key);
	put_exact(out, key, text);
	putc(',', out);
}

void document_put_json(FILE *out, const struct document *document)
{
	fputs("{\"trace\":{", out);
	put_member(out, "path", document->path);
	put_member(out, "command", document->command);
	put_member(out, "hostname", document->hostname);
	put_member(out, "kernel_release", document->release);
	put_member(out, "architecture", document->architecture);
	put_member(out, "scope", document->scoped ? "tasks" : "all");
	put_member(out, "begin", ISO(document->begin_date));
	put_member(out, "end", ISO(document->end_date));
	fprintf(out,
		"\"duration_ns\":%" PRId64 ",\"events\":%" PRIu64 ",\"dropped\":%" PRIu64
		",\"overwritten\":%" PRIu64 ",\"complete\":%s",
		document->duration, document->events, document->dropped, document->overwritten,
		is_complete(document) ? "true" : "false");
	fputs(",\"missing_streams\":[", out);
	for (size_t i = 0; i < document->nr_missing; i++) {
		fputs(i ? "," : "", out);
		put_json_text(out, document->missing[i]);
	}
	fputs("]}", out);
	for (size_t i = 0; i < document->nr_sections; i++)
		put_section(out, &document->sections[i], document);
	fputs("\n}\n", out);
}
