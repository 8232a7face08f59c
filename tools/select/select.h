/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the sources that a selection comes to. docs/filters.md has the rules. */
#ifndef SPOOR_SELECT_SELECT_H
#define SPOOR_SELECT_SELECT_H

#include "tools/catalog/catalog.h"
#include "tools/select/filter.h"
#include "tools/select/pattern.h"

struct spoor_choice {
	const struct spoor_source *source;
	struct spoor_filter filter;
	bool by_wildcard;
};

/* A name that matches nothing is no error: for a list that suits many kernels. */
#define SPOOR_SELECT_OPTIONAL (1U << 0)
/* As that, and a source that its filter does not fit is left out, with a message(): for modules. */
#define SPOOR_SELECT_AGAIN (1U << 1)

/*
 * Finds the functions of -k and -u, and gives them their values to fetch. A function has the same
 * fields in every channel, so bind all selections before any is resolved. Returns 0 or -1.
 */
int spoor_selection_bind(struct spoor_selection *selection, struct spoor_catalog *catalog,
			 struct spoor_error *error);

/**
 * spoor_selection_resolve() - find the sources and compile their filters
 * @selection: what is wanted
 * @catalog: what there is
 * @flags: SPOOR_SELECT_*
 * @choices: the result, for spoor_choices_free(). Each source comes once, in the order in which
 *	to give out ids: kprobes, uprobes, tracepoints, system calls, 32-bit system calls.
 * @error: why not, with a suggestion for a misspelt name
 *
 * A wildcard for tracepoints may match nothing yet, since a module may bring them. That is told
 * with message(), as are tracepoints that a wildcard matches and this kernel cannot serve, and a
 * filter's tests that always give the same answer. A selection that can never choose anything fails.
 *
 * Return: the number of choices, or -1.
 */
int spoor_selection_resolve(struct spoor_selection *selection, struct spoor_catalog *catalog,
			    unsigned int flags, struct spoor_choice **choices,
			    struct spoor_error *error);

void spoor_choices_free(struct spoor_choice *choices, int count);

#endif
