/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A finished report, as sections of tables. The analyses fill it in without knowing how it will
 * look, so the text, the JSON and the page cannot disagree. It holds copies of all that it shows.
 */
#ifndef SPOOR_REPORT_DOCUMENT_H
#define SPOOR_REPORT_DOCUMENT_H

#include "tools/common/format.h"
#include "tools/common/histogram.h"

enum cell_type {
	CELL_TEXT,
	CELL_ID, /* a number that counts nothing */
	CELL_COUNT,
	CELL_BYTES,
	CELL_DURATION,
	CELL_TIME,
	CELL_SHARE, /* in millionths */
	CELL_HISTOGRAM,
	CELL_HOLDERS,
};

/* A list of columns ends with one that is all zeroes. */
struct column {
	const char *key;   /* in JSON, or "" if it is for people alone */
	const char *label; /* for people, or NULL if it is for JSON alone */
	enum cell_type type;
};

#define MAX_HOLDERS 4

/* Who had a CPU, longest first. A tid of -1 stands for others, and a time of 0 ends the list. */
struct holder {
	int tid;
	char name[16];
	uint64_t ns;
	bool bystander; /* it is only the last of the unfollowed threads that shared that time */
};

struct cell {
	bool known;
	union {
		uint64_t number;
		const char *text;
		const struct histogram *histogram;
		const struct holder *holders;
	};
};

struct sheet {
	const char *key;
	const char *title; /* or NULL if it is for JSON alone */
	struct column *columns;
	size_t nr_columns;
	struct cell *cells;
	size_t nr_cells;
	const char *note; /* what it leaves out, or NULL */
};

#define MAX_SHEETS 7

struct section {
	const char *key, *title;
	const char *needs;   /* options of "spoor record" for what is missing, or NULL */
	const char *summary; /* a sentence */
	const char *figure, *figure_label; /* the gist, or NULL */
	const char **caveats;
	size_t nr_caveats;
	bool unsure;			   /* its counts and totals may be too low */
	const struct histogram *histogram; /* or NULL */
	const char *histogram_title;
	const struct call_tree *flames; /* for the page, or NULL */
	struct sheet sheets[MAX_SHEETS];
	size_t nr_sheets;
};

struct document {
	const char *path, *hostname, *release, *architecture, *command;
	bool scoped;
	bool stated; /* the trace says what it was meant to hold */
	int64_t begin_date, end_date, duration;
	uint64_t events, dropped, overwritten;
	bool lossy;	      /* even if nobody knows by how many events */
	bool has_gaps;	      /* the recorder could not see some events, or send them */
	const char **missing; /* the paths of streams' files */
	size_t nr_missing;
	struct section *sections;
	size_t nr_sections;
	const struct timeline *timeline; /* or NULL */
	size_t top;			 /* rows to show of each table */
};

static inline bool is_complete(const struct document *document)
{
	return !document->lossy && !document->has_gaps && !document->nr_missing;
}

/* A text that lasts until document_clear(). */
__printf(1, 2) const char *document_printf(const char *format, ...);

/* Frees what the document holds. There is only one at a time. */
void document_clear(struct document *document);

struct sheet *section_add_sheet(struct section *section, const char *key, const char *title,
				const struct column *columns);
/* The same, with the columns that sheet_add_spread() fills after those given. */
struct sheet *section_add_spread_sheet(struct section *section, const char *key, const char *title,
				       const struct column *columns);
/* Only before the first cell. */
void sheet_add_columns(struct sheet *sheet, const struct column *columns);
/* Keeps its tables, with no rows. */
void section_clear_figures(struct section *section);

__printf(2, 3) void section_add_caveat(struct section *section, const char *format, ...);
void section_add_first_caveat(struct section *section, const char *caveat);

/* A caveat that makes the section unsure. */
#define section_add_doubt(section, ...) \
	((section)->unsure = true, section_add_caveat(section, __VA_ARGS__))

/* Each fills the next cell, row after row. NULL, and a negative id, are unknown. */
void sheet_add_number(struct sheet *sheet, uint64_t number);
void sheet_add_id(struct sheet *sheet, int64_t id);
void sheet_add_known(struct sheet *sheet, bool known, uint64_t number);
void sheet_add_share(struct sheet *sheet, uint64_t part, uint64_t whole);
void sheet_add_text(struct sheet *sheet, const char *text);
void sheet_add_holders(struct sheet *sheet, const struct holder *holders);
void sheet_add_spread(struct sheet *sheet, const struct histogram *histogram);

static inline void sheet_add_name(struct sheet *sheet, const char *name)
{
	sheet_add_text(sheet, *name ? name : NULL);
}

static inline size_t sheet_rows(const struct sheet *sheet)
{
	return sheet->nr_cells / sheet->nr_columns;
}

static inline const struct cell *sheet_cell(const struct sheet *sheet, size_t row, size_t column)
{
	return &sheet->cells[row * sheet->nr_columns + column];
}

/* The bars from @first up to but not including @end. */
struct bar_range {
	unsigned int first, end;
};

struct bar_range histogram_range(const struct histogram *histogram);
/* The range that holds the histograms in a column's first @rows, so that they can be compared. */
struct bar_range sheet_range(const struct sheet *sheet, size_t column, size_t rows);

/* A cell, other than a histogram, as text that is safe for a terminal. Lasts to the next call. */
const char *cell_text(const struct cell *cell, enum cell_type type);
/* "0", "200 ns", "5 ms" */
char *format_edge(char buffer[FORMAT_SIZE], unsigned int bar);
#define EDGE(bar) format_edge(TEMPORARY, bar)

/* The labels of a sheet's columns and its first @rows, a line for each. */
void sheet_put_text(FILE *out, const struct sheet *sheet, size_t rows, bool color);
/* "9,041 of the whole system; none lost", with no newline. */
void document_put_counts(FILE *out, const struct document *document, bool color);
void document_put_text(FILE *out, const struct document *document, bool color);
void document_put_json(FILE *out, const struct document *document);
void document_put_html(FILE *out, const struct document *document);

#endif
