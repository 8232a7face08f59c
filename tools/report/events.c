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

static struct loss losses[MAX_LOSSES];
static uint64_t nr_losses, nr_earlier;

void events_add_loss(const struct event *event)
{
	if (event->type == EVENT_EARLIER) {
		nr_earlier += event->lost;
	} else if (is_loss(event) && nr_losses++ < MAX_LOSSES) {
		losses[nr_losses - 1] = (struct loss){ event->date, event->lost, event->cpu,
						       event->type == EVENT_DROPPED };
	}
}

static int by_count(const void *left, const void *right)
{
	const struct declared *a = left, *b = right;

	return DESCENDING(a->nr_events, b->nr_events) ?: strcmp(table_key(a), table_key(b));
}

static void list_losses(struct section *section)
{
	struct sheet *sheet = section_add_sheet(section, "losses", "Losses", loss_columns);

	for (size_t i = 0; i < nr_losses && i < MAX_LOSSES; i++) {
		sheet_add_number(sheet, losses[i].date);
		sheet_add_id(sheet, losses[i].cpu);
		sheet_add_known(sheet, losses[i].count, losses[i].count);
		sheet_add_text(sheet, losses[i].dropped ? "dropped" : "overwritten");
	}
	if (nr_losses > MAX_LOSSES)
		sheet->note = document_printf("%s more followed.", COUNT(nr_losses - MAX_LOSSES));
}

static void finish(struct report *report, struct section *section)
{
	static const struct column columns[] = {
		{ "count", "count", CELL_COUNT },
		{ "share", "share", CELL_SHARE },
		{ "event", "event", CELL_TEXT },
		{},
	};
	struct declared **all = table_values(&report->machine->declared, by_count);
	uint64_t nr_events = 0, nr_kinds = 0;
	struct sheet *sheet;

	for (; all[nr_kinds] && all[nr_kinds]->nr_events; nr_kinds++)
		nr_events += all[nr_kinds]->nr_events;
	section->summary = document_printf("%s event%s of %s kind%s%s.", COUNT(nr_events),
					   plural(nr_events), COUNT(nr_kinds), plural(nr_kinds),
					   nr_losses	   ? ", with losses" :
					   section->unsure ? "" :
							     ", with none lost");
	if (report->holes[HOLE_LOSS])
		section_add_caveat(
			section,
			"To lose less, record fewer events. If the rings were full, give them more room with --subbuf-size and --subbufs.");
	if (nr_earlier)
		section_add_caveat(
			section,
			"%s earlier events had been overwritten, so a busy CPU's record begins later than a quiet one's.",
			COUNT(nr_earlier));
	list_losses(section);
	sheet = section_add_sheet(section, "counts", "By kind", columns);
	for (size_t i = 0; i < nr_kinds; i++) {
		sheet_add_number(sheet, all[i]->nr_events);
		sheet_add_share(sheet, all[i]->nr_events, nr_events);
		sheet_add_text(sheet, table_key(all[i]));
	}
	free(all);
}

static void reset(struct report *report)
{
	struct declared **all = table_values(&report->machine->declared, NULL);

	for (struct declared **each = all; *each; each++)
		(*each)->nr_events = 0;
	free(all);
	nr_losses = 0;
	nr_earlier = 0;
}

const struct analysis events_analysis = {
	.key = "events",
	.title = "Events",
	.uses = "!(state_*)",
	.if_unsure = "Unsure: more events may have happened than are counted here.",
	.finish = finish,
	.reset = reset,
};
