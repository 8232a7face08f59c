/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A selection: the -e, -s and -k options of one channel with their filters, and the sources that
 * they come to. docs/filters.md has the rules. Functions return 0 or -1 unless they say otherwise.
 */
#ifndef SPOOR_SELECT_SELECT_H
#define SPOOR_SELECT_SELECT_H

#include "tools/catalog/catalog.h"
#include "tools/select/filter.h"

struct spoor_pattern;

/* Zeroed, it is empty. */
struct spoor_selection {
	struct spoor_pattern *patterns;
	size_t nr_patterns;
	unsigned int nr_options;
};

struct spoor_choice {
	const struct spoor_source *source;
	struct spoor_filter filter;
};

/*
 * Adds one option's value, reading any @FILE now. @probe is SPOOR_PROBE_TRACEPOINT for -e,
 * SPOOR_PROBE_SYSCALL for -s (which covers 32-bit calls too) or SPOOR_PROBE_KPROBE for -k.
 */
int spoor_selection_add(struct spoor_selection *selection, enum spoor_probe_id probe,
			const char *patterns, struct spoor_error *error);

/* Gives the option added last a filter, whose syntax is checked now. A second is joined by &&. */
int spoor_selection_filter(struct spoor_selection *selection, const char *text,
			   struct spoor_error *error);

/* A name that matches nothing is no error: for a list that suits many kernels. */
#define SPOOR_SELECT_OPTIONAL (1U << 0)
/* As that, and a source that its filter does not fit is left out, with a message(): for modules. */
#define SPOOR_SELECT_AGAIN (1U << 1)

/**
 * spoor_selection_resolve() - find the sources and compile their filters
 * @selection: what is wanted
 * @catalog: what there is
 * @flags: SPOOR_SELECT_*
 * @choices: the result, for spoor_choices_free(). Each source comes once, in the order in which
 *	to give out ids: kprobes, tracepoints, system calls, 32-bit system calls.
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

/* A pattern that has matched nothing in any spoor_selection_resolve() so far, or NULL. */
const char *spoor_selection_unmatched(const struct spoor_selection *selection);

/* Whether a module loaded later could add to the selection. */
bool spoor_selection_has_tracepoints(const struct spoor_selection *selection);

/* Whether it takes this line of available_events, whatever serves it. For "spoor list". */
bool spoor_selection_matches(struct spoor_selection *selection, const char *name);

/* Whether one of its patterns is just this word. */
bool spoor_selection_names(const struct spoor_selection *selection, const char *word);

/* Whether one of its patterns, other than those that take away, has this in it. */
bool spoor_selection_mentions(const struct spoor_selection *selection, const char *part);

/* Says why the kernel knows no function by @name, which may be MODULE:SYMBOL. Returns -1. */
int spoor_no_such_function(const char *name, struct spoor_error *error);

/* Says that nothing is called @pattern, and what may have been meant. Returns -1. */
int spoor_no_such_event(const struct spoor_catalog *catalog, enum spoor_probe_id probe,
			const char *pattern, struct spoor_error *error);

void spoor_choices_free(struct spoor_choice *choices, int count);
void spoor_selection_free(struct spoor_selection *selection);

#endif
