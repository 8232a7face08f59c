// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <stdlib.h>

#include "tools/common/parse.h"
#include "tools/model/thread_choice.h"

void numbers_add(struct numbers *numbers, const char *command, const char *option, const char *list,
		 unsigned int max)
{
	struct spoor_error error;
	struct numbers more;

	if (parse_list(list, max, &more.items, &more.count, &error))
		die_usage(command, "%s: %s", option, error.text);
	for (size_t i = 0; i < more.count; i++)
		*APPEND(numbers->items, numbers->count) = more.items[i];
	free(more.items);
}

/* Threads' names may have spaces, so only commas part them. */
void choice_add_threads(struct thread_choice *choice, const char *command, char *list)
{
	choice->narrowed = true;
	while (list) {
		char *word = strsep(&list, ",");

		word += strspn(word, " ");
		if (word[strspn(word, "0123456789 ")])
			*APPEND(choice->names, choice->nr_names) = word;
		else
			numbers_add(&choice->tids, command, "--thread", word, INT_MAX);
	}
}

void choice_add_processes(struct thread_choice *choice, const char *command, const char *list)
{
	choice->narrowed = true;
	numbers_add(&choice->pids, command, "--pid", list, INT_MAX);
}

bool numbers_contain(const struct numbers *numbers, unsigned int number)
{
	for (size_t i = 0; i < numbers->count; i++)
		if (numbers->items[i] == number)
			return true;
	return false;
}

bool choice_names(const struct thread_choice *choice, const struct thread *thread)
{
	for (size_t i = 0; i < choice->nr_names; i++)
		if (!strcmp(choice->names[i], thread->name) ||
		    !fnmatch(choice->names[i], thread->name, 0))
			return true;
	return numbers_contain(&choice->tids, thread->tid) ||
	       numbers_contain(&choice->pids, thread->pid ?: thread->tid);
}
