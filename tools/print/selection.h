/* SPDX-License-Identifier: GPL-2.0 */
/* Which events "spoor print" shows. Each list that is not empty narrows them. */
#ifndef SPOOR_PRINT_SELECTION_H
#define SPOOR_PRINT_SELECTION_H

#include "tools/model/input.h"
#include "tools/print/rules.h"

struct numbers {
	unsigned int *items;
	size_t count;
};

struct selection {
	struct rules events;
	char **names; /* of threads, as patterns */
	size_t nr_names;
	struct numbers tids, pids, cpus;
	bool failed, state;
};

/* These take an option's value, and end the program if it makes no sense. */
void selection_add_threads(struct selection *selection, char *list);
void selection_add_numbers(struct numbers *numbers, const char *option, const char *list,
			   unsigned int max);

bool selection_takes(const struct selection *selection, const struct event *event);

#endif
