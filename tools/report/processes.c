// SPDX-License-Identifier: GPL-2.0
/* The section on processes: the failed ones, the slow ones, the tree, and the cgroups. */
#include <stdlib.h>

#include "tools/report/process_tree.h"

#define MAX_INDENT	20
#define CONTAINER_ID	64 /* hexadecimal digits */
#define SHORT_ID_LENGTH 12

struct listing {
	const struct report *report;
	bool has_cpu_times, has_cgroups;
};

struct cgroup_usage {
	uint64_t cpu_ns, processes;
};

static const struct column process_columns[] = {
	{ "pid", "pid", CELL_ID },
	{ "ppid", NULL, CELL_ID },
	{ "time", NULL, CELL_TIME },
	{ "wall_ns", "lived", CELL_DURATION },
	{ "alone_ns", "with no child", CELL_DURATION },
	{ "cpu_ns", "CPU time", CELL_DURATION },
	{ "end", "end", CELL_TEXT },
	{ "exit_code", NULL, CELL_ID },
	{ "signal", NULL, CELL_TEXT },
	{ "sender_pid", NULL, CELL_ID },
	{ "cgroup", NULL, CELL_TEXT },
	{ "name", NULL, CELL_TEXT },
	{ "command", NULL, CELL_TEXT },
	{ "", "command", CELL_TEXT },
	{},
};

static bool is_timed(const struct process *process)
{
	return process->began && process->ended;
}

static bool has_failed(const struct process *process)
{
	return process->ending == ENDING_SIGNAL || process->oom_killed ||
	       (process->ending == ENDING_EXIT && process->exit_code);
}

/* For free(). */
static char *describe_end(const struct process *process)
{
	const struct sent_signal *signal = &process->signal;

	if (process->ending == ENDING_EXIT)
		return xasprintf("exited with %d", process->exit_code);
	if (process->oom_killed)
		return xstrdup("killed by the OOM killer");
	if (process->ending != ENDING_SIGNAL)
		return xstrdup(process->ending ? "ended" : "not seen to end");
	if (!signal->sender_tid)
		return xasprintf("killed by %s%s", signal->name,
				 signal->by_kernel ? " from the kernel" : "");
	return xasprintf("killed by %s from %s[%d]", signal->name, signal->sender,
			 signal->sender_tid);
}

static void add_process(const struct listing *listing, struct sheet *sheet,
			const struct process *process, int depth)
{
	static const char bars[] = "| | | | | | | | | | | | | | | | | | | | ";
	bool killed = process->ending == ENDING_SIGNAL;
	char *end = describe_end(process);
	char *shown = xasprintf("%.*s%s%s%s", 2 * MIN(depth, MAX_INDENT), bars,
				process->command ? "" : "[", process->command ?: process->name,
				process->command ? "" : "]");

	sheet_add_id(sheet, process->pid);
	sheet_add_id(sheet, process->ppid ?: -1);
	sheet_add_known(sheet, process->began, process->began_date);
	sheet_add_known(sheet, is_timed(process), process->ended - process->began);
	sheet_add_known(sheet, is_timed(process), process->alone_ns);
	sheet_add_known(sheet, listing->has_cpu_times, process->cpu_ns);
	sheet_add_text(sheet, end);
	sheet_add_id(sheet, process->ending == ENDING_EXIT ? process->exit_code : -1);
	sheet_add_text(sheet, killed ? process->signal.name : NULL);
	sheet_add_id(sheet, killed && process->signal.sender_pid ? process->signal.sender_pid : -1);
	sheet_add_text(sheet, listing->has_cgroups ? process->cgroup : NULL);
	sheet_add_name(sheet, process->name);
	sheet_add_text(sheet, process->command);
	sheet_add_text(sheet, shown);
	free(shown);
	free(end);
}

static bool is_in_window(const struct report *report, const struct process *process)
{
	return process->chosen && (!process->ended || process->ended >= report->from);
}

/* Those that begin, end or run a program are listed, with all that are above them. */
static struct process *link_listed(const struct report *report)
{
	struct process *roots = NULL;

	for (size_t i = 0; i < process_tree.count; i++) {
		struct process *process = process_tree.all[i];

		if (is_in_window(report, process) && (process->began || process->ended ||
						      process->command || report->machine->scoped))
			for (; process && !process->listed; process = process->parent)
				process->listed = process->chosen || !report->machine->scoped;
	}
	for (size_t i = process_tree.count; i--;) {
		struct process *process = process_tree.all[i], *parent = process->parent;
		struct process **list = parent && parent->listed ? &parent->first_child : &roots;

		if (!process->listed)
			continue;
		process->next_sibling = *list;
		*list = process;
	}
	return roots;
}

static void list_tree(const struct listing *listing, struct section *section)
{
	static const struct column depth_column[] = { { "depth", NULL, CELL_ID }, {} };
	struct sheet *sheet = section_add_sheet(section, "tree", "The tree", process_columns);
	const struct process *process = link_listed(listing->report);
	int depth = 0;

	sheet_add_columns(sheet, depth_column);
	while (process) {
		add_process(listing, sheet, process, depth);
		sheet_add_id(sheet, depth);
		if (process->first_child) {
			process = process->first_child;
			depth++;
			continue;
		}
		for (; depth && !process->next_sibling; depth--)
			process = process->parent;
		process = process->next_sibling;
	}
	if (process_tree.nr_unlisted)
		sheet->note = document_printf("%s more began after the list was full.",
					      COUNT(process_tree.nr_unlisted));
}

static int by_end(const void *a, const void *b)
{
	return DESCENDING((*(struct process *const *)b)->ended,
			  (*(struct process *const *)a)->ended);
}

static int by_time_alone(const void *a, const void *b)
{
	return DESCENDING((*(struct process *const *)a)->alone_ns,
			  (*(struct process *const *)b)->alone_ns);
}

/* Lists at most @limit of those that @wanted takes, and returns how many it takes. */
static size_t list_sorted(const struct listing *listing, struct sheet *sheet,
			  bool (*wanted)(const struct process *process),
			  int (*compare)(const void *, const void *), size_t limit)
{
	struct process **found = xcalloc(process_tree.count + 1, sizeof(void *));
	size_t count = 0;

	for (size_t i = 0; i < process_tree.count; i++)
		if (is_in_window(listing->report, process_tree.all[i]) &&
		    wanted(process_tree.all[i]))
			found[count++] = process_tree.all[i];
	qsort(found, count, sizeof(void *), compare);
	for (size_t i = 0; i < MIN(count, limit); i++)
		add_process(listing, sheet, found[i], 0);
	free(found);
	return count;
}

/* "nginx.service" or "docker-0123456789ab", for free(). A container's id is cut as its tools do. */
static char *unit_of(const char *cgroup)
{
	const char *last = *basename(cgroup) ? basename(cgroup) : cgroup;

	for (const char *id = last; *id; id++)
		if (strspn(id, "0123456789abcdef") == CONTAINER_ID)
			return xstrndup(last, id - last + SHORT_ID_LENGTH);
	return xstrdup(last);
}

static int by_cpu_time(const void *left, const void *right)
{
	const struct cgroup_usage *a = left, *b = right;

	return DESCENDING(a->cpu_ns, b->cpu_ns) ?: strcmp(table_key(a), table_key(b));
}

static void list_cgroups(const struct listing *listing, struct section *section)
{
	static const struct column columns[] = {
		{ "name", "service or container", CELL_TEXT },
		{ "processes", "processes", CELL_COUNT },
		{ "cpu_ns", "CPU time", CELL_DURATION },
		{ "cgroup", "cgroup", CELL_TEXT },
		{},
	};
	struct sheet *sheet = section_add_sheet(section, "cgroups",
						"By the cgroup that each was last in", columns);
	struct cgroup_usage **all;
	struct table usages = {};

	for (size_t i = 0; listing->has_cgroups && i < process_tree.count; i++) {
		const struct process *process = process_tree.all[i];
		struct cgroup_usage *usage;

		if (!process->cgroup || !is_in_window(listing->report, process))
			continue;
		usage = table_get(&usages, process->cgroup, strlen(process->cgroup),
				  sizeof(*usage));
		usage->cpu_ns += process->cpu_ns;
		usage->processes++;
	}
	all = table_values(&usages, by_cpu_time);
	for (struct cgroup_usage **each = all; *each; each++) {
		char *unit = unit_of(table_key(*each));

		sheet_add_text(sheet, unit);
		sheet_add_number(sheet, (*each)->processes);
		sheet_add_known(sheet, listing->has_cpu_times, (*each)->cpu_ns);
		sheet_add_text(sheet, table_key(*each));
		free(unit);
	}
	free(all);
	table_clear(&usages, NULL);
}

static void finish(struct report *report, struct section *section)
{
	const struct machine *machine = report->machine;
	struct listing listing = {
		report,
		has_all_switches(machine),
		!section->unsure && declared_unfiltered(&machine->declared, "cgroup_attach_task"),
	};
	size_t failed, timed;

	failed = list_sorted(&listing,
			     section_add_sheet(section, "failed", "Failed, the earliest first",
					       process_columns),
			     has_failed, by_end, SIZE_MAX);
	timed = list_sorted(&listing,
			    section_add_sheet(section, "slowest",
					      "The longest at work with no child", process_columns),
			    is_timed, by_time_alone, MAX_WORST);
	list_tree(&listing, section);
	list_cgroups(&listing, section);
	if (!machine_records(machine, "syscall_entry_exit_group") ||
	    !machine_records(machine, "signal_deliver"))
		section_add_caveat(
			section,
			"To see how every process ended, record -s exit_group -e signal_generate,signal_deliver,mark_victim.");
	section->summary =
		document_printf("%s process%s seen from beginning to end, and %s seen to fail.",
				COUNT(timed), timed == 1 ? " was" : "es were", COUNT(failed));
	section->figure = document_printf("%s", COUNT(failed));
	section->figure_label = document_printf("process%s failed", failed == 1 ? "" : "es");
}

const struct analysis processes_analysis = {
	.key = "processes",
	.title = "Processes",
	.events = { "@(sched_process_fork|task_newtask)" },
	.needs = "-e 'task_newtask,sched_process_*,sched_switch,signal:*' -s 'execve*,exit_group'",
	.uses = "@(sched_process_@(fork|exec|exit)|sched_switch|task_newtask|signal_*|mark_victim|cgroup_attach_task|?(compat_)syscall_*_@(execve*|exit*))",
	.if_unsure =
		"Unsure: processes, their latest commands and their ends may be missing, and CPU times too low.",
	.takes = process_tree_takes,
	.all_threads = true,
	.looks_back = true,
	.reaches_back = true,
	.step = process_tree_step,
	.finish = finish,
};
