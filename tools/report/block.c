// SPDX-License-Identifier: GPL-2.0
/*
 * From the first issue of a request to the driver, to its completion. A disk without a request queue,
 * such as a RAM disk or a mapped device, takes bios, and those are timed from their submission.
 */
#include <stdlib.h>

#include "tools/report/analysis.h"
#include "tools/model/requests.h"

#define SECTOR_SIZE 512

#define REQUEST_EVENTS "block_rq_@(issue|requeue|complete)"
#define BIO_EVENTS     "block_bio_@(queue|complete)"
#define BIO_DISKS      "@(ram|zram|dm-|md|pmem|bcache|drbd)+([0-9])"

struct queue {
	struct request_key key; /* with only the device and the operation */
	uint64_t count, bytes, errors, requeues;
	struct histogram durations;
};

static struct table queues;
static struct table request_devices; /* those that have had a request, by dev_t */
static struct histogram durations;
static uint64_t nr_completed, nr_requeues, nr_overlaps, nr_reissues;

/* What the trace has of block events; known from the first of them on. */
static struct {
	bool known;
	bool requeues;
	bool partial; /* a scope or a filter may hide a completion */
} recorded;

static void learn_events(const struct machine *machine)
{
	struct declared **all = declared_matching(&machine->declared, "block_@(rq|bio)_complete");

	recorded.known = true;
	recorded.requeues = declared_unfiltered(&machine->declared, "block_rq_requeue");
	recorded.partial = machine->scoped;
	for (struct declared **each = all; *each; each++)
		recorded.partial |= !(*each)->unfiltered;
	free(all);
}

static struct queue *queue_of(const struct request_key *request)
{
	struct request_key key = { .device = request->device, .operation = request->operation };
	struct queue *queue = table_get(&queues, &key, sizeof(key), sizeof(*queue));

	queue->key = key;
	return queue;
}

/* The earliest request with a key, after dropping those that may have completed unseen. */
static struct request *find_sure(const struct event *event, const struct request_key *key)
{
	int64_t since = whole_since(&event->machine->coverage, event->kind->declared->channels);
	struct request *request;

	while ((request = requests_find(key)) && request->time < since && !request->requeued)
		requests_remove(key, request);
	if (request && request->time < since)
		request->untimed = true;
	return request;
}

static void begin_request(const struct event *event, const struct request_key *key)
{
	struct request request = { event->time, event_number(event, KEY(nr_sector)) };
	struct request *earlier = find_sure(event, key);

	for (struct request *each = earlier; each; each = each->next) {
		if (each->requeued) {
			each->requeued = false;
			each->time = each->untimed ? event->time : each->time;
			return;
		}
	}
	if (earlier && recorded.partial) {
		request.untimed = !key->is_bio && !recorded.requeues;
		requests_remove(key, earlier);
	} else if (earlier && !key->is_bio && !recorded.requeues) {
		nr_reissues++;
		return;
	} else if (earlier) {
		nr_overlaps++;
	}
	requests_add(key, &request);
}

static void on_requeue(const struct event *event, const struct request_key *key, bool inside)
{
	struct request *request = find_sure(event, key), *latest = NULL;

	/* A driver gives a request back as soon as it is issued. */
	for (; request; request = request->next)
		latest = request->requeued ? latest : request;
	if (latest)
		latest->requeued = true;
	else
		requests_add(key,
			     &(struct request){ event->time, event_number(event, KEY(nr_sector)),
						.requeued = true, .untimed = true });
	if (inside) {
		queue_of(key)->requeues++;
		nr_requeues++;
	}
}

static void count_request(const struct request_key *key, const struct request *request, int64_t end)
{
	struct queue *queue = queue_of(key);

	queue->count++;
	queue->bytes += request->bytes;
	queue->errors += request->failed;
	nr_completed++;
	if (!request->untimed)
		histogram_add(&queue->durations, end - request->time);
}

static struct request *find_completed(const struct event *event, const struct request_key *key,
				      uint64_t sectors)
{
	struct request *first = NULL;

	for (struct request *each = find_sure(event, key); each; each = each->next) {
		if (each->requeued)
			continue;
		if (each->sectors == sectors)
			return each;
		first = first ?: each;
	}
	return first;
}

static void on_completion(const struct event *event, struct request_key *key, bool inside)
{
	uint64_t sectors = event_number(event, KEY(nr_sector));
	struct request *found = find_completed(event, key, sectors);
	struct request request = found ? *found :
					 (struct request){ event->time, sectors, .untimed = true };

	/* The parts of a split bio complete too, and so does a write again after its flush. */
	if (!found && (key->is_bio || !sectors))
		return;
	if (found)
		requests_remove(key, found);
	if (key->is_bio)
		sectors = request.sectors;
	request.bytes += sectors * SECTOR_SIZE;
	request.failed |= !!event_number(event, KEY(error));
	if (sectors && sectors < request.sectors) {
		key->sector += sectors;
		request.sectors -= sectors;
		requests_add(key, &request);
	} else if (inside) {
		count_request(key, &request, event->time);
	}
}

/* Bios are submitted to all disks, and those that become requests are not seen to complete. */
static bool is_followed(const struct request_key *key)
{
	bool has_requests = table_find(&request_devices, &key->device, sizeof(key->device));

	if (!key->is_bio && !has_requests) {
		table_get(&request_devices, &key->device, sizeof(key->device), 0);
		requests_forget_bios(key->device);
	}
	return !key->is_bio || !has_requests;
}

static bool takes(const struct kind *kind)
{
	return kind->role >= ROLE_BLOCK_ISSUE && kind->role <= ROLE_BIO_COMPLETE;
}

static void step(struct report *report, const struct event *event)
{
	enum role role = event->kind->role;
	struct request_key key = request_key_of(event);
	bool inside = event->time >= report->from;

	if (!recorded.known)
		learn_events(report->machine);
	if (!is_followed(&key))
		return;
	if (role == ROLE_BLOCK_ISSUE || role == ROLE_BIO_QUEUE)
		begin_request(event, &key);
	else if (role == ROLE_BLOCK_REQUEUE)
		on_requeue(event, &key, inside);
	else
		on_completion(event, &key, inside);
}

static int by_total(const void *left, const void *right)
{
	const struct queue *a = left, *b = right;

	return DESCENDING(a->durations.total, b->durations.total);
}

static void add_queue(const struct report *report, struct sheet *sheet, const struct queue *queue)
{
	uint32_t device = queue->key.device;
	char **name = table_find(&report->machine->devices, &device, sizeof(device));
	char number[FORMAT_SIZE];

	snprintf(number, sizeof(number), "%u,%u", device >> DEVICE_MINOR_BITS,
		 device & ((1U << DEVICE_MINOR_BITS) - 1));
	sheet_add_text(sheet, name ? *name : NULL);
	sheet_add_text(sheet, number);
	sheet_add_text(sheet, operation_name(queue->key.operation));
	sheet_add_number(sheet, queue->count);
	sheet_add_number(sheet, queue->durations.count);
	sheet_add_number(sheet, queue->errors);
	sheet_add_known(sheet, recorded.requeues, queue->requeues);
	sheet_add_number(sheet, queue->bytes);
	sheet_add_spread(sheet, &queue->durations);
	histogram_merge(&durations, &queue->durations);
}

static const char *find_bio_disk(const struct machine *machine)
{
	char ***names = table_values(&machine->devices, NULL), *found = NULL;

	for (char ***name = names; *name; name++)
		if (like(**name, BIO_DISKS) && (!found || strverscmp(**name, found) < 0))
			found = **name;
	free(names);
	return found;
}

static void add_caveats(const struct machine *machine, struct section *section)
{
	const char *disk = find_bio_disk(machine);

	if (machine->scoped)
		section_add_doubt(
			section,
			"Requests are mostly issued and completed outside the followed threads. Record with -a to see all.");
	if (recorded.partial && durations.count)
		section_add_caveat(
			section,
			"Each time is an upper bound, since its request may have completed unseen.");
	if (nr_reissues)
		section_add_doubt(
			section,
			"%s issues were of sectors already in flight, and were taken for requeues. Record block_rq_requeue to be sure.",
			COUNT(nr_reissues));
	if (nr_overlaps)
		section_add_caveat(
			section,
			"%s requests began while others had the same sectors. Counts and totals are right, but single times hold only if those completed in order.",
			COUNT(nr_overlaps));
	if (disk && !machine_records(machine, "block_bio_complete"))
		section_add_caveat(
			section,
			"Disks without a request queue, such as %s, are not seen. Record block_bio_queue and block_bio_complete for those.",
			disk);
}

static void summarise(const struct report *report, struct section *section)
{
	uint64_t seen = nr_completed + (report->goes_on ? 0 : requests_unfinished());

	section->summary = "No request was seen.";
	if (seen)
		section->summary = document_printf(
			"%s of %s request%s seen from issue to completion%s.",
			COUNT(durations.count), COUNT(seen), seen == 1 ? " was" : "s were",
			nr_requeues ? document_printf(", with %s requeue%s", COUNT(nr_requeues),
						      plural(nr_requeues)) :
				      "");
	if (!durations.count)
		return;
	section->figure = document_printf("%s", DURATION(durations.max));
	section->figure_label = document_printf("the slowest of %s block request%s",
						COUNT(durations.count), plural(durations.count));
}

static void finish(struct report *report, struct section *section)
{
	static const struct column columns[] = {
		{ "name", "device", CELL_TEXT },
		{ "dev", "dev", CELL_TEXT },
		{ "operation", "operation", CELL_TEXT },
		{ "count", "count", CELL_COUNT },
		{ "timed", NULL, CELL_COUNT },
		{ "errors", "failed", CELL_COUNT },
		{ "requeues", "requeues", CELL_COUNT },
		{ "bytes", "size", CELL_BYTES },
		{},
	};
	struct sheet *sheet = section_add_spread_sheet(section, "devices", "By device", columns);
	struct queue **all = table_values(&queues, by_total);

	learn_events(report->machine);
	for (struct queue **each = all; *each; each++)
		add_queue(report, sheet, *each);
	free(all);
	add_caveats(report->machine, section);
	if (report->threads->narrowed)
		section_add_caveat(
			section,
			"No event says whose a request is, so those of all threads are here.");
	summarise(report, section);
	section->histogram = &durations;
	section->histogram_title = "All requests by latency";
}

static void reset(struct report *report)
{
	table_clear(&queues, NULL);
	durations = (struct histogram){};
	nr_completed = 0;
	nr_requeues = 0;
	nr_overlaps = 0;
	nr_reissues = 0;
}

const struct analysis block_analysis = {
	.key = "block",
	.title = "Block devices",
	.events = { "block_@(rq_issue|bio_queue)", "block_@(rq|bio)_complete" },
	.needs = "-a -e block_rq_issue,block_rq_requeue,block_rq_complete",
	.uses = "@(" REQUEST_EVENTS "|" BIO_EVENTS ")",
	.if_unsure =
		"Unsure: counts and totals may be too low, and a request that was not seen whole is not timed.",
	.takes = takes,
	.all_threads = true,
	.looks_back = true,
	.reaches_back = true,
	.step = step,
	.finish = finish,
	.reset = reset,
};
