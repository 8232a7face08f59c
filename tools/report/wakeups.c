// SPDX-License-Identifier: GPL-2.0
/* From a thread's first wake-up while it is off the CPUs, to the switch that puts it on one. */
#include <stdlib.h>

#include "tools/model/sched.h"
#include "tools/report/analysis.h"

struct long_wait {
	uint64_t ns;
	int64_t date;
	int cpu, tid, waker_tid;
	char name[THREAD_NAME_SIZE], waker_name[KERNEL_NAME_SIZE];
	struct holder holders[MAX_HOLDERS];
};

static struct histogram latencies;
static struct worst longest, bounded, unfinished;

static struct long_wait *keep_if_long(struct worst *worst, const struct thread *thread, int64_t end)
{
	struct long_wait *kept = worst_add(worst, end - thread->wait.since, sizeof(*kept));

	if (!kept)
		return NULL;
	kept->date = thread->wait.date;
	kept->tid = thread->tid;
	kept->waker_tid = thread->wait.waker_tid;
	memcpy(kept->name, thread->name, sizeof(kept->name));
	memcpy(kept->waker_name, thread->wait.waker_name, sizeof(kept->waker_name));
	return kept;
}

static void add_latency(struct thread *thread, const struct event *event)
{
	struct long_wait *kept = keep_if_long(&longest, thread, event->time);
	uint64_t ns = event->time - thread->wait.since;
	struct account *account = account_of(thread);

	histogram_add(&latencies, ns);
	account->wakeups++;
	account->latency_ns += ns;
	account->worst_latency_ns = MAX(account->worst_latency_ns, ns);
	if (!kept)
		return;
	kept->cpu = event->cpu;
	cpu_holders(event->cpu, thread->wait.since, event->time, kept->holders);
}

static void add_waiting(const struct report *report, struct thread *thread, int64_t until)
{
	struct account *account = account_of(thread);

	account->waiting_ns +=
		time_since_origin(report, MAX(thread->wait.since, account->waited_until), until);
	account->waited_until = until;
}

void wakeups_add_wait(void *data, struct thread *thread, const struct event *event, bool unsure)
{
	const struct report *report = data;

	if (event->time < report->from || !choice_takes(report->threads, thread))
		return;
	if (!unsure)
		add_waiting(report, thread, event->time);
	if (thread->wait.cause != WAIT_WOKEN || is_excluded(report->machine, thread))
		return;
	if (unsure)
		keep_if_long(&bounded, thread, event->time);
	else
		add_latency(thread, event);
}

void wakeups_add_open_waits(const struct report *report)
{
	struct thread **all = threads_list(&report->machine->threads);

	for (struct thread **each = all; *each; each++) {
		struct thread *thread = *each;

		if (!is_counted(report, thread) || !is_still_waiting(report->machine, thread) ||
		    thread->wait.since >= report->last)
			continue;
		add_waiting(report, thread, report->last);
		if (thread->wait.cause == WAIT_WOKEN && !is_excluded(report->machine, thread))
			keep_if_long(&unfinished, thread, report->last);
	}
	free(all);
}

static struct sheet *add_wait_sheet(struct section *section, const char *key, const char *title,
				    const char *time_key, const char *time_label)
{
	const struct column columns[] = {
		{ "time", "woken at", CELL_TIME },
		{ "thread", "thread", CELL_TEXT },
		{ "tid", "tid", CELL_ID },
		{ time_key, time_label, CELL_DURATION },
		{ "waker", "woken during", CELL_TEXT },
		{ "waker_tid", NULL, CELL_ID },
		{},
	};

	return section_add_sheet(section, key, title, columns);
}

static void add_wait(struct sheet *sheet, const struct long_wait *wait)
{
	sheet_add_number(sheet, wait->date);
	sheet_add_name(sheet, wait->name);
	sheet_add_id(sheet, wait->tid);
	sheet_add_number(sheet, wait->ns);
	sheet_add_name(sheet, wait->waker_name);
	sheet_add_id(sheet, wait->waker_tid);
}

static void list_longest(const struct report *report, struct section *section)
{
	static const struct column columns[] = {
		{ "cpu", "CPU", CELL_ID },
		{ "held_by", "held meanwhile by", CELL_HOLDERS },
		{},
	};
	struct sheet *sheet = add_wait_sheet(section, "worst", "The longest waits", "latency_ns",
					     "waited");

	sheet_add_columns(sheet, columns);
	for (size_t i = 0; i < longest.count; i++) {
		const struct long_wait *wait = longest.items[i];

		add_wait(sheet, wait);
		sheet_add_id(sheet, wait->cpu);
		sheet_add_holders(sheet, wait->holders);
	}
	if (report->machine->scoped && longest.count)
		sheet->note =
			"Of several unfollowed threads in a row, only the last is seen to hold the CPU. Record with -a to see all.";
}

static void list_bounds(struct sheet *sheet, const struct worst *waits)
{
	for (size_t i = 0; i < waits->count; i++)
		add_wait(sheet, waits->items[i]);
}

static int by_worst_latency(const struct account *a, const struct account *b)
{
	return DESCENDING(a->worst_latency_ns, b->worst_latency_ns);
}

static void list_threads(const struct report *report, struct section *section)
{
	static const struct column columns[] = {
		{ "thread", "thread", CELL_TEXT },
		{ "tid", "tid", CELL_ID },
		{ "count", "wake-ups", CELL_COUNT },
		{ "total_ns", "total", CELL_DURATION },
		{ "mean_ns", "mean", CELL_DURATION },
		{ "max_ns", "max", CELL_DURATION },
		{},
	};
	struct sheet *sheet = section_add_sheet(section, "threads", "By thread", columns);
	struct account **accounts = accounts_sorted(report->machine, by_worst_latency);

	for (struct account **each = accounts; *each; each++) {
		const struct account *account = *each;

		if (!account->wakeups)
			continue;
		sheet_add_name(sheet, account->name);
		sheet_add_id(sheet, account->tid);
		sheet_add_number(sheet, account->wakeups);
		sheet_add_number(sheet, account->latency_ns);
		sheet_add_number(sheet, account->latency_ns / account->wakeups);
		sheet_add_number(sheet, account->worst_latency_ns);
	}
	free(accounts);
}

static void finish(struct report *report, struct section *section)
{
	static const struct column columns[] = { { "count", "wake-ups", CELL_COUNT }, {} };
	struct sheet *all = section_add_spread_sheet(section, "all", "All wake-ups", columns);

	section->summary = "No thread was seen to be woken and then to run.";
	section->histogram = &latencies;
	section->histogram_title = "Wake-ups by latency";
	if (latencies.count) {
		section->summary = document_printf(
			"From a wake-up to running, threads waited %s at the median and %s at worst.",
			DURATION(histogram_percentile(&latencies, 50)), DURATION(latencies.max));
		section->figure = document_printf("%s", DURATION(latencies.max));
		section->figure_label = "the longest wait after a wake-up";
		sheet_add_number(all, latencies.count);
		sheet_add_spread(all, &latencies);
	}
	list_longest(report, section);
	list_bounds(add_wait_sheet(section, "unfinished", "Still waiting at the end", "at_least_ns",
				   "for at least"),
		    &unfinished);
	list_bounds(add_wait_sheet(section, "bounded", "Waits that may have ended unseen",
				   "at_most_ns", "at most"),
		    &bounded);
	list_threads(report, section);
	if (!check_switches(report, section))
		section_clear_figures(section);
}

static void reset(struct report *report)
{
	latencies = (struct histogram){};
	worst_clear(&longest, NULL);
	worst_clear(&bounded, NULL);
	worst_clear(&unfinished, NULL);
}

const struct analysis wakeups_analysis = {
	.key = "wakeups",
	.title = "Wake-up latency",
	.events = { "sched_switch", WAKEUP_EVENTS },
	.needs = "-e sched_switch,sched_waking,sched_wakeup,sched_wakeup_new",
	.uses = "@(sched_switch|sched_wakeup_new|" WAKEUP_EVENTS ")",
	.if_unsure =
		"Unsure: waits that were not seen whole are not counted, and may be the longest.",
	.reaches_back = true,
	.finish = finish,
	.reset = reset,
};
