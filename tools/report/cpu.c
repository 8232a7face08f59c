// SPDX-License-Identifier: GPL-2.0
/* CPU time by thread and by CPU, from the model's runs. */
#include <stdlib.h>

#include "tools/report/analysis.h"
#include "tools/report/timeline.h"

#define OTHERS (-1)

struct recent_run {
	int64_t from, to;
	int tid;
	bool in_scope;
	char name[KERNEL_NAME_SIZE];
};

struct cpu_usage {
	uint64_t known_ns, busy_ns, switches;
	struct recent_run recent[RECENT_RUNS];
	uint64_t nr_runs;
};

static struct cpu_usage *usages[MAX_CPUS];

static struct cpu_usage *usage_of(int cpu)
{
	if (!usages[cpu])
		usages[cpu] = xcalloc(1, sizeof(*usages[cpu]));
	return usages[cpu];
}

static void remember(const struct machine *machine, struct cpu_usage *usage, const struct run *run)
{
	struct recent_run *recent = &usage->recent[usage->nr_runs++ % RECENT_RUNS];

	recent->from = run->from;
	recent->to = run->to;
	recent->tid = run->thread->tid;
	recent->in_scope = is_in_scope(machine, run->thread);
	memcpy(recent->name, run->thread->name, KERNEL_NAME_SIZE - 1);
}

void cpu_add_run(void *data, const struct run *run)
{
	struct report *report = data;
	uint64_t ns = time_within(report, run->from, run->to);
	struct cpu_usage *usage = usage_of(run->cpu);
	struct thread *thread = run->thread;
	bool counted = is_counted(report, thread);

	if (thread && !run->open)
		remember(report->machine, usage, run);
	if (run->to < report->begin || run->from > report->end)
		return;
	usage->known_ns += ns;
	report->others_ran |= thread && thread->tid && !is_in_scope(report->machine, thread);
	if (report->timeline)
		timeline_add_run(report->timeline, run->cpu, counted ? thread->tid : 0,
				 MAX(run->from, report->begin), run->to);
	if (!counted)
		return;
	usage->busy_ns += ns;
	account_of(thread)->cpu_ns += ns;
	account_of(thread)->runs += run->from >= report->begin || report->begin == report->origin;
	if (!report->in_intervals)
		processes_add_run(thread, ns, run->to);
}

static bool takes(const struct kind *kind)
{
	return kind->role == ROLE_SWITCH || kind->role == ROLE_MARK;
}

static void step(struct report *report, const struct event *event)
{
	struct thread *prev = event->thread;

	if (event->kind->role == ROLE_MARK && report->timeline)
		timeline_add_mark(report->timeline, event);
	if (event->kind->role != ROLE_SWITCH || !event->target)
		return;
	usage_of(event->cpu)->switches += choice_takes(report->threads, prev) ||
					  choice_takes(report->threads, event->target);
	if (prev->tid && choice_takes(report->threads, prev) && prev->wait.cause == WAIT_PREEMPTED)
		account_of(prev)->preemptions++;
}

static int by_time_held(const void *a, const void *b)
{
	return DESCENDING(((const struct holder *)a)->ns, ((const struct holder *)b)->ns);
}

void cpu_holders(int cpu, int64_t since, int64_t until, struct holder holders[MAX_HOLDERS])
{
	const struct cpu_usage *usage = usage_of(cpu);
	int64_t rest = until - since;
	struct table all = {};
	struct holder **sorted;
	size_t count;

	for (uint64_t i = 1; i <= MIN(usage->nr_runs, RECENT_RUNS); i++) {
		const struct recent_run *run = &usage->recent[(usage->nr_runs - i) % RECENT_RUNS];
		struct holder *holder;

		if (run->to <= since)
			break;
		holder = table_get(&all, &run->tid, sizeof(run->tid), sizeof(*holder));
		holder->tid = run->tid;
		holder->bystander |= !run->in_scope;
		holder->ns += run->to - MAX(run->from, since);
		memcpy(holder->name, run->name, sizeof(holder->name));
	}

	memset(holders, 0, MAX_HOLDERS * sizeof(*holders));
	sorted = table_values(&all, by_time_held);
	for (count = 0; count < MAX_HOLDERS - 1 && sorted[count] && sorted[count]->ns; count++) {
		holders[count] = *sorted[count];
		rest -= holders[count].ns;
	}
	holders[count] = (struct holder){ .tid = OTHERS, .ns = MAX(rest, 0) };
	free(sorted);
	table_clear(&all, NULL);
}

static int by_cpu_time(const struct account *a, const struct account *b)
{
	return DESCENDING(a->cpu_ns, b->cpu_ns);
}

static const struct column thread_columns[] = {
	{ "thread", "thread", CELL_TEXT },
	{ "tid", "tid", CELL_ID },
	{ "pid", "pid", CELL_ID },
	{ "cpu_ns", "CPU time", CELL_DURATION },
	{ "share", "of one CPU", CELL_SHARE },
	{ "runs", "runs", CELL_COUNT },
	{ "preemptions", "preempted", CELL_COUNT },
	{ "waiting_ns", "waited for a CPU", CELL_DURATION },
	{},
};

static void list_threads(const struct report *report, struct sheet *sheet)
{
	struct account **accounts = accounts_sorted(report->machine, by_cpu_time);
	bool has_wakeups = machine_records(report->machine, WAKEUP_EVENTS);

	for (struct account **each = accounts; *each; each++) {
		const struct account *account = *each;

		if (!has_cpu_figures(account))
			continue;
		if (report->timeline)
			timeline_add_color(report->timeline, account->tid, account->name);
		sheet_add_name(sheet, account->name);
		sheet_add_id(sheet, account->tid);
		sheet_add_id(sheet, account->pid ?: -1);
		sheet_add_number(sheet, account->cpu_ns);
		sheet_add_share(sheet, account->cpu_ns, report->end - report->begin);
		sheet_add_number(sheet, account->runs);
		sheet_add_number(sheet, account->preemptions);
		sheet_add_known(sheet, has_wakeups, account->waiting_ns);
	}
	sheet->note = accounts_note();
	free(accounts);
}

static const struct column cpu_columns[] = {
	{ "cpu", "CPU", CELL_ID },
	{ "busy_ns", "busy", CELL_DURATION },
	{ "known_ns", "out of", CELL_DURATION },
	{ "share", "share", CELL_SHARE },
	{ "switches", "switches", CELL_COUNT },
	{},
};

static bool was_recorded(const struct machine *machine, int cpu)
{
	for (uint64_t channels = machine->switches; channels;) {
		const struct stream_coverage *stream = coverage_find(&machine->coverage,
								     next_channel(&channels), cpu);

		if (stream && stream->hole != HOLE_UNRECORDED)
			return true;
	}
	return false;
}

static const char *whose(const struct report *report)
{
	if (report->threads->narrowed)
		return "The selected threads";
	return report->machine->scoped ? "The followed threads" : "Threads";
}

static void summarise(const struct report *report, struct section *section, uint64_t busy,
		      uint64_t switches)
{
	const char *bound = section->unsure ? "at least " : "";

	section->figure = document_printf("%s%s", bound, DURATION(busy));
	section->figure_label = document_printf("of CPU time, %.2f CPUs on average",
						(double)busy / MAX(report->end - report->begin, 1));
	section->summary = document_printf("%s used %s %s, with %s context switch%s.",
					   whose(report), section->figure, section->figure_label,
					   COUNT(switches), switches == 1 ? "" : "es");
}

static void list_cpus(const struct report *report, struct section *section, struct sheet *sheet)
{
	uint64_t whole = time_within(report, report->begin, report->last);
	uint64_t busy = 0, switches = 0, unknown = 0;

	for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
		const struct cpu_usage *usage;

		if (!was_recorded(report->machine, cpu))
			continue;
		usage = usage_of(cpu);
		sheet_add_id(sheet, cpu);
		sheet_add_number(sheet, usage->busy_ns);
		sheet_add_number(sheet, usage->known_ns);
		sheet_add_share(sheet, usage->busy_ns, usage->known_ns);
		sheet_add_number(sheet, usage->switches);
		busy += usage->busy_ns;
		switches += usage->switches;
		unknown += whole - MIN(whole, usage->known_ns);
	}
	if (unknown)
		section_add_doubt(section, "For %s of the CPUs' time, nothing shows who ran.",
				  DURATION(unknown));
	summarise(report, section, busy, switches);
}

static void finish(struct report *report, struct section *section)
{
	struct sheet *threads = section_add_sheet(section, "threads", "By thread", thread_columns);
	struct sheet *cpus = section_add_sheet(section, "cpus", "By CPU", cpu_columns);

	if (!check_switches(report, section))
		return;
	list_threads(report, threads);
	list_cpus(report, section, cpus);
}

static void reset(struct report *report)
{
	for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (!usages[cpu])
			continue;
		usages[cpu]->known_ns = 0;
		usages[cpu]->busy_ns = 0;
		usages[cpu]->switches = 0;
	}
}

const struct analysis cpu_analysis = {
	.key = "cpu",
	.title = "CPU time",
	.events = { "sched_switch" },
	.needs = "-e sched_switch",
	.uses = "@(sched_switch|" WAKEUP_EVENTS ")",
	.if_unsure =
		"Unsure: times and counts may be too low, since what was not seen is counted for no thread.",
	.takes = takes,
	.all_threads = true,
	.reaches_back = true,
	.step = step,
	.finish = finish,
	.reset = reset,
};
