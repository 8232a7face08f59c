// SPDX-License-Identifier: GPL-2.0
/* A relative path is made absolute if its directory is known. */
#include <limits.h>
#include <stdlib.h>

#include "tools/model/file_name.h"
#include "tools/report/analysis.h"

#define OVERHEAD 160 /* of keeping a path, roughly, in bytes */

/* Its key is a struct outcome and then the path. */
struct use {
	uint64_t count, order;
	int tid; /* of the first */
	char thread[16];
};

struct outcome {
	const char *call; /* NULL for all that open */
	int64_t result;	  /* 0 for all that succeed */
};

struct uses {
	struct table table;
	size_t memory;
	uint64_t count, unlisted;
};

static struct uses opened, failed, other_failed;
static uint64_t nr_cut;

static void count_use(struct uses *uses, struct outcome outcome, const struct event *event)
{
	char key[sizeof(outcome) + PATH_MAX];
	size_t size = sizeof(outcome);
	const char *path;
	struct use *use;

	uses->count++;
	if (!event->call || !event->call->has_path) {
		uses->unlisted++;
		return;
	}
	nr_cut += event->call->path_cut;
	memcpy(key, &outcome, size);
	path = call_path(event->call);
	size += strnlen(path, PATH_MAX);
	memcpy(key + sizeof(outcome), path, size - sizeof(outcome));

	use = table_find(&uses->table, key, size);
	if (!use && uses->memory >= MAX_PATH_MEMORY) {
		uses->unlisted++;
		return;
	}
	if (!use) {
		use = table_get(&uses->table, key, size, sizeof(*use));
		use->order = uses->count;
		use->tid = event->thread->tid;
		memcpy(use->thread, event->thread->name, sizeof(use->thread) - 1);
		uses->memory += size + OVERHEAD;
	}
	use->count++;
}

static bool takes(const struct kind *kind)
{
	return kind->role == ROLE_CALL_EXIT && (kind->path || kind->call_role == CALL_OPEN);
}

static void step(struct report *report, const struct event *event)
{
	int64_t result = event_number(event, KEY(ret));
	bool failure = is_error(result);
	struct outcome outcome;

	memset(&outcome, 0, sizeof(outcome));
	outcome.result = failure ? result : 0;
	if (event->kind->call_role == CALL_OPEN) {
		count_use(failure ? &failed : &opened, outcome, event);
	} else if (failure && event->call && event->call->has_path) {
		outcome.call = event->kind->call;
		count_use(&other_failed, outcome, event);
	}
}

static int by_count(const void *left, const void *right)
{
	const struct use *a = left, *b = right;

	return DESCENDING(a->count, b->count) ?: DESCENDING(b->order, a->order);
}

static void list_uses(const struct report *report, struct sheet *sheet, const struct uses *uses)
{
	struct use **all = table_values(&uses->table, by_count);

	for (struct use **each = all; *each; each++) {
		struct outcome outcome;

		memcpy(&outcome, table_key(*each), sizeof(outcome));
		sheet_add_number(sheet, (*each)->count);
		if (outcome.call)
			sheet_add_text(sheet, outcome.call);
		if (outcome.result)
			sheet_add_text(sheet, error_text(report, outcome.result));
		sheet_add_name(sheet, (*each)->thread);
		sheet_add_id(sheet, (*each)->tid);
		sheet_add_text(sheet, table_key(*each) + sizeof(outcome));
	}
	if (uses->unlisted)
		sheet->note = document_printf(
			"%s more came %s.", COUNT(uses->unlisted),
			uses->memory >= MAX_PATH_MEMORY ?
				"after the list was full; 'spoor print' has them all" :
				"with no path, or with no entry that is surely theirs");
	free(all);
}

static const struct column opened_columns[] = {
	{ "count", "count", CELL_COUNT },
	{ "thread", "first by", CELL_TEXT },
	{ "tid", "tid", CELL_ID },
	{ "path", "path", CELL_TEXT },
	{},
};

static const struct column failed_columns[] = {
	{ "count", "count", CELL_COUNT },    { "error", "error", CELL_TEXT },
	{ "thread", "first by", CELL_TEXT }, { "tid", "tid", CELL_ID },
	{ "path", "path", CELL_TEXT },	     {},
};

static const struct column other_columns[] = {
	{ "count", "count", CELL_COUNT },
	{ "call", "call", CELL_TEXT },
	{ "error", "error", CELL_TEXT },
	{ "thread", "first by", CELL_TEXT },
	{ "tid", "tid", CELL_ID },
	{ "path", "path", CELL_TEXT },
	{},
};

static void finish(struct report *report, struct section *section)
{
	uint64_t attempts = opened.count + failed.count;

	section->summary = document_printf("%s of %s attempt%s to open a file failed.",
					   COUNT(failed.count), COUNT(attempts), plural(attempts));
	section->figure = document_printf("%s", COUNT(failed.count));
	section->figure_label = document_printf("of %s open%s failed", COUNT(attempts),
						plural(attempts));
	if (nr_cut)
		section_add_caveat(
			section,
			"%s of the paths could not be read to their ends, and are cut short.",
			COUNT(nr_cut));
	list_uses(report, section_add_sheet(section, "failed", "Failed to open", failed_columns),
		  &failed);
	list_uses(report,
		  section_add_sheet(section, "other_failed", "Other calls that failed on a path",
				    other_columns),
		  &other_failed);
	list_uses(report, section_add_sheet(section, "opened", "Opened", opened_columns), &opened);
}

static void reset(struct report *report)
{
	struct uses *all[] = { &opened, &failed, &other_failed, NULL };

	for (size_t i = 0; all[i]; i++) {
		table_clear(&all[i]->table, NULL);
		*all[i] = (struct uses){};
	}
	nr_cut = 0;
}

const struct analysis files_analysis = {
	.key = "files",
	.title = "Files",
	.events = { "?(compat_)syscall_exit_@(open|openat|openat2|creat)" },
	.needs = "-s 'open*,creat'",
	.uses = "?(compat_)syscall_*",
	.if_unsure = "Unsure: counts may be too low, and files may be missing.",
	.takes = takes,
	.reaches_back = true,
	.step = step,
	.finish = finish,
	.reset = reset,
};
