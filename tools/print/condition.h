/* SPDX-License-Identifier: GPL-2.0 */
/* The filter of "spoor print -f": the recorder's language, run on recorded events. */
#ifndef SPOOR_PRINT_CONDITION_H
#define SPOOR_PRINT_CONDITION_H

#include "tools/model/input.h"

/* Of one test on one event. */
enum outcome {
	OUTCOME_NONE, /* the event lacks the field, or its value is not known */
	OUTCOME_FALSE,
	OUTCOME_TRUE,
};

/* All zeroes passes every event. */
struct condition {
	char *text;
	struct expr *expr;
	const struct expr **tests; /* from left to right */
	size_t nr_tests;
};

/* Takes the value of -f, which must pass as well as any earlier one. A bad one ends the program. */
void condition_add(struct condition *condition, const char *text);

/* Ends the program if some test suits none of the events that the open traces declare. */
void condition_check(const struct condition *condition, const struct input *input);

/**
 * condition_passes() - run the filter on a record
 * @condition: which is not all zeroes
 * @event: the record
 * @outcomes: an enum outcome for each test. Those that are none are filled in, so that a call's
 *            exit can go on from its entry.
 *
 * Return: whether every test has an outcome, and the filter is true.
 */
bool condition_passes(const struct condition *condition, const struct event *event,
		      unsigned char *outcomes);

#endif
