// SPDX-License-Identifier: GPL-2.0
/* Where the samples fell: by process, and by function with and without what it calls. */
#include <stdlib.h>

#include "tools/model/sample.h"
#include "tools/report/analysis.h"
#include "tools/stack/call_tree.h"

#define MAX_PROFILE_ROWS (1 << 18)

/* A process that execs is another from then on. It has no padding, since it is a key. */
struct program {
	int pid;
	char name[KERNEL_NAME_SIZE];
};

struct process_profile {
	struct program program;
	uint64_t samples, time, kernel_time, whole;
};

struct function_profile {
	const struct process_profile *process;
	const struct function *function;
	uint64_t own, total, own_samples, total_samples;
	uint64_t last_sample; /* a function that recurses counts once in each */
};

static struct table processes, functions;
static struct call_tree tree;
static uint64_t nr_samples, nr_overruns, nr_unsure, nr_unlisted, ends[NR_STACK_ENDS];

static bool takes(const struct kind *kind)
{
	return kind->role == ROLE_SAMPLE;
}

/* Threads may have names of their own, and their process goes by its leader's. */
static struct process_profile *find_process(const struct event *event, const struct stack *stack)
{
	struct program program = { stack->pid ?: has_tid(event) ? event->thread->tid : 0 };
	const struct thread *leader = threads_find(&event->machine->threads, program.pid);
	struct process_profile *process;

	snprintf(program.name, sizeof(program.name), "%s",
		 leader && *leader->name ? leader->name : sample_name(event));
	process = table_get(&processes, &program, sizeof(program), sizeof(*process));
	process->program = program;
	return process;
}

static void add_function(const struct process_profile *process, const struct function *function,
			 bool is_own, uint64_t period)
{
	const void *key[] = { process, function };
	struct function_profile *row = table_find(&functions, key, sizeof(key));

	if (!row && functions.count == MAX_PROFILE_ROWS) {
		nr_unlisted += is_own;
		return;
	}
	row = row ?: table_get(&functions, key, sizeof(key), sizeof(*row));
	if (row->last_sample == nr_samples)
		return;
	row->process = process;
	row->function = function;
	row->last_sample = nr_samples;
	row->own += is_own ? period : 0;
	row->own_samples += is_own;
	row->total += period;
	row->total_samples++;
}

static void step(struct report *report, const struct event *event)
{
	uint64_t period = event_number(event, KEY(period));
	struct process_profile *process;
	const struct stack *stack;

	if (is_excluded(report->machine, event->thread))
		return;
	stack = stack_of(event);
	process = find_process(event, stack);
	nr_samples++;
	nr_overruns += event_number(event, KEY(overruns));
	nr_unsure += !!stack->first_unsure;
	ends[stack->end]++;
	process->samples++;
	process->time += period;
	process->kernel_time += stack->nr_kernel ? period : 0;
	process->whole += stack->end == STACK_WHOLE;
	for (size_t i = 0; i < stack->count - !!stack->end; i++)
		add_function(process, stack->frames[i]->function, !i, period);
	if (report->timeline)
		call_tree_add(&tree, call_tree_root(&tree, process->program.name), stack, period);
}

static int by_time(const void *left, const void *right)
{
	const struct process_profile *a = left, *b = right;

	return DESCENDING(a->time, b->time) ?: a->program.pid - b->program.pid;
}

static int by_name(const struct function_profile *a, const struct function_profile *b)
{
	return by_time(a->process, b->process) ?: strcmp(a->function->name, b->function->name);
}

static int by_own(const void *left, const void *right)
{
	const struct function_profile *a = left, *b = right;

	return DESCENDING(a->own, b->own) ?: DESCENDING(a->total, b->total) ?: by_name(a, b);
}

static int by_total(const void *left, const void *right)
{
	const struct function_profile *a = left, *b = right;

	return DESCENDING(a->total, b->total) ?: DESCENDING(b->own, a->own) ?: by_name(a, b);
}

/* Return: the time of them all. */
static uint64_t list_processes(struct section *section)
{
	static const struct column columns[] = {
		{ "name", "process", CELL_TEXT },
		{ "pid", "pid", CELL_ID },
		{ "samples", "samples", CELL_COUNT },
		{ "time_ns", "time", CELL_DURATION },
		{ "kernel_share", "in the kernel", CELL_SHARE },
		{ "whole_share", "whole stacks", CELL_SHARE },
		{},
	};
	struct sheet *sheet = section_add_sheet(section, "processes", "By process", columns);
	struct process_profile **all = table_values(&processes, by_time);
	uint64_t time = 0;

	for (struct process_profile **each = all; *each; each++) {
		sheet_add_name(sheet, (*each)->program.name);
		sheet_add_id(sheet, (*each)->program.pid ?: -1);
		sheet_add_number(sheet, (*each)->samples);
		sheet_add_number(sheet, (*each)->time);
		sheet_add_share(sheet, (*each)->kernel_time, (*each)->time);
		sheet_add_share(sheet, (*each)->whole, (*each)->samples);
		time += (*each)->time;
	}
	free(all);
	return time;
}

static void add_row(struct sheet *sheet, const struct function_profile *row)
{
	sheet_add_name(sheet, row->process->program.name);
	sheet_add_id(sheet, row->process->program.pid ?: -1);
	sheet_add_number(sheet, row->own);
	sheet_add_share(sheet, row->own, row->process->time);
	sheet_add_number(sheet, row->own_samples);
	sheet_add_number(sheet, row->total);
	sheet_add_share(sheet, row->total, row->process->time);
	sheet_add_number(sheet, row->total_samples);
	sheet_add_text(sheet, row->function->object->name);
	sheet_add_text(sheet, row->function->object->path);
	sheet_add_name(sheet, row->function->object->build_id);
	sheet_add_text(sheet, row->function->name);
}

/* Return: the first of those listed, or NULL. */
static const struct function_profile *list_functions(struct section *section, const char *key,
						     const char *title, bool own)
{
	static const struct column columns[] = {
		{ "process", "process", CELL_TEXT },
		{ "pid", "pid", CELL_ID },
		{ "own_ns", "own", CELL_DURATION },
		{ "own_share", "of process", CELL_SHARE },
		{ "own_samples", NULL, CELL_COUNT },
		{ "total_ns", "total", CELL_DURATION },
		{ "total_share", "of process", CELL_SHARE },
		{ "total_samples", NULL, CELL_COUNT },
		{ "", "in", CELL_TEXT },
		{ "binary", NULL, CELL_TEXT },
		{ "build_id", NULL, CELL_TEXT },
		{ "function", "function", CELL_TEXT },
		{},
	};
	struct sheet *sheet = section_add_sheet(section, key, title, columns);
	struct function_profile **all = table_values(&functions, own ? by_own : by_total);
	const struct function_profile *first = *all;

	for (struct function_profile **each = all; *each && (!own || (*each)->own); each++)
		add_row(sheet, *each);
	if (nr_unlisted)
		sheet->note =
			document_printf("%s samples fell in functions beyond the limit of rows.",
					COUNT(nr_unlisted));
	free(all);
	return first;
}

static void add_caveats(struct section *section)
{
	for (enum stack_end end = STACK_WHOLE + 1; end < NR_STACK_ENDS; end++)
		if (ends[end] * 100 >= nr_samples && ends[end])
			section_add_caveat(
				section,
				"%s of the stacks end in %s, so their outer functions' totals are too low.%s",
				COUNT(ends[end]), stack_end_text(end),
				end == STACK_CUT ? " Record with a larger --ustack." : "");
	if (nr_unsure)
		section_add_caveat(
			section,
			"%s of the stacks rest on frame pointers alone in part, and may lack a caller.",
			COUNT(nr_unsure));
	if (nr_overruns * 100 >= nr_samples && nr_overruns)
		section_add_caveat(
			section,
			"%s more samples were due while interrupts were off or the machine stood still, and were not taken.",
			COUNT(nr_overruns));
}

static void finish(struct report *report, struct section *section)
{
	const struct function_profile *top = list_functions(section, "functions", "By own time",
							    true);
	uint64_t time;

	list_functions(section, "totals", "By total time, with what each calls", false);
	time = list_processes(section);
	section->summary = "No sample fell on a thread that ran.";
	if (!top)
		return;
	section->summary = document_printf(
		"%s sample%s stand for about %s of CPU time. The most fell in %s, in %s.",
		COUNT(nr_samples), plural(nr_samples), DURATION(time), top->function->name,
		top->process->program.name);
	section->figure = document_printf("%.0f%%", 100.0 * top->own / (time ?: 1));
	section->figure_label = "of samples in one function";
	add_caveats(section);
	call_tree_sort(&tree.top);
	section->flames = tree.top.total ? &tree : NULL;
}

static void reset(struct report *report)
{
	table_clear(&processes, NULL);
	table_clear(&functions, NULL);
	memset(ends, 0, sizeof(ends));
	nr_samples = 0;
	nr_overruns = 0;
	nr_unsure = 0;
	nr_unlisted = 0;
}

const struct analysis profile_analysis = {
	.key = "profile",
	.title = "Profile",
	.events = { "sample" },
	.needs = "-F 99",
	.uses = "sample",
	.if_unsure = "Unsure: some samples may be missing.",
	.takes = takes,
	.step = step,
	.finish = finish,
	.reset = reset,
};
