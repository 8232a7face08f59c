/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Patterns, and a selection of them: the -e, -s, -k and -u options of one channel with their filters.
 * Functions that can fail return 0 or -1.
 */
#ifndef SPOOR_SELECT_PATTERN_H
#define SPOOR_SELECT_PATTERN_H

#include "tools/trace/source.h"

/**
 * struct spoor_pattern - a name or a wildcard
 * @text: as typed, less any '!'
 * @system: a tracepoint's system, or NULL if none was given
 * @name: the rest
 * @filter: of its option, or NULL
 * @probe: which option it came with
 * @option: counts the selection's options
 * @negated: it takes away what it matches
 * @wild: it has a wildcard
 * @implied: nobody typed it; it is the '*' before a leading '!'
 * @matched: something has matched it
 * @functions: for -k and -u, the names of the sources that it stands for, once it has been bound
 * @nr_functions: how many
 */
struct spoor_pattern {
	char *text;
	char *system;
	char *name;
	char *filter;
	enum spoor_probe_id probe;
	unsigned int option;
	bool negated;
	bool wild;
	bool implied;
	bool matched;
	const char **functions;
	size_t nr_functions;
};

/* How a pattern fits a name. The better fit decides on an event's filter. */
enum spoor_fit {
	SPOOR_FIT_NONE,
	SPOOR_FIT_WILD,
	SPOOR_FIT_EXACT
};

/* @name is "system:event" for a pattern of -e, and a plain name for the others. */
enum spoor_fit spoor_pattern_fit(const struct spoor_pattern *pattern, const char *name);

/* Whether a pattern of -e asks for tracefs's syscalls:* in so many words. */
bool spoor_pattern_means_syscalls(const struct spoor_pattern *pattern);

/* How a pattern of -e fits a system call, by either of tracefs's names for it. */
enum spoor_fit spoor_pattern_fit_call(const struct spoor_pattern *pattern, const char *call);

/* Zeroed, it is empty. */
struct spoor_selection {
	struct spoor_pattern *patterns;
	size_t nr_patterns;
	unsigned int nr_options;
};

/*
 * Adds one option's value, reading any @FILE now. @probe is SPOOR_PROBE_TRACEPOINT for -e,
 * SPOOR_PROBE_SYSCALL for -s (which covers 32-bit calls too), SPOOR_PROBE_KPROBE for -k or
 * SPOOR_PROBE_UPROBE for -u.
 */
int spoor_selection_add(struct spoor_selection *selection, enum spoor_probe_id probe,
			const char *patterns, struct spoor_error *error);

/* Gives the option added last a filter, whose syntax is checked now. A second is joined by &&. */
int spoor_selection_filter(struct spoor_selection *selection, const char *text,
			   struct spoor_error *error);

/* A pattern that has matched nothing in any spoor_selection_resolve() so far, or NULL. */
const char *spoor_selection_unmatched(const struct spoor_selection *selection);

/* Whether a module loaded later could add to the selection. */
bool spoor_selection_follows_modules(const struct spoor_selection *selection);

/* Whether it takes this line of available_events, whatever serves it. For "spoor list". */
bool spoor_selection_matches(struct spoor_selection *selection, const char *name);

/* Whether one of its patterns is just this word. */
bool spoor_selection_names(const struct spoor_selection *selection, const char *word);

/* Whether one of its patterns, other than those that take away, has this in it. */
bool spoor_selection_mentions(const struct spoor_selection *selection, const char *part);

void spoor_selection_free(struct spoor_selection *selection);

#endif
