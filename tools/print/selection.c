// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>

#include "tools/common/format.h"
#include "tools/print/selection.h"

void selection_add_numbers(struct numbers *numbers, const char *option, const char *list,
			   unsigned int max)
{
	struct spoor_error error;
	struct numbers more;

	if (parse_list(list, max, &more.items, &more.count, &error))
		die_usage("print", "%s: %s", option, error.text);
	for (size_t i = 0; i < more.count; i++)
		*APPEND(numbers->items, numbers->count) = more.items[i];
	free(more.items);
}

/* Threads' names may have spaces, so only commas part them. */
void selection_add_threads(struct selection *selection, char *list)
{
	while (list) {
		char *word = strsep(&list, ",");

		word += strspn(word, " ");
		if (word[strspn(word, "0123456789 ")])
			*APPEND(selection->names, selection->nr_names) = word;
		else
			selection_add_numbers(&selection->tids, "--thread", word, INT_MAX);
	}
}

static bool takes_kind(const struct selection *selection, const struct kind *kind)
{
	return rules_take(&selection->events, kind->system, kind->name,
			  selection->state || !is_state(kind));
}

static bool contains(const struct numbers *numbers, unsigned int number)
{
	for (size_t i = 0; i < numbers->count; i++)
		if (numbers->items[i] == number)
			return true;
	return false;
}

static bool takes_thread(const struct selection *selection, const struct thread *thread)
{
	if (!thread)
		return false;
	for (size_t i = 0; i < selection->nr_names; i++)
		if (!strcmp(selection->names[i], thread->name) ||
		    !fnmatch(selection->names[i], thread->name, 0))
			return true;
	return contains(&selection->tids, thread->tid) ||
	       contains(&selection->pids, thread->pid ?: thread->tid);
}

bool selection_takes(const struct selection *selection, const struct event *event)
{
	struct kind *kind = event->kind;

	if (selection->cpus.count && !contains(&selection->cpus, event->cpu))
		return false;
	/* Nobody knows what was lost, so it may have been wanted. */
	if (event->type != EVENT_RECORD)
		return true;

	if (kind->verdict == UNDECIDED)
		kind->verdict = takes_kind(selection, kind) ? SELECTED : REJECTED;
	if (kind->verdict == REJECTED)
		return false;
	if (selection->failed &&
	    (kind->role != ROLE_CALL_EXIT || !is_error(event_number(event, KEY(ret)))))
		return false;
	if (!selection->nr_names && !selection->tids.count && !selection->pids.count)
		return true;
	return takes_thread(selection, event->thread) || takes_thread(selection, event->target);
}
