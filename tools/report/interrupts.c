// SPDX-License-Identifier: GPL-2.0
/* Time in interrupt handlers. A softirq's includes that of the hard interrupts within it. */
#include <stdlib.h>

#include "tools/report/analysis.h"

#define NAME_SIZE 48

enum level {
	LEVEL_IRQ,
	LEVEL_VECTOR,
	LEVEL_SOFTIRQ,
	LEVELS
};

/* With no padding, since it is a key. */
struct identity {
	int level, number;
	char name[NAME_SIZE];
};

struct handler {
	struct identity identity;
	struct histogram durations;
};

/* What a CPU is in the middle of, at each level. A time of 0 is nothing. */
struct nesting {
	struct {
		int64_t time;
		struct identity identity;
	} open[LEVELS];
};

static struct table handlers, nestings;
static uint64_t hard_ns, soft_ns;

static int number_of(const struct event *event, enum level level)
{
	static const enum key fields[] = { KEY(irq), KEY(vector), KEY(vec) };

	return event_number(event, fields[level]);
}

static struct nesting *nesting_of(const struct event *event)
{
	return table_get(&nestings, &event->cpu, sizeof(event->cpu), sizeof(struct nesting));
}

static void enter(const struct event *event, enum level level)
{
	struct identity identity = { level, number_of(event, level) };
	struct nesting *nesting = nesting_of(event);
	struct text name = event_text(event, KEY(name));

	if (level == LEVEL_VECTOR) {
		name = (struct text){ event->kind->name,
				      strlen(event->kind->name) - strlen("_entry") };
	} else if (level == LEVEL_SOFTIRQ) {
		const struct names *vectors = dictionary_field(event->kind->name, "vec");

		name.bytes = names_find(vectors, identity.number) ?: "";
		name.length = strlen(name.bytes);
	}
	memcpy(identity.name, name.bytes, name.length < NAME_SIZE ? name.length : NAME_SIZE - 1);
	nesting->open[level].time = event->time;
	nesting->open[level].identity = identity;
}

static void leave(const struct event *event, enum level level)
{
	struct nesting *nesting = nesting_of(event);
	const struct identity *identity = &nesting->open[level].identity;
	int64_t entry = nesting->open[level].time;
	struct handler *handler;

	nesting->open[level].time = 0;
	if (!entry || identity->number != number_of(event, level) ||
	    !machine_is_whole(event->machine, event->cpu, entry))
		return;
	handler = table_get(&handlers, identity, sizeof(*identity), sizeof(*handler));
	handler->identity = *identity;
	histogram_add(&handler->durations, event->time - entry);
	*(level == LEVEL_SOFTIRQ ? &soft_ns : &hard_ns) += event->time - entry;
}

static void step(struct report *report, const struct event *event)
{
	switch (event->type == EVENT_RECORD ? event->kind->role : ROLE_NONE) {
	case ROLE_IRQ_ENTRY:
		enter(event, LEVEL_IRQ);
		break;
	case ROLE_IRQ_EXIT:
		leave(event, LEVEL_IRQ);
		break;
	case ROLE_VECTOR_ENTRY:
		enter(event, LEVEL_VECTOR);
		break;
	case ROLE_VECTOR_EXIT:
		leave(event, LEVEL_VECTOR);
		break;
	case ROLE_SOFTIRQ_ENTRY:
		enter(event, LEVEL_SOFTIRQ);
		break;
	case ROLE_SOFTIRQ_EXIT:
		leave(event, LEVEL_SOFTIRQ);
		break;
	default:
		break;
	}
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

	section->summary = xasprintf("Hard interrupts took %s, and softirqs %s.", DURATION(hard_ns),
				     DURATION(soft_ns));
	if (!*all)
		section->summary = "No interrupt was recorded.";
	if (report->machine->scoped)
		section_add_caveat(
			section,
			"Only what interrupted the followed threads is here. Record with -a to see all.");
	for (struct handler **each = all; *each; each++) {
		sheet_add_text(sheet, (*each)->identity.name);
		sheet_add_text(sheet, levels[(*each)->identity.level]);
		sheet_add_id(sheet, (*each)->identity.number);
		sheet_add_number(sheet, (*each)->durations.count);
		sheet_add_spread(sheet, &(*each)->durations);
	}
	free(all);
}

const struct analysis interrupts_analysis = {
	.key = "interrupts",
	.title = "Interrupts",
	.events = { "@(irq_handler|softirq|local_timer)_entry",
		    "@(irq_handler|softirq|local_timer)_exit" },
	.needs = "-a -e 'irq:*'",
	.if_lossy = "Unsure: events were lost, so counts and totals are too low.",
	.step = step,
	.finish = finish,
};
