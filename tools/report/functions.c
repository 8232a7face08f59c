// SPDX-License-Identifier: GPL-2.0
/* Calls of probed functions, counted at their returns, where the kernel has timed them. */
#include <inttypes.h>
#include <stdlib.h>

#include "tools/decode/trace.h"
#include "tools/model/function_call.h"
#include "tools/report/analysis.h"

struct function_tally {
	char *binary; /* or NULL for the kernel */
	uint64_t count;
	struct histogram durations;
};

struct slow_function {
	uint64_t ns;
	int64_t date;
	const char *function;
	int tid;
	char thread[THREAD_NAME_SIZE];
	char *arguments, *result;
};

static struct table tallies;
static struct open_calls open_calls;
static struct worst slowest;
static uint64_t nr_untimed;

static bool takes(const struct kind *kind)
{
	return kind->function_event >= FUNCTION_ENTRY || like(kind->name, FUNCTION_RETURNS);
}

static void release_slow(void *item)
{
	struct slow_function *slow = item;

	free(slow->arguments);
	free(slow->result);
}

static void keep_if_slow(const struct event *event, const char *arguments)
{
	struct slow_function *slow = worst_add(&slowest, function_duration(event), sizeof(*slow));
	const char *result = slow ? function_result(event) : NULL;

	if (!slow)
		return;
	release_slow(slow);
	*slow = (struct slow_function){
		.ns = slow->ns,
		.date = event->date - (event->time - function_began(event)),
		.function = event->kind->function,
		.tid = event->thread ? event->thread->tid : NO_TID,
		.arguments = arguments ? xstrdup(arguments) : NULL,
		.result = result ? xstrdup(result) : NULL,
	};
	if (event->thread)
		memcpy(slow->thread, event->thread->name, sizeof(slow->thread));
}

static struct function_tally *tally_of(const struct kind *kind)
{
	const char *name = kind->function ?: kind->name + strlen("kprobe_return_");
	struct function_tally *tally = table_get(&tallies, name, strlen(name), sizeof(*tally));

	if (!tally->count && *kind->name == 'u')
		tally->binary = xstrdup(schema_textf(&kind->trace->schema,
						     "binary_%" PRIu64 "_%" PRIu64, kind->channel,
						     kind->id));
	return tally;
}

static void step(struct report *report, const struct event *event)
{
	char *arguments = open_calls_follow(&open_calls, event);
	struct function_tally *tally;

	if (event->kind->function_event != FUNCTION_ENTRY) {
		tally = tally_of(event->kind);
		tally->count++;
		if (event->kind->function && !left_by_tail_call(event)) {
			histogram_add(&tally->durations, function_duration(event));
			keep_if_slow(event, arguments);
		} else {
			nr_untimed++;
		}
	}
	free(arguments);
}

static int by_total(const void *left, const void *right)
{
	const struct function_tally *a = left, *b = right;

	return DESCENDING(a->durations.total, b->durations.total) ?:
		       strcmp(table_key(a), table_key(b));
}

/* Return: the calls of them all. */
static uint64_t list_functions(struct section *section)
{
	static const struct column columns[] = {
		{ "function", "function", CELL_TEXT },
		{ "binary", NULL, CELL_TEXT },
		{ "count", "count", CELL_COUNT },
		{ "timed", NULL, CELL_COUNT },
		{},
	};
	struct sheet *sheet = section_add_spread_sheet(section, "functions", "By total time",
						       columns);
	struct function_tally **all = table_values(&tallies, by_total);
	uint64_t count = 0;

	for (struct function_tally **each = all; *each; each++) {
		sheet_add_text(sheet, table_key(*each));
		sheet_add_text(sheet, (*each)->binary);
		sheet_add_number(sheet, (*each)->count);
		sheet_add_number(sheet, (*each)->durations.count);
		sheet_add_spread(sheet, &(*each)->durations);
		count += (*each)->count;
	}
	free(all);
	if (nr_untimed)
		sheet->note = document_printf(
			"The times leave out %s call%s that jumped on to other code, or that the recording did not time.",
			COUNT(nr_untimed), plural(nr_untimed));
	return count;
}

static void list_slowest(struct section *section)
{
	static const struct column columns[] = {
		{ "time", "began at", CELL_TIME },
		{ "thread", "thread", CELL_TEXT },
		{ "tid", "tid", CELL_ID },
		{ "function", "function", CELL_TEXT },
		{ "duration_ns", "took", CELL_DURATION },
		{ "result", "result", CELL_TEXT },
		{ "arguments", "arguments", CELL_TEXT },
		{},
	};
	struct sheet *sheet = section_add_sheet(section, "slowest", "The slowest calls", columns);

	for (size_t i = 0; i < slowest.count; i++) {
		const struct slow_function *slow = slowest.items[i];

		sheet_add_number(sheet, slow->date);
		sheet_add_name(sheet, slow->thread);
		sheet_add_id(sheet, slow->tid);
		sheet_add_text(sheet, slow->function);
		sheet_add_number(sheet, slow->ns);
		sheet_add_text(sheet, slow->result);
		sheet_add_text(sheet, slow->arguments);
	}
}

static void finish(struct report *report, struct section *section)
{
	uint64_t count = list_functions(section);

	list_slowest(section);
	section->summary = document_printf(
		"%s call%s returned. A call's time includes its sleep, and the calls within it.",
		COUNT(count), plural(count));
	section->figure = document_printf("%s", COUNT(count));
	section->figure_label = document_printf("call%s of probed functions", plural(count));
}

static void release_tally(void *tally)
{
	free(((struct function_tally *)tally)->binary);
}

static void reset(struct report *report)
{
	table_clear(&tallies, release_tally);
	worst_clear(&slowest, release_slow);
	nr_untimed = 0;
}

const struct analysis functions_analysis = {
	.key = "functions",
	.title = "Functions",
	.events = { FUNCTION_RETURNS },
	.needs = "-k FUNCTION or -u BINARY:FUNCTION",
	.uses = FUNCTION_RETURNS,
	.if_unsure = "Unsure: counts and totals may be too low. Each time that is given is right.",
	.is_optional = true,
	.takes = takes,
	.step = step,
	.finish = finish,
	.reset = reset,
};
