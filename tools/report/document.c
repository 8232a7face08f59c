// SPDX-License-Identifier: GPL-2.0
#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "tools/report/document.h"

static void **allocations;
static size_t nr_allocations;

static void *keep(void *allocation)
{
	return *APPEND(allocations, nr_allocations) = allocation;
}

static const void *keep_copy(const void *data, size_t size)
{
	return memcpy(keep(xcalloc(1, size)), data, size);
}

const char *document_printf(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	text = xvasprintf(format, arguments);
	va_end(arguments);
	return keep(text);
}

void document_clear(struct document *document)
{
	for (size_t i = 0; i < document->nr_sections; i++) {
		struct section *section = &document->sections[i];

		for (size_t j = 0; j < section->nr_sheets; j++) {
			free(section->sheets[j].columns);
			free(section->sheets[j].cells);
		}
		free(section->caveats);
	}
	free(document->sections);
	free(document->missing);
	*document = (struct document){};
	while (nr_allocations)
		free(allocations[--nr_allocations]);
	free(allocations);
	allocations = NULL;
}

void sheet_add_columns(struct sheet *sheet, const struct column *columns)
{
	for (; columns->key; columns++)
		*APPEND(sheet->columns, sheet->nr_columns) = *columns;
}

struct sheet *section_add_sheet(struct section *section, const char *key, const char *title,
				const struct column *columns)
{
	struct sheet *sheet;

	assert(section->nr_sheets < MAX_SHEETS);
	sheet = &section->sheets[section->nr_sheets++];
	*sheet = (struct sheet){ key, title };
	sheet_add_columns(sheet, columns);
	return sheet;
}

struct sheet *section_add_spread_sheet(struct section *section, const char *key, const char *title,
				       const struct column *columns)
{
	static const struct column spread[] = {
		{ "total_ns", "total", CELL_DURATION },	   { "min_ns", NULL, CELL_DURATION },
		{ "p50_ns", "median", CELL_DURATION },	   { "p90_ns", "90%", CELL_DURATION },
		{ "p99_ns", "99%", CELL_DURATION },	   { "max_ns", "max", CELL_DURATION },
		{ "histogram", "spread", CELL_HISTOGRAM }, {},
	};
	struct sheet *sheet = section_add_sheet(section, key, title, columns);

	sheet_add_columns(sheet, spread);
	return sheet;
}

void section_add_caveat(struct section *section, const char *format, ...)
{
	va_list arguments;
	char *caveat;

	va_start(arguments, format);
	caveat = xvasprintf(format, arguments);
	va_end(arguments);
	*APPEND(section->caveats, section->nr_caveats) = keep(caveat);
}

void section_add_first_caveat(struct section *section, const char *caveat)
{
	const char **last = APPEND(section->caveats, section->nr_caveats);

	for (; last > section->caveats; last--)
		*last = last[-1];
	*last = caveat;
}

void section_clear_figures(struct section *section)
{
	static const struct histogram empty;

	for (size_t i = 0; i < section->nr_sheets; i++) {
		section->sheets[i].nr_cells = 0;
		section->sheets[i].note = NULL;
	}
	section->figure = NULL;
	section->histogram = &empty;
}

static void add(struct sheet *sheet, struct cell cell)
{
	*APPEND(sheet->cells, sheet->nr_cells) = cell;
}

void sheet_add_number(struct sheet *sheet, uint64_t number)
{
	add(sheet, (struct cell){ true, .number = number });
}

void sheet_add_id(struct sheet *sheet, int64_t id)
{
	add(sheet, (struct cell){ id >= 0, .number = id });
}

void sheet_add_known(struct sheet *sheet, bool known, uint64_t number)
{
	add(sheet, (struct cell){ known, .number = number });
}

void sheet_add_share(struct sheet *sheet, uint64_t part, uint64_t whole)
{
	add(sheet, (struct cell){ whole, .number = whole ? 1e6 * part / whole : 0 });
}

void sheet_add_text(struct sheet *sheet, const char *text)
{
	add(sheet, (struct cell){ text, .text = text ? keep(xstrdup(text)) : NULL });
}

void sheet_add_holders(struct sheet *sheet, const struct holder *holders)
{
	add(sheet,
	    (struct cell){ true, .holders = keep_copy(holders, MAX_HOLDERS * sizeof(*holders)) });
}

void sheet_add_spread(struct sheet *sheet, const struct histogram *histogram)
{
	static const unsigned int percents[] = { 0, 50, 90, 99, 100 };
	bool known = histogram->count;

	add(sheet, (struct cell){ known, .number = histogram->total });
	for (size_t i = 0; i < ARRAY_SIZE(percents); i++)
		add(sheet,
		    (struct cell){ known, .number = histogram_percentile(histogram, percents[i]) });
	add(sheet, (struct cell){ known, .histogram = keep_copy(histogram, sizeof(*histogram)) });
}

struct bar_range histogram_range(const struct histogram *histogram)
{
	return (struct bar_range){ histogram_bar(histogram->min),
				   histogram_bar(histogram->max) + 1 };
}

struct bar_range sheet_range(const struct sheet *sheet, size_t column, size_t rows)
{
	struct bar_range all = { HISTOGRAM_BARS, 0 };

	for (size_t row = 0; row < rows; row++) {
		const struct cell *cell = sheet_cell(sheet, row, column);

		if (cell->known) {
			all.first = MIN(all.first, histogram_range(cell->histogram).first);
			all.end = MAX(all.end, histogram_range(cell->histogram).end);
		}
	}
	all.first = MIN(all.first, all.end);
	return all;
}

char *format_edge(char buffer[FORMAT_SIZE], unsigned int bar)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	uint64_t edge = histogram_edge(bar);
	size_t unit = 0;

	for (; edge >= 1000 && unit < ARRAY_SIZE(units) - 1; edge /= 1000)
		unit++;
	snprintf(buffer, FORMAT_SIZE, "%" PRIu64 " %s", edge, units[unit]);
	return buffer;
}

static void put_holders(FILE *out, const struct holder *holders)
{
	for (int i = 0; i < MAX_HOLDERS && holders[i].ns; i++) {
		fputs(i ? ", " : "", out);
		if (holders[i].tid > 0) {
			put_text(out, holders[i].name);
			fprintf(out, "[%d]", holders[i].tid);
		} else {
			fputs(holders[i].tid ? "others" : "idle", out);
		}
		fprintf(out, " %s%s", holders[i].bystander ? "or others " : "",
			DURATION(holders[i].ns));
	}
}

const char *cell_text(const struct cell *cell, enum cell_type type)
{
	static struct scratch scratch;
	FILE *out = scratch_begin(&scratch);
	char buffer[FORMAT_SIZE];

	if (!cell->known)
		return "-";
	switch (type) {
	case CELL_TEXT:
		put_text(out, cell->text);
		break;
	case CELL_ID:
		put_unsigned(out, cell->number);
		break;
	case CELL_COUNT:
		fputs(format_count(buffer, cell->number), out);
		break;
	case CELL_BYTES:
		fputs(format_size(buffer, cell->number), out);
		break;
	case CELL_DURATION:
		fputs(cell->number ? format_duration(buffer, cell->number) : "0", out);
		break;
	case CELL_TIME:
		fputs(format_clock(buffer, cell->number), out);
		break;
	case CELL_SHARE:
		fprintf(out, "%.1f%%", cell->number / 1e4);
		break;
	case CELL_HOLDERS:
		put_holders(out, cell->holders);
		break;
	case CELL_HISTOGRAM:
		break;
	}
	return scratch_end(&scratch);
}
