// SPDX-License-Identifier: GPL-2.0
#include "tools/model/interrupt.h"

static int number_of(const struct event *event)
{
	static const enum key fields[] = { KEY(irq), KEY(vector), KEY(vec) };

	return event_number(event, fields[interrupt_level(event->kind)]);
}

struct interrupt interrupt_enter(const struct event *event)
{
	return (struct interrupt){ event->kind->declared, number_of(event), event->time,
				   channel_of(event) };
}

/* With a filter on each end, an exit may belong to a later entry than the one that was recorded. */
static bool are_parted(const struct declared *entry, const struct declared *exit)
{
	return !entry->unfiltered && !exit->unfiltered && strcmp(entry->filter, exit->filter);
}

static bool is_whole(const struct event *event, uint64_t channel, int64_t since)
{
	return since >= whole_on_cpu_since(&event->machine->coverage, channel, event->cpu);
}

bool ends_interrupt(const struct interrupt *interrupt, const struct event *event)
{
	return interrupt->number == number_of(event) &&
	       is_whole(event, interrupt->channel, interrupt->time) &&
	       is_whole(event, channel_of(event), interrupt->time) &&
	       !are_parted(interrupt->entry, event->kind->declared);
}
