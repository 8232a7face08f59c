/* SPDX-License-Identifier: GPL-2.0 */
/* Which events "spoor print" shows. Each list that is not empty narrows them. */
#ifndef SPOOR_PRINT_SELECTION_H
#define SPOOR_PRINT_SELECTION_H

#include "tools/model/input.h"

struct pattern {
	char *text;
	bool negated;
	bool call; /* matches only system calls */
};

struct numbers {
	unsigned int *items;
	size_t count;
};

struct selection {
	struct pattern *patterns;
	size_t nr_patterns;
	char **names; /* of threads, as patterns */
	size_t nr_names;
	struct numbers tids, pids, cpus;
	bool failed, state;
};

/* These take an option's value, and end the program if it makes no sense. */
void selection_add_events(struct selection *selection, char *list, bool calls);
void selection_add_threads(struct selection *selection, char *list);
void selection_add_numbers(struct numbers *numbers, const char *option, const char *list,
			   unsigned int max);

/* Ends the program if a pattern matches nothing that was to be recorded. */
void selection_check(const struct selection *selection, const struct input *input);

bool selection_takes(const struct selection *selection, const struct event *event);

#endif
