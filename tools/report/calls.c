// SPDX-License-Identifier: GPL-2.0
/* System calls, counted at their exits. Those whose entries were seen have a duration as well. */
#include <inttypes.h>
#include <stdlib.h>

#include "tools/model/call.h"
#include "tools/model/file_name.h"
#include "tools/report/analysis.h"

/* In these a thread does nothing but wait: for a time, an event, a child or a client. */
#define IDLE_CALLS \
	"@(?(clock_)nanosleep|pause|?(rt_)sig@(suspend|timedwait)|?(p)poll|*select?(6)|epoll_*wait?(2)|wait@(4|id|pid)|accept?(4))?(_time64)"

struct tally {
	const char *name;
	bool idle;
	uint64_t count, errors;
	struct failure *latest_failure; /* or NULL */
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
static struct worst slowest, stalls, sleeps, bounded, unfinished;
static uint64_t nr_calls, nr_errors, nr_late, nr_threadless;

const char *error_text(const struct report *report, int64_t result)
{
	static char buffer[FORMAT_SIZE];
	const char *name = dictionary_error(report->machine->abi, result);

	if (!name)
		snprintf(buffer, sizeof(buffer), "%" PRId64, result);
	return name ?: buffer;
}

static void count_failure(struct tally *tally, int64_t result)
{
	uint64_t key[] = { (uintptr_t)tally->name, result };
	struct failure *failure = tally->latest_failure;

	if (!failure || failure->result != result)
		failure = table_get(&failures, key, sizeof(key), sizeof(*failure));
	*failure = (struct failure){ tally->name, result, failure->count + 1 };
	tally->latest_failure = failure;
	tally->errors++;
}

static bool keep_if_slow(struct worst *worst, const struct thread *thread, const struct call *call,
			 int64_t end, int64_t result)
{
	struct slow_call *slow = worst_add(worst, end - call->time, sizeof(*slow));

	if (!slow)
		return false;
	slow->date = call->date;
	slow->result = result;
	slow->name = call->name;
	slow->tid = thread->tid;
	slow->fd = call->fd;
	memcpy(slow->thread, thread->name, sizeof(slow->thread));
	free(slow->path);
	slow->path = call_subject(call) ? xstrdup(call_subject(call)) : NULL;
	return true;
}

static struct tally *tally_of(const struct event *event)
{
	const char *name = event->call ? event->call->name : event->kind->call;
	struct tally **last = &event->kind->declared->tally;

	if (!*last || (*last)->name != name) {
		*last = table_get(&tallies, name, strlen(name), sizeof(**last));
		(*last)->name = name;
		(*last)->idle = like(name, IDLE_CALLS);
	}
	return *last;
}

static bool takes(const struct kind *kind)
{
	return kind->role == ROLE_CALL_EXIT;
}

static void step(struct report *report, const struct event *event)
{
	int64_t result = event_number(event, KEY(ret));
	const struct call *call = event->call;
	struct tally *tally;

	if (event->first_return)
		return;
	tally = tally_of(event);
	tally->count++;
	if (is_error(result))
		count_failure(tally, result);
	if (!call) {
		nr_threadless += !has_tid(event);
		return;
	}
	if (call->late) {
		nr_late++;
		return;
	}
	if (call->unsure) {
		keep_if_slow(&bounded, event->thread, call, event->time, result);
		return;
	}
	histogram_add(&tally->durations, event->time - call->time);
	/* The slowest of all are among the slowest of their sort. */
	if (keep_if_slow(tally->idle ? &sleeps : &stalls, event->thread, call, event->time, result))
		keep_if_slow(&slowest, event->thread, call, event->time, result);
}

static void find_unfinished(const struct report *report)
{
	struct thread **all = threads_list(&report->machine->threads);

	for (struct thread **each = all; *each; each++)
		if (choice_takes(report->threads, *each) &&
		    is_still_in_call(report->machine, *each) && (*each)->call.time < report->last)
			keep_if_slow(&unfinished, *each, &(*each)->call, report->last, 0);
	free(all);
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
		histogram_merge(&durations, &(*each)->durations);
		nr_calls += (*each)->count;
		nr_errors += (*each)->errors;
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

static struct sheet *add_call_sheet(struct section *section, const char *key, const char *title,
				    const char *time_key, const char *time_label)
{
	const struct column columns[] = {
		{ "time", "began at", CELL_TIME },
		{ "thread", "thread", CELL_TEXT },
		{ "tid", "tid", CELL_ID },
		{ "call", "call", CELL_TEXT },
		{ time_key, time_label, CELL_DURATION },
		{},
	};

	return section_add_sheet(section, key, title, columns);
}

static void list_slow(const struct report *report, struct sheet *sheet, const struct worst *calls)
{
	static const struct column result[] = { { "result", "result", CELL_TEXT }, {} };
	static const struct column file[] = { { "fd", "fd", CELL_ID },
					      { "path", "path", CELL_TEXT },
					      {} };
	bool has_result = calls != &bounded && calls != &unfinished;

	if (has_result)
		sheet_add_columns(sheet, result);
	if (calls != &bounded)
		sheet_add_columns(sheet, file);
	for (size_t i = 0; i < calls->count; i++) {
		const struct slow_call *slow = calls->items[i];

		sheet_add_number(sheet, slow->date);
		sheet_add_name(sheet, slow->thread);
		sheet_add_id(sheet, slow->tid);
		sheet_add_text(sheet, slow->name);
		sheet_add_number(sheet, slow->ns);
		if (has_result)
			sheet_add_text(sheet, error_text(report, slow->result));
		if (calls == &bounded)
			continue;
		sheet_add_id(sheet, slow->fd);
		sheet_add_text(sheet, slow->path);
	}
}

static void explain_untimed(const struct report *report, struct section *section)
{
	uint64_t untimed = nr_calls - durations.count;

	if (nr_late)
		section_add_caveat(
			section,
			"For %s call%s, a filter could decide only at the exit, so the entry's time is not known.",
			COUNT(nr_late), plural(nr_late));
	if (bounded.count && report->holes[HOLE_UNRECORDED])
		section_add_caveat(
			section,
			"A call is timed only if sched_switch shows that its thread stayed on a recorded CPU.");
	if (report->machine->nr_forgotten)
		section_add_doubt(
			section,
			"There were more than %s threads, so the calls of %s quiet ones were forgotten.",
			COUNT(MAX_THREADS), COUNT(report->machine->nr_forgotten));
	if (nr_threadless && !durations.count)
		section_add_caveat(
			section,
			"No call could be timed. That needs the context field tid, or sched_switch.");
	else if (untimed)
		section->sheets->note = document_printf(
			"The times leave out %s call%s that %s not seen from entry to exit.",
			COUNT(untimed), plural(untimed), untimed == 1 ? "was" : "were");
}

static void finish(struct report *report, struct section *section)
{
	find_unfinished(report);
	list_calls(section);
	list_failures(report, section);
	list_slow(report, add_call_sheet(section, "slowest", NULL, "duration_ns", "took"),
		  &slowest);
	list_slow(report,
		  add_call_sheet(section, "stalls", "The slowest calls", "duration_ns", "took"),
		  &stalls);
	list_slow(report,
		  add_call_sheet(section, "sleeps", "The longest sleeps and polls", "duration_ns",
				 "took"),
		  &sleeps);
	list_slow(report,
		  add_call_sheet(section, "unfinished", "Still under way at the end", "at_least_ns",
				 "for at least"),
		  &unfinished);
	list_slow(report,
		  add_call_sheet(section, "bounded", "Calls that may have ended unseen",
				 "at_most_ns", "at most"),
		  &bounded);
	explain_untimed(report, section);

	section->summary = document_printf(
		"%s call%s returned, and %s of them failed. A call's time includes its sleep.",
		COUNT(nr_calls), plural(nr_calls), COUNT(nr_errors));
	section->figure = document_printf("%s", COUNT(nr_calls));
	section->figure_label = document_printf("system call%s, %s failed", plural(nr_calls),
						COUNT(nr_errors));
	section->histogram = &durations;
	section->histogram_title = "All calls by duration";
}

static void release_call(void *slow)
{
	free(((struct slow_call *)slow)->path);
}

static void reset(struct report *report)
{
	struct worst *lists[] = { &slowest, &stalls, &sleeps, &bounded, &unfinished, NULL };
	struct declared **all = table_values(&report->machine->declared, NULL);

	for (struct declared **each = all; *each; each++)
		(*each)->tally = NULL;
	free(all);
	for (size_t i = 0; lists[i]; i++)
		worst_clear(lists[i], release_call);
	table_clear(&tallies, NULL);
	table_clear(&failures, NULL);
	durations = (struct histogram){};
	nr_calls = 0;
	nr_errors = 0;
	nr_late = 0;
	nr_threadless = 0;
}

const struct analysis calls_analysis = {
	.key = "syscalls",
	.title = "System calls",
	.events = { "?(compat_)syscall_exit_*" },
	.needs = "-s '*'",
	.uses = "?(compat_)syscall_*",
	.if_unsure =
		"Unsure: counts and totals may be too low, and a call that was not seen whole is not timed.",
	.takes = takes,
	.reaches_back = true,
	.step = step,
	.finish = finish,
	.reset = reset,
};
