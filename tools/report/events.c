// SPDX-License-Identifier: GPL-2.0
/* What the trace holds, and what it lost. */
#include <stdlib.h>

#include "tools/report/analysis.h"

#define MAX_LOSSES 1000

static const struct column loss_columns[] = {
	{ "time", "at", CELL_TIME },
	{ "cpu", "CPU", CELL_ID },
	{ "count", "events", CELL_COUNT },
	{ "cause", "cause", CELL_TEXT },
	{},
};

struct loss {
	int64_t date;
	uint64_t count;
	int cpu;
	bool dropped;
};

static struct table counts; /* uint64_t, by the event's name */
static struct loss losses[MAX_LOSSES];
static uint64_t nr_events, nr_losses, nr_earlier;

static void step(struct report *report, const struct event *event)
{
	if (event->type == EVENT_RECORD) {
		const char *name = event->kind->name;

		++*(uint64_t *)table_get(&counts, name, strlen(name), sizeof(uint64_t));
		nr_events++;
	} else if (event->type == EVENT_EARLIER) {
		nr_earlier += event->lost;
	} else if (is_loss(event) && nr_losses++ < MAX_LOSSES) {
		losses[nr_losses - 1] = (struct loss){ event->date, event->lost, event->cpu,
						       event->type == EVENT_DROPPED };
	}
}

static int by_count(const void *a, const void *b)
{
	return DESCENDING(*(const uint64_t *)a, *(const uint64_t *)b) ?:
		       strcmp(table_key(a), table_key(b));
}

static void list_losses(struct section *section)
{
	struct sheet *sheet = section_add_sheet(section, "losses", "Losses", loss_columns);

	for (size_t i = 0; i < nr_losses && i < MAX_LOSSES; i++) {
		sheet_add_number(sheet, losses[i].date);
		sheet_add_id(sheet, losses[i].cpu);
		if (losses[i].count)
			sheet_add_number(sheet, losses[i].count);
		else
			sheet_add_unknown(sheet);
		sheet_add_text(sheet, losses[i].dropped ? "dropped" : "overwritten");
	}
	if (nr_losses > MAX_LOSSES)
		sheet->note = xasprintf("%s more followed.", COUNT(nr_losses - MAX_LOSSES));
}

static void finish(struct report *report, struct section *section)
{
	static const struct column columns[] = {
		{ "count", "count", CELL_COUNT },
		{ "share", "share", CELL_SHARE },
		{ "event", "event", CELL_TEXT },
		{},
	};
	uint64_t **all = table_values(&counts, by_count);
	struct sheet *sheet;

	section->summary = xasprintf("%s event%s of %s kind%s, with %s.", COUNT(nr_events),
				     plural(nr_events), COUNT(counts.count), plural(counts.count),
				     nr_losses ? "losses" : "none lost");
	if (nr_earlier)
		section_add_caveat(
			section,
			xasprintf(
				"%s earlier events had been overwritten, so a busy CPU's record begins later than a quiet one's.",
				COUNT(nr_earlier)));
	list_losses(section);
	sheet = section_add_sheet(section, "counts", "By kind", columns);
	for (uint64_t **each = all; *each; each++) {
		sheet_add_number(sheet, **each);
		sheet_add_share(sheet, **each, nr_events);
		sheet_add_text(sheet, table_key(*each));
	}
	free(all);
}

const struct analysis events_analysis = {
	.key = "events",
	.title = "Events",
	.if_lossy =
		"To lose less, record fewer events, or give the rings more room with --subbuf-size and --subbufs.",
	.step = step,
	.finish = finish,
};
