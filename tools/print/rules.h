/* SPDX-License-Identifier: GPL-2.0 */
/* The patterns of -e and -s, as "spoor record" takes them, applied to what a trace declares. */
#ifndef SPOOR_PRINT_RULES_H
#define SPOOR_PRINT_RULES_H

#include "tools/model/input.h"
#include "tools/select/select.h"

struct rules {
	struct spoor_selection typed;
	struct rule *items;
	size_t count;
	bool narrowed; /* only what some pattern names is taken */
};

/* Takes an option's value, and ends the program if it makes no sense. */
void rules_add(struct rules *rules, const char *patterns, bool calls);

/* Follows the last rules_add(). Ends the program if a pattern matches nothing that is declared. */
void rules_resolve(struct rules *rules, const struct input *input);

/* @by_default says whether the event is taken if no pattern names it and none narrows the choice. */
bool rules_take(const struct rules *rules, const char *system, const char *name, bool by_default);

#endif
