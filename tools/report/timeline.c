// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "tools/common/format.h"
#include "tools/common/html.h"
#include "tools/report/timeline.h"

#define COLUMNS		500
#define THREADS_IN_BIN	4
#define COLORS		8 /* as in page.css, which has one more for all other threads */
#define ROW_UNITS	100
#define MAX_MARK_LENGTH 200

/* One CPU during one column. It remembers the threads that ran longest. */
struct bin {
	float busy;
	int tids[THREADS_IN_BIN];
	float shares[THREADS_IN_BIN];
	bool lost;
};

struct mark {
	char *first;
	int64_t date;
	uint64_t count;
};

struct timeline {
	int64_t begin, span, begin_date;
	struct bin **rows; /* by CPU; NULL for one that was never seen */
	int nr_rows;
	struct mark marks[COLUMNS];
	int tids[COLORS], nr_colors;
	char *names[COLORS];
};

struct timeline *timeline_new(int64_t begin, int64_t end, int64_t begin_date)
{
	struct timeline *timeline = xcalloc(1, sizeof(*timeline));

	timeline->begin = begin;
	timeline->begin_date = begin_date;
	timeline->span = MAX(end - begin, 1);
	return timeline;
}

static double place_of(const struct timeline *timeline, int64_t time)
{
	double place = (double)(time - timeline->begin) * COLUMNS / timeline->span;

	return fmax(0, fmin(place, COLUMNS - 1e-9));
}

static struct bin *row_of(struct timeline *timeline, int cpu)
{
	while (timeline->nr_rows <= cpu)
		timeline->rows = xgrow(timeline->rows, timeline->nr_rows++, sizeof(void *));
	if (!timeline->rows[cpu])
		timeline->rows[cpu] = xcalloc(COLUMNS, sizeof(struct bin));
	return timeline->rows[cpu];
}

static void add_share(struct bin *bin, int tid, float share)
{
	int least = 0;

	bin->busy += share;
	for (int i = 0; i < THREADS_IN_BIN; i++) {
		if (bin->tids[i] == tid) {
			bin->shares[i] += share;
			return;
		}
		if (bin->shares[i] < bin->shares[least])
			least = i;
	}
	bin->tids[least] = tid;
	bin->shares[least] = share;
}

void timeline_add_run(struct timeline *timeline, int cpu, int tid, int64_t from, int64_t to)
{
	double left = place_of(timeline, from), right = place_of(timeline, to);
	struct bin *row = row_of(timeline, cpu);

	for (int column = left; tid && column <= (int)right; column++)
		add_share(&row[column], tid, fmin(right, column + 1) - fmax(left, column));
}

void timeline_add_loss(struct timeline *timeline, int cpu, int64_t from, int64_t to)
{
	struct bin *row = row_of(timeline, cpu);

	for (int column = place_of(timeline, from); column <= (int)place_of(timeline, to); column++)
		row[column].lost = true;
}

void timeline_add_mark(struct timeline *timeline, const struct event *event)
{
	struct mark *mark = &timeline->marks[(int)place_of(timeline, event->time)];
	struct text text = event_text(event, KEY(text));

	if (mark->count++)
		return;
	mark->first = xstrndup(text.bytes, MIN(text.length, MAX_MARK_LENGTH));
	mark->date = event->date;
}

void timeline_add_color(struct timeline *timeline, int tid, const char *name)
{
	if (timeline->nr_colors == COLORS)
		return;
	timeline->tids[timeline->nr_colors] = tid;
	timeline->names[timeline->nr_colors++] = xasprintf("%s[%d]", name, tid);
}

/* The height of the stack of all colours before this one. The last is all other threads. */
static int height_below(const struct timeline *timeline, const struct bin *bin, int color)
{
	float share = 0;

	if (color > timeline->nr_colors)
		return MIN(ceilf(bin->busy * ROW_UNITS), ROW_UNITS);
	for (int i = 0; i < color; i++)
		for (int j = 0; j < THREADS_IN_BIN; j++)
			if (bin->tids[j] == timeline->tids[i])
				share += bin->shares[j];
	return MIN(ceilf(share * ROW_UNITS), ROW_UNITS);
}

static const char *name_of(const struct timeline *timeline, int color)
{
	return color < timeline->nr_colors ? timeline->names[color] : "other threads";
}

static int shade_of(const struct timeline *timeline, int color)
{
	return color < timeline->nr_colors ? color : COLORS;
}

static void put_layer(FILE *out, const struct timeline *timeline, const struct bin *row, int color)
{
	fprintf(out, "<path style=\"fill:var(--c%d)\" d=\"", shade_of(timeline, color));
	for (int column = 0, width; column < COLUMNS; column += width) {
		int bottom = height_below(timeline, &row[column], color);
		int top = height_below(timeline, &row[column], color + 1);

		for (width = 1; column + width < COLUMNS; width++)
			if (height_below(timeline, &row[column + width], color) != bottom ||
			    height_below(timeline, &row[column + width], color + 1) != top)
				break;
		if (top > bottom)
			fprintf(out, "M%d %dh%dv%dh-%dz", column, ROW_UNITS - top, width,
				top - bottom, width);
	}
	fputs("\"><title>", out);
	put_html(out, name_of(timeline, color));
	fputs("</title></path>\n", out);
}

/* Returns whether the CPU lost events. */
static bool put_row(FILE *out, const struct timeline *timeline, int cpu)
{
	const struct bin *row = timeline->rows[cpu];
	int height = MAX(16, MIN(64, 384 / timeline->nr_rows));
	bool lost = false;

	fprintf(out, "<div class=row><span>CPU %d</span>", cpu);
	fprintf(out, "<svg height=%d viewBox=\"0 0 %d %d\" preserveAspectRatio=none>\n", height,
		COLUMNS, ROW_UNITS);
	for (int color = 0; color <= timeline->nr_colors; color++)
		put_layer(out, timeline, row, color);
	fputs("<path class=lost d=\"", out);
	for (int column = 0; column < COLUMNS; column++) {
		if (row[column].lost)
			fprintf(out, "M%d 0h1v%dh-1z", column, ROW_UNITS);
		lost |= row[column].lost;
	}
	fputs("\"><title>events are missing here</title></path></svg></div>\n", out);
	return lost;
}

static void put_marks(FILE *out, const struct timeline *timeline)
{
	bool any = false;

	for (int column = 0; column < COLUMNS; column++) {
		const struct mark *mark = &timeline->marks[column];

		if (!mark->count)
			continue;
		fputs(any ? "" : "<div class=\"row marks\"><span>marks</span><div>", out);
		any = true;
		fprintf(out, "<span style=\"left:%.1f%%\" title=\"%s ", 100.0 * column / COLUMNS,
			CLOCK(mark->date));
		put_html(out, mark->first);
		if (mark->count > 1)
			fprintf(out, " (and %s more)", COUNT(mark->count - 1));
		fputs("\">&#9660;</span>\n", out);
	}
	fputs(any ? "</div></div>\n" : "", out);
}

static void put_axis(FILE *out, const struct timeline *timeline)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	int64_t step = 1, unit = 1;
	size_t name = 0;

	/* 1, 2, 5, 10 and so on */
	for (int i = 0; timeline->span / step > 10; i++)
		step = i % 3 == 1 ? step / 2 * 5 : step * 2;
	for (; name < ARRAY_SIZE(units) - 1 && timeline->span >= 1000 * unit; name++)
		unit *= 1000;
	fputs("<div class=\"row axis\"><span></span><div>", out);
	for (int64_t tick = 0; tick <= timeline->span; tick += step)
		fprintf(out, "<span style=\"left:%.2f%%\">%g %s</span>",
			100.0 * tick / timeline->span, (double)tick / unit, units[name]);
	fputs("</div></div>\n", out);
}

void timeline_put_html(FILE *out, const struct timeline *timeline)
{
	bool lost = false;

	if (!timeline->nr_rows)
		return;
	fprintf(out,
		"<section id=timeline><h2>Timeline</h2>\n"
		"<p class=note>Who had each CPU, from %s on, in columns of %s. To look closer, run the report with <code>--from</code> and <code>--to</code>.</p>\n",
		CLOCK(timeline->begin_date), DURATION(timeline->span / COLUMNS));
	put_marks(out, timeline);
	for (int cpu = 0; cpu < timeline->nr_rows; cpu++)
		if (timeline->rows[cpu])
			lost |= put_row(out, timeline, cpu);
	put_axis(out, timeline);

	fputs("<div class=legend>", out);
	for (int color = 0; color <= timeline->nr_colors; color++) {
		fprintf(out, "<span><i style=\"background:var(--c%d)\"></i>",
			shade_of(timeline, color));
		put_html(out, name_of(timeline, color));
		fputs("</span>", out);
	}
	if (lost)
		fputs("<span><i style=\"background:var(--bad);opacity:.45\"></i>events missing</span>",
		      out);
	fputs("</div></section>\n", out);
}
