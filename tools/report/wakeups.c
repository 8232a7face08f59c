// SPDX-License-Identifier: GPL-2.0
/* From a thread's first wake-up while it is off the CPUs, to the switch that puts it on one. */
#include <stdlib.h>
#include <sys/param.h>

#include "tools/report/analysis.h"

struct wait {
	uint64_t ns;
	int64_t date;
	int cpu, tid, waker_tid;
	char name[THREAD_NAME_SIZE], waker_name[16];
	struct holder holders[MAX_HOLDERS];
};

static struct histogram latencies;
static struct worst worst;

static void on_wakeup(const struct event *event)
{
	struct account *account = account_of(event->target);
	const struct thread *waker = event->thread;

	if (account->running || account->preempted || account->woken || waker == event->target)
		return;
	account->woken = event->time;
	account->woken_date = event->date;
	account->waker_cpu = event->cpu;
	account->waker_tid = waker ? waker->tid : -1;
	snprintf(account->waker_name, sizeof(account->waker_name), "%s", waker ? waker->name : "");
}

static void keep_if_bad(const struct event *event, const struct account *account)
{
	struct wait *wait = worst_add(&worst, event->time - account->woken, sizeof(*wait));

	if (!wait)
		return;
	wait->date = account->woken_date;
	wait->cpu = event->cpu;
	wait->tid = event->target->tid;
	wait->waker_tid = account->waker_tid;
	memcpy(wait->name, event->target->name, sizeof(wait->name));
	memcpy(wait->waker_name, account->waker_name, sizeof(wait->waker_name));
	cpu_holders(event->cpu, account->woken, wait->holders);
}

static void on_switch(const struct report *report, const struct event *event)
{
	struct account *account = account_of(event->target);
	struct machine *machine = event->machine;
	uint64_t ns = event->time - account->woken;

	if (account->woken && event->time >= report->begin && is_in_scope(machine, event->target) &&
	    machine_is_whole(machine, event->cpu, account->woken) &&
	    machine_is_whole(machine, account->waker_cpu, account->woken)) {
		histogram_add(&latencies, ns);
		account->wakeups++;
		account->latency_ns += ns;
		account->worst_latency_ns = MAX(account->worst_latency_ns, ns);
		keep_if_bad(event, account);
	}
	account->woken = 0;
}

static void step(struct report *report, const struct event *event)
{
	if (!event->target || event->cpu == NO_CPU)
		return;
	/* A wake-up that came while the thread still ran, unseen, led to no wait. */
	if (has_role(event, ROLE_SWITCH) && event->thread->account)
		event->thread->account->woken = 0;
	if (has_role(event, ROLE_SWITCH) && event->target->tid)
		on_switch(report, event);
	else if (has_role(event, ROLE_WAKEUP) && event->target->tid)
		on_wakeup(event);
}

static void list_worst(const struct report *report, struct section *section)
{
	static const struct column columns[] = {
		{ "time", "woken at", CELL_TIME },
		{ "thread", "thread", CELL_TEXT },
		{ "tid", "tid", CELL_ID },
		{ "latency_ns", "waited", CELL_DURATION },
		{ "waker", "woken during", CELL_TEXT },
		{ "waker_tid", NULL, CELL_ID },
		{ "cpu", "CPU", CELL_ID },
		{ "held_by", "held meanwhile by", CELL_HOLDERS },
		{},
	};
	struct sheet *sheet = section_add_sheet(section, "worst", "The longest waits", columns);

	for (size_t i = 0; i < worst.count; i++) {
		const struct wait *wait = worst.items[i];

		sheet_add_number(sheet, wait->date);
		sheet_add_text(sheet, wait->name);
		sheet_add_id(sheet, wait->tid);
		sheet_add_number(sheet, wait->ns);
		sheet_add_name(sheet, wait->waker_name);
		sheet_add_id(sheet, wait->waker_tid);
		sheet_add_id(sheet, wait->cpu);
		sheet_add_holders(sheet, wait->holders);
	}
	if (report->machine->scoped && worst.count)
		sheet->note =
			"Of several unfollowed threads in a row, only the last is seen to hold the CPU. Record with -a to see all.";
}

static int by_worst_latency(const struct account *a, const struct account *b)
{
	return DESCENDING(a->worst_latency_ns, b->worst_latency_ns);
}

static void list_threads(struct section *section)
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
	struct account **accounts = accounts_sorted(by_worst_latency);

	for (struct account **each = accounts; *each; each++) {
		const struct account *account = *each;

		if (!account->wakeups)
			continue;
		sheet_add_text(sheet, account->name);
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

	section->summary = "No thread was woken and then ran.";
	section->histogram = &latencies;
	section->histogram_title = "Wake-ups by latency";
	if (latencies.count) {
		section->summary = xasprintf(
			"From a wake-up to running, threads waited %s at the median and %s at worst.",
			DURATION(histogram_percentile(&latencies, 50)), DURATION(latencies.max));
		section->figure = xstrdup(DURATION(latencies.max));
		section->figure_label = "the longest wait after a wake-up";
		sheet_add_number(all, latencies.count);
		sheet_add_spread(all, &latencies);
	}
	list_worst(report, section);
	list_threads(section);
}

const struct analysis wakeups_analysis = {
	.key = "wakeups",
	.title = "Wake-up latency",
	.events = { "sched_switch", "sched_wak@(ing|eup)" },
	.needs = "-e sched_switch,sched_waking,sched_wakeup,sched_wakeup_new",
	.if_lossy =
		"Unsure: waits during which events were lost are left out, and may be the longest.",
	.looks_back = true,
	.step = step,
	.finish = finish,
};
