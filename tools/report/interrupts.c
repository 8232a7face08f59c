// SPDX-License-Identifier: GPL-2.0
/* Time in interrupt handlers. A softirq's includes that of the hard interrupts within it. */
#include <stdlib.h>

#include "tools/model/interrupt.h"
#include "tools/report/analysis.h"

#define NAME_SIZE 48

/* With no padding, since it is a key. */
struct identity {
	int level, number;
	char name[NAME_SIZE];
};

struct handler {
	struct identity identity;
	const struct declared *entry;
	struct histogram durations;
};

/* What a CPU is in the middle of, at one level. */
struct activation {
	struct handler *handler; /* or NULL */
	struct interrupt interrupt;
};

static struct table handlers;
static struct activation activations[MAX_CPUS][LEVELS];
static uint64_t hard_ns, soft_ns;

static struct handler *find_handler(const struct event *event, struct identity identity)
{
	const char *name = event->kind->name;
	struct handler *handler;

	if (identity.level == LEVEL_VECTOR)
		snprintf(identity.name, NAME_SIZE, "%.*s", (int)(strlen(name) - strlen("_entry")),
			 name);
	else if (identity.level == LEVEL_SOFTIRQ)
		snprintf(identity.name, NAME_SIZE, "%s", dictionary_softirq(identity.number) ?: "");
	handler = table_get(&handlers, &identity, sizeof(identity), sizeof(*handler));
	handler->identity = identity;
	handler->entry = event->kind->declared;
	return handler;
}

static void enter(const struct event *event, enum level level)
{
	static struct handler *recent[LEVELS][UINT8_MAX + 1];
	struct interrupt interrupt = interrupt_enter(event);
	struct identity identity = { level, interrupt.number };
	struct handler **handler = &recent[level][(uint8_t)identity.number];
	struct text name = event_text(event, KEY(name));

	memcpy(identity.name, name.bytes, MIN(name.length, NAME_SIZE - 1));
	if (!*handler || (*handler)->entry != event->kind->declared ||
	    (*handler)->identity.number != identity.number ||
	    (level == LEVEL_IRQ && strcmp((*handler)->identity.name, identity.name)))
		*handler = find_handler(event, identity);
	activations[event->cpu][level] = (struct activation){ *handler, interrupt };
}

static void leave(const struct event *event, enum level level)
{
	struct activation activation = activations[event->cpu][level];
	uint64_t ns = event->time - activation.interrupt.time;

	activations[event->cpu][level].handler = NULL;
	if (!activation.handler || !ends_interrupt(&activation.interrupt, event))
		return;
	histogram_add(&activation.handler->durations, ns);
	*(level == LEVEL_SOFTIRQ ? &soft_ns : &hard_ns) += ns;
}

static void step(struct report *report, const struct event *event)
{
	if (is_interrupt_exit(event->kind))
		leave(event, interrupt_level(event->kind));
	else
		enter(event, interrupt_level(event->kind));
}

static int by_total(const void *left, const void *right)
{
	const struct handler *a = left, *b = right;

	return DESCENDING(a->durations.total, b->durations.total);
}

static void finish(struct report *report, struct section *section)
{
	static const char *const levels[] = { "irq", "vector", "softirq" };
	static const struct column columns[] = {
		{ "name", "name", CELL_TEXT },
		{ "kind", "kind", CELL_TEXT },
		{ "number", "number", CELL_ID },
		{ "count", "count", CELL_COUNT },
		{},
	};
	struct sheet *sheet = section_add_spread_sheet(section, "handlers", "By handler", columns);
	struct handler **all = table_values(&handlers, by_total);

	section->summary = document_printf("Hard interrupts took %s, and softirqs %s.",
					   DURATION(hard_ns), DURATION(soft_ns));
	if (report->threads->narrowed)
		section_add_caveat(section, "Only what interrupted the selected threads is here.");
	else if (report->machine->scoped)
		section_add_caveat(
			section,
			"Only what interrupted the followed threads is here. Record with -a to see all.");
	for (struct handler **each = all; *each; each++) {
		if (!(*each)->durations.count)
			continue;
		sheet_add_text(sheet, (*each)->identity.name);
		sheet_add_text(sheet, levels[(*each)->identity.level]);
		sheet_add_id(sheet, (*each)->identity.number);
		sheet_add_number(sheet, (*each)->durations.count);
		sheet_add_spread(sheet, &(*each)->durations);
	}
	if (!sheet->nr_cells)
		section->summary = "No interrupt was seen from entry to exit.";
	free(all);
}

static void reset(struct report *report)
{
	struct handler **all = table_values(&handlers, NULL);

	for (struct handler **each = all; *each; each++)
		(*each)->durations = (struct histogram){};
	free(all);
	hard_ns = 0;
	soft_ns = 0;
}

const struct analysis interrupts_analysis = {
	.key = "interrupts",
	.title = "Interrupts",
	.events = { "@(irq_handler|softirq|local_timer)_entry",
		    "@(irq_handler|softirq|local_timer)_exit" },
	.needs = "-a -e 'irq:*'",
	.uses = "@(irq_handler|softirq|local_timer|reschedule|call_function*|irq_work)_@(entry|exit)",
	.if_unsure = "Unsure: counts and totals may be too low.",
	.takes = is_interrupt,
	.step = step,
	.finish = finish,
	.reset = reset,
};
