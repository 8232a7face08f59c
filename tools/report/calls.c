// SPDX-License-Identifier: GPL-2.0
/* System calls, counted at their exits. Those whose entries were seen have a duration as well. */
#include <inttypes.h>
#include <stdlib.h>

#include "tools/report/analysis.h"

struct tally {
	const char *name;
	uint64_t count, errors;
	struct histogram durations;
};

struct failure {
	const char *name;
	int64_t result;
	uint64_t count;
};

struct slow_call {
	uint64_t ns;
	int64_t date, result;
	const char *name;
	int tid, fd;
	char thread[THREAD_NAME_SIZE];
	char *path;
};

static struct table tallies, failures;
static struct histogram durations;
static struct worst slowest;
static uint64_t nr_calls, nr_errors;

const char *error_text(const struct report *report, int64_t result)
{
	static char buffer[FORMAT_SIZE];
	const char *name = dictionary_error(report->machine->abi, result);

	if (!name)
		snprintf(buffer, sizeof(buffer), "%" PRId64, result);
	return name ?: buffer;
}

static void count_failure(const char *name, int64_t result)
{
	uint64_t key[] = { (uintptr_t)name, result };
	struct failure *failure = table_get(&failures, key, sizeof(key), sizeof(*failure));

	*failure = (struct failure){ name, result, failure->count + 1 };
}

static void keep_if_slow(const struct event *event, const char *name, int64_t result)
{
	const struct call *call = event->call;
	struct slow_call *slow = worst_add(&slowest, event->time - call->time, sizeof(*slow));

	if (!slow)
		return;
	slow->date = call->date;
	slow->result = result;
	slow->name = name;
	slow->tid = event->thread->tid;
	slow->fd = call->fd;
	memcpy(slow->thread, event->thread->name, sizeof(slow->thread));
	free(slow->path);
	slow->path = call->has_path ? xstrdup(call->path) : NULL;
}

static void step(struct report *report, const struct event *event)
{
	struct tally *tally;
	const char *name;
	int64_t result;

	if (!has_role(event, ROLE_CALL_EXIT))
		return;
	name = event->call ? event->call->name : event->kind->call;
	result = event_number(event, KEY(ret));
	tally = table_get(&tallies, name, strlen(name), sizeof(*tally));
	tally->name = name;
	tally->count++;
	nr_calls++;
	if (is_error(result)) {
		tally->errors++;
		nr_errors++;
		count_failure(name, result);
	}
	if (event->call && !event->call->unsure) {
		histogram_add(&tally->durations, event->time - event->call->time);
		histogram_add(&durations, event->time - event->call->time);
		keep_if_slow(event, name, result);
	}
}

static int by_total(const void *left, const void *right)
{
	const struct tally *a = left, *b = right;

	return DESCENDING(a->durations.total, b->durations.total) ?: strcmp(a->name, b->name);
}

static void list_calls(struct section *section)
{
	static const struct column columns[] = {
		{ "call", "call", CELL_TEXT },
		{ "count", "count", CELL_COUNT },
		{ "errors", "failed", CELL_COUNT },
		{ "timed", NULL, CELL_COUNT },
		{},
	};
	struct sheet *sheet = section_add_spread_sheet(section, "calls", "By total time", columns);
	struct tally **all = table_values(&tallies, by_total);

	for (struct tally **each = all; *each; each++) {
		sheet_add_text(sheet, (*each)->name);
		sheet_add_number(sheet, (*each)->count);
		sheet_add_number(sheet, (*each)->errors);
		sheet_add_number(sheet, (*each)->durations.count);
		sheet_add_spread(sheet, &(*each)->durations);
	}
	free(all);
}

static int by_count(const void *left, const void *right)
{
	const struct failure *a = left, *b = right;

	if (a->count != b->count)
		return DESCENDING(a->count, b->count);
	return strcmp(a->name, b->name) ?: DESCENDING(a->result, b->result);
}

static void list_failures(const struct report *report, struct section *section)
{
	static const struct column columns[] = {
		{ "count", "count", CELL_COUNT },
		{ "call", "call", CELL_TEXT },
		{ "error", "error", CELL_TEXT },
		{},
	};
	struct sheet *sheet = section_add_sheet(section, "errors", "Errors", columns);
	struct failure **all = table_values(&failures, by_count);

	for (struct failure **each = all; *each; each++) {
		sheet_add_number(sheet, (*each)->count);
		sheet_add_text(sheet, (*each)->name);
		sheet_add_text(sheet, error_text(report, (*each)->result));
	}
	free(all);
}

static void list_slowest(const struct report *report, struct section *section)
{
	static const struct column columns[] = {
		{ "time", "began at", CELL_TIME },
		{ "thread", "thread", CELL_TEXT },
		{ "tid", "tid", CELL_ID },
		{ "call", "call", CELL_TEXT },
		{ "duration_ns", "took", CELL_DURATION },
		{ "result", "result", CELL_TEXT },
		{ "fd", "fd", CELL_ID },
		{ "path", "path", CELL_TEXT },
		{},
	};
	struct sheet *sheet = section_add_sheet(section, "slowest", "The slowest calls", columns);

	for (size_t i = 0; i < slowest.count; i++) {
		const struct slow_call *slow = slowest.items[i];

		sheet_add_number(sheet, slow->date);
		sheet_add_name(sheet, slow->thread);
		sheet_add_id(sheet, slow->tid);
		sheet_add_text(sheet, slow->name);
		sheet_add_number(sheet, slow->ns);
		sheet_add_text(sheet, error_text(report, slow->result));
		sheet_add_id(sheet, slow->fd);
		sheet_add_text(sheet, slow->path);
	}
}

static void finish(struct report *report, struct section *section)
{
	section->summary = xasprintf(
		"%s call%s returned, and %s of them failed. A call's time includes its sleep.",
		COUNT(nr_calls), plural(nr_calls), COUNT(nr_errors));
	section->figure = xstrdup(COUNT(nr_calls));
	section->figure_label = xasprintf("system call%s, %s failed", plural(nr_calls),
					  COUNT(nr_errors));
	section->histogram = &durations;
	section->histogram_title = "All calls by duration";
	if (nr_calls && !durations.count)
		section_add_caveat(
			section,
			"No call could be timed. That needs the context field tid, or sched_switch.");
	list_calls(section);
	list_failures(report, section);
	list_slowest(report, section);
}

const struct analysis calls_analysis = {
	.key = "syscalls",
	.title = "System calls",
	.events = { "?(compat_)syscall_exit_*" },
	.needs = "-s '*'",
	.if_lossy =
		"Unsure: counts are too low, and calls during which events were lost are not timed.",
	.step = step,
	.finish = finish,
};
