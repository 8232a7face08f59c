// SPDX-License-Identifier: GPL-2.0
/* The time that threads spent off the CPUs, by cause, with idle waiting apart. */
#include <stdlib.h>

#include "tools/report/analysis.h"
#include "tools/stack/call_tree.h"
#include "tools/waits/off_cpu.h"

#define MAX_WAIT_ROWS (1 << 17)

/* Each table uses some of these members as its key. It has no padding. */
struct row_key {
	uint64_t address;
	const struct call_node *stack;
	int pid, tid, waker_tid;
	enum cause cause;
};

struct row {
	struct row_key key;
	uint64_t count, total, max;

	/* Of the longest wait */
	char name[KERNEL_NAME_SIZE], waker_name[KERNEL_NAME_SIZE];
	const char *call;
	char *subject;
};

static struct table causes, threads, futexes, stacks, idlers;
static struct call_tree tree;
static uint64_t busy_ns, idle_ns, nr_unlisted, nr_cut;

static void add_to(struct table *table, struct row_key key, const struct off_cpu *period,
		   uint64_t ns)
{
	struct row *row = table_find(table, &key, sizeof(key));
	const char *subject;

	if (!row && table->count == MAX_WAIT_ROWS) {
		nr_unlisted++;
		return;
	}
	row = row ?: table_get(table, &key, sizeof(key), sizeof(*row));
	row->count++;
	row->total += ns;
	if (ns <= row->max)
		return;
	row->key = key;
	row->max = ns;
	memcpy(row->name, period->thread->name, KERNEL_NAME_SIZE - 1);
	memcpy(row->waker_name, period->waker.name, KERNEL_NAME_SIZE);
	if (key.cause >= CAUSE_CPU)
		return;
	subject = off_cpu_subject(period);
	row->call = period->call_name;
	free(row->subject);
	row->subject = subject ? xstrdup(subject) : NULL;
}

static void add_futex(const struct off_cpu *period, uint64_t ns)
{
	const struct waker *waker = &period->waker;
	struct row_key key = {
		.address = period->arguments.address,
		.pid = period->thread->pid,
		.tid = period->thread->tid,
		.waker_tid = waker->kind == WAKER_THREAD && !waker->doubt ? waker->tid : NO_TID,
	};

	add_to(&futexes, key, period, ns);
}

static void add_time(const struct off_cpu *period, enum cause cause, uint64_t ns)
{
	struct row_key key = { .cause = cause };

	if (!ns)
		return;
	busy_ns += ns;
	add_to(&causes, key, period, ns);
	key.tid = period->thread->tid;
	add_to(&threads, key, period, ns);
	if (cause == CAUSE_LOCK && period->arguments.address)
		add_futex(period, ns);
	if (!period->stack)
		return;
	key.tid = 0;
	key.stack = call_tree_add(&tree, call_tree_root(&tree, period->thread->name), period->stack,
				  ns);
	add_to(&stacks, key, period, ns);
}

/* The recorder's own calls are not in the trace, so nothing else tells that it waits for events. */
static bool is_idle(const struct report *report, const struct off_cpu *period)
{
	return period->idle || (period->state == STATE_INTERRUPTIBLE &&
				is_recorder(report->machine, period->thread));
}

static void take_period(void *data, const struct off_cpu *period)
{
	const struct report *report = data;
	uint64_t blocked = time_since_origin(report, period->out, period->woken);

	if (!choice_takes(report->threads, period->thread) ||
	    is_excluded_process(report->machine, period->thread->pid))
		return;
	if (blocked && is_idle(report, period)) {
		idle_ns += blocked;
		add_to(&idlers, (struct row_key){ .tid = period->thread->tid }, period, blocked);
	} else {
		nr_cut += period->cut && period->out > report->origin;
		add_time(period, period->cause, blocked);
	}
	add_time(period, runnable_cause(period),
		 time_since_origin(report, period->woken, period->in));
}

static struct off_cpu_tracker tracker = { take_period };

static void step(struct report *report, const struct event *event)
{
	tracker.data = report;
	tracker.wakers.from = report->from;
	off_cpu_follow(&tracker, event);
}

void waits_end_thread(struct thread *thread)
{
	off_cpu_end_thread(&tracker, thread);
}

static int by_total(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return DESCENDING(a->total, b->total)  ?:
		       a->key.tid - b->key.tid ?:
						 (int)(a->key.cause - b->key.cause);
}

static void add_cause(struct sheet *sheet, const struct row *row)
{
	sheet_add_text(sheet, cause_key(row->key.cause));
	sheet_add_text(sheet, cause_text(row->key.cause));
}

static void add_figures(struct sheet *sheet, const struct row *row)
{
	sheet_add_number(sheet, row->count);
	sheet_add_number(sheet, row->total);
	sheet_add_number(sheet, row->max);
}

static void add_thread(struct sheet *sheet, const struct row *row)
{
	sheet_add_name(sheet, row->name);
	sheet_add_id(sheet, row->key.tid);
}

static void add_call(struct sheet *sheet, const struct row *row)
{
	sheet_add_text(sheet, row->call);
	sheet_add_text(sheet, row->subject);
}

static const struct column cause_columns[] = {
	{ "cause", NULL, CELL_TEXT },
	{ "", "waited for", CELL_TEXT },
	{ "count", "waits", CELL_COUNT },
	{ "total_ns", "total", CELL_DURATION },
	{ "max_ns", "max", CELL_DURATION },
	{ "share", "share", CELL_SHARE },
	{},
};

static void fill_cause(struct sheet *sheet, const struct row *row)
{
	add_cause(sheet, row);
	add_figures(sheet, row);
	sheet_add_share(sheet, row->total, busy_ns);
}

static const struct column thread_columns[] = {
	{ "thread", "thread", CELL_TEXT },  { "tid", "tid", CELL_ID },
	{ "cause", NULL, CELL_TEXT },	    { "", "waited for", CELL_TEXT },
	{ "count", "waits", CELL_COUNT },   { "total_ns", "total", CELL_DURATION },
	{ "max_ns", "max", CELL_DURATION }, { "call", "longest in", CELL_TEXT },
	{ "on", "on", CELL_TEXT },	    {},
};

static void fill_thread(struct sheet *sheet, const struct row *row)
{
	add_thread(sheet, row);
	add_cause(sheet, row);
	add_figures(sheet, row);
	add_call(sheet, row);
}

static const struct column futex_columns[] = {
	{ "address", "futex", CELL_TEXT },     { "pid", "pid", CELL_ID },
	{ "thread", "waiter", CELL_TEXT },     { "tid", "tid", CELL_ID },
	{ "count", "waits", CELL_COUNT },      { "total_ns", "total", CELL_DURATION },
	{ "max_ns", "max", CELL_DURATION },    { "released_by", "released by", CELL_TEXT },
	{ "released_by_tid", "tid", CELL_ID }, {},
};

static void fill_futex(struct sheet *sheet, const struct row *row)
{
	sheet_add_text(sheet, row->subject);
	sheet_add_id(sheet, row->key.pid ?: -1);
	add_thread(sheet, row);
	add_figures(sheet, row);
	sheet_add_name(sheet, row->key.waker_tid == NO_TID ? "" : row->waker_name);
	sheet_add_id(sheet, row->key.waker_tid);
}

static const struct column stack_columns[] = {
	{ "thread", "thread", CELL_TEXT },
	{ "cause", NULL, CELL_TEXT },
	{ "", "waited for", CELL_TEXT },
	{ "count", "waits", CELL_COUNT },
	{ "total_ns", "total", CELL_DURATION },
	{ "max_ns", "max", CELL_DURATION },
	{ "stack", NULL, CELL_TEXT },
	{ "", "where", CELL_TEXT },
	{},
};

static void fill_stack(struct sheet *sheet, const struct row *row)
{
	sheet_add_name(sheet, row->name);
	add_cause(sheet, row);
	add_figures(sheet, row);
	sheet_add_text(sheet, call_path_text(row->key.stack));
	sheet_add_text(sheet, call_path_brief(row->key.stack));
}

static const struct column idle_columns[] = {
	{ "thread", "thread", CELL_TEXT },  { "tid", "tid", CELL_ID },
	{ "count", "waits", CELL_COUNT },   { "total_ns", "total", CELL_DURATION },
	{ "max_ns", "max", CELL_DURATION }, { "call", "longest in", CELL_TEXT },
	{ "on", "on", CELL_TEXT },	    {}
};

static void fill_idle(struct sheet *sheet, const struct row *row)
{
	add_thread(sheet, row);
	add_figures(sheet, row);
	add_call(sheet, row);
}

/* Return: the first row, or NULL. */
static const struct row *list(struct sheet *sheet, const struct table *table,
			      void (*fill)(struct sheet *sheet, const struct row *row))
{
	struct row **all = table_values(table, by_total), *first = *all;

	for (struct row **each = all; *each; each++)
		fill(sheet, *each);
	free(all);
	return first;
}

static void add_caveats(const struct machine *machine, struct section *section)
{
	if (!has_all_switches(machine) && tracker.has_threadless_waits)
		section_add_doubt(
			section,
			"Waits that do not say which thread made them are not counted. Record with -x tid.");
	else if (!has_all_switches(machine))
		section_add_doubt(
			section,
			"Without all of sched_switch, only the waits that -w recorded are counted.");
	else if (!machine->wakeups)
		section_add_caveat(
			section,
			"Without sched_waking, the time after a wake-up counts as blocked, and not as waiting for a CPU.");
	if (nr_cut)
		section_add_doubt(section, "The trace lacks the beginning of %s of these waits.",
				  COUNT(nr_cut));
	if (nr_unlisted)
		section_add_caveat(section,
				   "Some waits are beyond the limit of %s rows in a table.",
				   COUNT(MAX_WAIT_ROWS));
	if (!machine_records(machine, "wait"))
		section_add_caveat(
			section,
			"Record with -w 10ms for the stacks of long waits, and to tell a cgroup's limit from a busy CPU.");
}

static void finish(struct report *report, struct section *section)
{
	const struct row *top;

	/* A wait counts whole in the interval in which it ends, since only that tells its cause. */
	if (!report->goes_on)
		off_cpu_finish(&tracker, report->machine, report->last);
	top = list(section_add_sheet(section, "causes", "By cause", cause_columns), &causes,
		   fill_cause);
	list(section_add_sheet(section, "threads", "By thread and cause", thread_columns), &threads,
	     fill_thread);
	list(section_add_sheet(section, "futexes", "Futexes", futex_columns), &futexes, fill_futex);
	list(section_add_sheet(section, "stacks", "By stack", stack_columns), &stacks, fill_stack);
	list(section_add_sheet(section, "idle", "Idle waiting", idle_columns), &idlers, fill_idle);
	add_caveats(report->machine, section);
	section->summary = "No thread was seen to wait, other than for something to do.";
	if (!top)
		return;
	section->summary = document_printf(
		"Threads were held up for %s in all, and for %s of that by %s. They were idle for another %s.",
		DURATION(busy_ns), DURATION(top->total), cause_text(top->key.cause),
		DURATION(idle_ns));
	section->figure = document_printf("%s", DURATION(top->total));
	section->figure_label = document_printf("waiting for %s", cause_text(top->key.cause));
	call_tree_sort(&tree.top);
	section->flames = tree.top.total ? &tree : NULL;
}

static void release_row(void *row)
{
	free(((struct row *)row)->subject);
}

static void reset(struct report *report)
{
	struct table *tables[] = { &causes, &threads, &futexes, &stacks, &idlers, NULL };

	for (size_t i = 0; tables[i]; i++)
		table_clear(tables[i], release_row);
	call_tree_clear(&tree);
	busy_ns = 0;
	idle_ns = 0;
	nr_unlisted = 0;
	nr_cut = 0;
}

const struct analysis waits_analysis = {
	.key = "waits",
	.title = "Waits",
	.events = { "@(wait|sched_switch)" },
	.needs = "-w 10ms",
	.uses = "@(wait|sched_switch|sched_waking)",
	.if_unsure = "Unsure: totals may be too low.",
	.takes = off_cpu_takes,
	.all_threads = true,
	.looks_back = true,
	.reaches_back = true,
	.step = step,
	.finish = finish,
	.reset = reset,
};
