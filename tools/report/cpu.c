// SPDX-License-Identifier: GPL-2.0
/*
 * CPU time by thread. A run lasts from one switch to the next, and belongs to the thread that the
 * second takes off; so the first run on a CPU, and the first after a loss, have an owner too.
 */
#include <stdlib.h>
#include <sys/param.h>

#include "tools/report/analysis.h"
#include "tools/report/timeline.h"

#define STATE_NOT_READY 0xff /* in prev_state */
#define OTHERS		(-1)

struct run {
	int64_t from, to;
	int tid;
	char name[16];
};

struct processor {
	int64_t since;	   /* the present run began; 0 while nothing is known */
	int64_t last;	   /* the time of its latest event */
	int64_t lost_from; /* or 0 */
	int tid;	   /* of the present run, or -1 */
	int left;	   /* the thread that its latest switch took off, or 0 */
	uint64_t known_ns, busy_ns, switches;
	struct run recent[RECENT_RUNS];
	uint64_t nr_runs;
};

static struct table processors;

static struct processor *processor_of(int cpu)
{
	struct processor *processor = table_find(&processors, &cpu, sizeof(cpu));

	if (!processor) {
		processor = table_get(&processors, &cpu, sizeof(cpu), sizeof(*processor));
		processor->tid = -1;
	}
	return processor;
}

static int number_of(const struct processor *processor)
{
	int cpu;

	memcpy(&cpu, table_key(processor), sizeof(cpu));
	return cpu;
}

static void end_run(struct report *report, struct processor *processor, struct thread *thread,
		    int64_t time)
{
	struct run *run = &processor->recent[processor->nr_runs % RECENT_RUNS];
	int64_t from = MAX(processor->since, report->begin);
	bool counted;

	if (!thread || !processor->since)
		return;
	processor->nr_runs++;
	*run = (struct run){ processor->since, time, thread->tid };
	memcpy(run->name, thread->name, sizeof(run->name) - 1);
	if (time < from)
		return;

	/* Out of scope, any number of switches may lie between two that were recorded. */
	counted = thread->tid && is_in_scope(report->machine, thread);
	processor->known_ns += time - from;
	timeline_add_run(report->timeline, number_of(processor), counted ? thread->tid : 0, from,
			 time);
	if (!counted)
		return;
	processor->busy_ns += time - from;
	account_of(thread)->cpu_ns += time - from;
	account_of(thread)->runs++;
}

static void end_open_run(struct report *report, struct processor *processor, int64_t time)
{
	struct machine *machine = report->machine;
	struct thread *thread = processor->tid ? table_find(&machine->threads, &processor->tid,
							    sizeof(processor->tid)) :
						 &machine->cpus[number_of(processor)]->idle;

	end_run(report, processor, thread, time);
	if (thread && thread->account)
		thread->account->running = false;
	processor->since = 0;
	processor->tid = -1;
	processor->left = 0;
}

static void on_switch(struct report *report, struct processor *processor, const struct event *event)
{
	struct thread *prev = event->thread, *next = event->target;
	bool inside = event->time >= report->begin;
	struct account *account;

	end_run(report, processor, prev, event->time);
	processor->since = event->time;
	processor->tid = next->tid;
	processor->left = prev->tid;
	processor->switches += inside;

	if (prev->tid) {
		account = account_of(prev);
		account->running = false;
		account->preempted = event_number(event, KEY(prev_state)) & STATE_NOT_READY ?
					     0 :
					     event->time;
		account->preemptions += inside && account->preempted;
	}
	if (next->tid) {
		account = account_of(next);
		account->running = true;
		if (inside && account->preempted &&
		    machine_is_whole(report->machine, event->cpu, account->preempted))
			account->ready_ns += event->time - account->preempted;
		account->preempted = 0;
	}
}

/* Before its first switch, a CPU's other events say who has it. */
static void guess_thread(const struct report *report, struct processor *processor,
			 const struct event *event)
{
	const struct thread *thread = event->thread;

	if (!thread || (processor->tid >= 0 && (!report->machine->scoped || event->kind->any_task)))
		return;
	/* A switch is traced before it is made, so some events after it are still the old thread's. */
	if (thread->tid && thread->tid == processor->left)
		return;
	/* A command is followed from its exec, in the middle of a run. */
	if (report->machine->scoped && processor->tid != thread->tid)
		processor->since = event->time;
	processor->tid = thread->tid;
}

static void on_gap(struct report *report, struct processor *processor, const struct event *event)
{
	end_open_run(report, processor, processor->last);
	if (is_loss(event) && !processor->lost_from)
		processor->lost_from = processor->last ?: event->time;
	processor->last = processor->last ?: event->time;
}

static void end_loss(struct report *report, struct processor *processor, int64_t time)
{
	if (processor->lost_from && time >= report->begin)
		timeline_add_loss(report->timeline, number_of(processor), processor->lost_from,
				  time);
	processor->lost_from = 0;
}

static void step(struct report *report, const struct event *event)
{
	struct processor *processor;

	if (event->cpu == NO_CPU)
		return;
	processor = processor_of(event->cpu);
	if (event->type != EVENT_RECORD) {
		on_gap(report, processor, event);
		return;
	}

	/* If nothing is missing, the first run began with the trace. */
	if (!processor->since)
		processor->since = processor->last ? event->time : MIN(report->begin, event->time);
	processor->last = event->time;
	end_loss(report, processor, event->time);
	if (event->kind->role == ROLE_MARK && event->time >= report->begin)
		timeline_add_mark(report->timeline, event);
	if (event->kind->role == ROLE_SWITCH && event->target)
		on_switch(report, processor, event);
	else
		guess_thread(report, processor, event);
}

static int by_time_held(const void *a, const void *b)
{
	return DESCENDING(((const struct holder *)a)->ns, ((const struct holder *)b)->ns);
}

void cpu_holders(int cpu, int64_t since, struct holder holders[MAX_HOLDERS])
{
	const struct processor *processor = table_find(&processors, &cpu, sizeof(cpu));
	int64_t rest = processor->since - since;
	struct table all = {};
	struct holder **sorted;
	size_t count;

	for (uint64_t i = 1; i <= MIN(processor->nr_runs, RECENT_RUNS); i++) {
		const struct run *run = &processor->recent[(processor->nr_runs - i) % RECENT_RUNS];
		struct holder *holder;

		if (run->to <= since)
			break;
		holder = table_get(&all, &run->tid, sizeof(run->tid), sizeof(*holder));
		holder->tid = run->tid;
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

static void list_threads(struct report *report, struct section *section)
{
	static const struct column columns[] = {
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
	struct sheet *sheet = section_add_sheet(section, "threads", "By thread", columns);
	struct account **accounts = accounts_sorted(by_cpu_time);

	for (struct account **each = accounts; *each && (*each)->runs; each++) {
		const struct account *account = *each;

		timeline_add_color(report->timeline, account->tid, account->name);
		sheet_add_text(sheet, account->name);
		sheet_add_id(sheet, account->tid);
		sheet_add_id(sheet, account->pid ?: -1);
		sheet_add_number(sheet, account->cpu_ns);
		sheet_add_share(sheet, account->cpu_ns, report->end - report->begin);
		sheet_add_number(sheet, account->runs);
		sheet_add_number(sheet, account->preemptions);
		sheet_add_number(sheet, account->ready_ns + account->latency_ns);
	}
	sheet->note = accounts_note();
	free(accounts);
}

static int by_number(const void *a, const void *b)
{
	return number_of(a) - number_of(b);
}

static void list_processors(struct section *section, struct processor **all)
{
	static const struct column columns[] = {
		{ "cpu", "CPU", CELL_ID },
		{ "busy_ns", "busy", CELL_DURATION },
		{ "known_ns", "out of", CELL_DURATION },
		{ "share", "share", CELL_SHARE },
		{ "switches", "switches", CELL_COUNT },
		{},
	};
	struct sheet *sheet = section_add_sheet(section, "cpus", "By CPU", columns);

	for (; *all; all++) {
		sheet_add_id(sheet, number_of(*all));
		sheet_add_number(sheet, (*all)->busy_ns);
		sheet_add_number(sheet, (*all)->known_ns);
		sheet_add_share(sheet, (*all)->busy_ns, (*all)->known_ns);
		sheet_add_number(sheet, (*all)->switches);
	}
}

static void finish(struct report *report, struct section *section)
{
	struct processor **all = table_values(&processors, by_number);
	uint64_t busy = 0, switches = 0;

	for (struct processor **each = all; *each; each++) {
		struct processor *processor = *each;

		end_loss(report, processor, report->end);
		end_open_run(report, processor, report->last);
		busy += processor->busy_ns;
		switches += processor->switches;
	}
	section->figure = xstrdup(DURATION(busy));
	section->figure_label = xasprintf("of CPU time, %.2f CPUs on average",
					  (double)busy / MAX(report->end - report->begin, 1));
	section->summary = xasprintf("%s used %s %s, with %s context switch%s.",
				     report->machine->scoped ? "The followed threads" : "Threads",
				     section->figure, section->figure_label, COUNT(switches),
				     switches == 1 ? "" : "es");
	list_threads(report, section);
	list_processors(section, all);
	free(all);
}

const struct analysis cpu_analysis = {
	.key = "cpu",
	.title = "CPU time",
	.events = { "sched_switch" },
	.needs = "-e sched_switch",
	.if_lossy = "Unsure: time during which events were lost is counted for no thread.",
	.looks_back = true,
	.step = step,
	.finish = finish,
};
