/* SPDX-License-Identifier: GPL-2.0 */
/* One pattern of a selection: pattern.c reads and matches them, select.c decides by them. */
#ifndef SPOOR_SELECT_PATTERN_H
#define SPOOR_SELECT_PATTERN_H

#include "tools/select/select.h"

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

/* In misspelt.c. Returns whether it added a suggestion to @error. */
bool spoor_suggest_for_wildcard(const struct spoor_catalog *catalog, const char *pattern,
				struct spoor_error *error);

/* In dynamic.c. Adds to @error what the event made through tracefs is, and what to record instead. */
int spoor_explain_dynamic_event(const struct spoor_catalog *catalog, const char *name,
				struct spoor_error *error);

#endif
