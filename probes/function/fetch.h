/* SPDX-License-Identifier: GPL-2.0 */
/* The values that a function's events record. */
#ifndef SPOOR_FETCH_H
#define SPOOR_FETCH_H

#include "module/event.h"

/**
 * struct fetch_input - what fetches start from
 * @values: the arguments, or the result
 * @unknown: a bit for each of them that could not be had
 * @in_user: every pointer is one of user space
 * @fault: set to an address of user space that could not be read
 */
struct fetch_input {
	unsigned long values[SPOOR_MAX_ARGUMENTS];
	u32 unknown;
	bool in_user;
	unsigned long fault;
};

/**
 * struct fetch_plan - how to fill the fields of one event; all zero for none
 * @steps: one for each fetch
 * @nr_steps: how many
 * @fields_size: the bytes that they take in the fixed part
 * @text_size: the most that they take after it
 */
struct fetch_plan {
	struct fetch_step *steps;
	u32 nr_steps;
	u32 fields_size;
	u32 text_size;
};

int fetch_plan_add(struct fetch_plan *plan, struct spoor_source *source,
		   const struct spoor_fetch *fetch, u32 nr_values);
void fetch_plan_free(struct fetch_plan *plan);
char *fetch_run(const struct fetch_plan *plan, struct fetch_input *input, char *fields, char *text);

#endif
