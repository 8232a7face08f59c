// SPDX-License-Identifier: GPL-2.0
/* From the issue of a request to the driver, to its completion. */
#include <stdlib.h>

#include "tools/report/analysis.h"

#define SECTOR_SIZE 512

/* The tracepoints give no request an id, so it is known by what it does. */
struct request {
	uint64_t sector;
	uint32_t device, operation;
};

struct pending {
	int64_t time;
	int cpu;
};

struct queue {
	struct request request; /* with no sector */
	uint64_t bytes, errors;
	struct histogram durations;
};

static struct table pendings, queues;
static struct histogram durations;
static uint64_t nr_issued;

static struct request request_of(const struct event *event)
{
	struct text flags = event_text(event, KEY(rwbs));
	struct request request = { .device = event_number(event, KEY(dev)) };

	/* An F before the operation's letter asks for a flush first. */
	if (flags.length)
		request.operation =
			(unsigned char)flags.bytes[flags.length > 1 && flags.bytes[0] == 'F'];
	/* One without data has a different sector at each end. */
	if (event_number(event, KEY(nr_sector)))
		request.sector = event_number(event, KEY(sector));
	return request;
}

static void on_issue(const struct event *event)
{
	struct request request = request_of(event);
	struct pending *pending;

	if (pendings.count == MAX_REQUESTS)
		table_clear(&pendings, NULL);
	pending = table_get(&pendings, &request, sizeof(request), sizeof(*pending));
	*pending = (struct pending){ event->time, event->cpu };
	nr_issued++;
}

static void on_completion(const struct event *event)
{
	struct request request = request_of(event);
	struct pending *pending = table_find(&pendings, &request, sizeof(request));
	struct queue *queue;

	if (!pending)
		return;
	if (machine_is_whole(event->machine, pending->cpu, pending->time) &&
	    machine_is_whole(event->machine, event->cpu, pending->time)) {
		request.sector = 0;
		queue = table_get(&queues, &request, sizeof(request), sizeof(*queue));
		queue->request = request;
		queue->bytes += event_number(event, KEY(nr_sector)) * SECTOR_SIZE;
		queue->errors += !!event_number(event, KEY(error));
		histogram_add(&queue->durations, event->time - pending->time);
		histogram_add(&durations, event->time - pending->time);
	}
	table_remove(&pendings, pending);
}

static void step(struct report *report, const struct event *event)
{
	if (has_role(event, ROLE_BLOCK_ISSUE))
		on_issue(event);
	else if (has_role(event, ROLE_BLOCK_COMPLETE))
		on_completion(event);
}

static const char *operation_name(int letter)
{
	switch (letter) {
	case 'R':
		return "read";
	case 'W':
		return "write";
	case 'F':
		return "flush";
	case 'D':
		return "discard";
	default:
		return "other";
	}
}

static int by_total(const void *left, const void *right)
{
	const struct queue *a = left, *b = right;

	return DESCENDING(a->durations.total, b->durations.total);
}

static void add_queue(const struct report *report, struct sheet *sheet, const struct queue *queue)
{
	uint32_t device = queue->request.device;
	char **name = table_find(&report->machine->devices, &device, sizeof(device));
	char number[FORMAT_SIZE];

	snprintf(number, sizeof(number), "%u,%u", device >> DEVICE_MINOR_BITS,
		 device & ((1U << DEVICE_MINOR_BITS) - 1));
	sheet_add_text(sheet, name ? *name : NULL);
	sheet_add_text(sheet, number);
	sheet_add_text(sheet, operation_name(queue->request.operation));
	sheet_add_number(sheet, queue->durations.count);
	sheet_add_number(sheet, queue->errors);
	sheet_add_number(sheet, queue->bytes);
	sheet_add_spread(sheet, &queue->durations);
}

static void finish(struct report *report, struct section *section)
{
	static const struct column columns[] = {
		{ "name", "device", CELL_TEXT },
		{ "dev", "dev", CELL_TEXT },
		{ "operation", "operation", CELL_TEXT },
		{ "count", "count", CELL_COUNT },
		{ "errors", "failed", CELL_COUNT },
		{ "bytes", "size", CELL_BYTES },
		{},
	};
	struct sheet *sheet = section_add_spread_sheet(section, "devices", "By device", columns);
	struct queue **all = table_values(&queues, by_total);

	section->summary = "No request was issued.";
	if (nr_issued)
		section->summary = xasprintf("%s of %s request%s seen from issue to completion.",
					     COUNT(durations.count), COUNT(nr_issued),
					     nr_issued == 1 ? " was" : "s were");
	if (report->machine->scoped)
		section_add_caveat(
			section,
			"Requests are mostly issued and completed outside the followed threads. Record with -a to see all.");
	if (durations.count) {
		section->figure = xstrdup(DURATION(durations.max));
		section->figure_label = xasprintf("the slowest of %s block request%s",
						  COUNT(durations.count), plural(durations.count));
	}
	section->histogram = &durations;
	section->histogram_title = "All requests by latency";
	for (struct queue **each = all; *each; each++)
		add_queue(report, sheet, *each);
	free(all);
}

const struct analysis block_analysis = {
	.key = "block",
	.title = "Block devices",
	.events = { "block_rq_issue", "block_rq_complete" },
	.needs = "-a -e block_rq_issue,block_rq_complete",
	.if_lossy = "Unsure: requests during which events were lost are left out.",
	.step = step,
	.finish = finish,
};
