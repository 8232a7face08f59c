/* SPDX-License-Identifier: GPL-2.0 */
/* The threads that -t and -p select. */
#ifndef SPOOR_MODEL_THREAD_CHOICE_H
#define SPOOR_MODEL_THREAD_CHOICE_H

#include "tools/model/thread.h"

struct numbers {
	unsigned int *items;
	size_t count;
};

/* All zeroes selects every thread. */
struct thread_choice {
	bool narrowed;
	char **names; /* as patterns */
	size_t nr_names;
	struct numbers tids, pids;
};

/* These take the value of one of a command's options, and end the program if it makes no sense. */
void numbers_add(struct numbers *numbers, const char *command, const char *option, const char *list,
		 unsigned int max);
void choice_add_threads(struct thread_choice *choice, const char *command, char *list);
void choice_add_processes(struct thread_choice *choice, const char *command, const char *list);

bool numbers_contain(const struct numbers *numbers, unsigned int number);
bool choice_names(const struct thread_choice *choice, const struct thread *thread);

/* @thread may be NULL. */
static inline bool choice_takes(const struct thread_choice *choice, const struct thread *thread)
{
	return !choice->narrowed || (thread && choice_names(choice, thread));
}

#endif
