/* SPDX-License-Identifier: GPL-2.0 */
/* The filter compiler: from the syntax of docs/filters.md to the kernel's lists of tests. */
#ifndef SPOOR_SELECT_FILTER_H
#define SPOOR_SELECT_FILTER_H

#include "tools/catalog/catalog.h"

#define SPOOR_FILTER_MAX_LENGTH 16384
#define SPOOR_FILTER_MAX_DEPTH	32

/* How an error introduces what may have been meant. */
#define SPOOR_FILTER_HINT "\nDid you mean"

/* One program for each part of a source, as spoor_add_event() takes them. Zeroed is no filter. */
struct spoor_filter {
	struct spoor_program programs[SPOOR_MAX_PARTS];
	/* The expression that they were made from. */
	char *text;
};

/* Checks what needs no event: the syntax and the limits above. Returns 0 or -1. */
int spoor_filter_check(const char *text, struct spoor_error *error);

/* Joins @text by && to *@filter, which is NULL or for free(). */
void spoor_filter_append(char **filter, const char *text);

/* Whether an expression tests a field of this name. */
bool spoor_filter_tests(const char *text, const char *field);

/**
 * spoor_filter_compile() - make the filter for one source
 * @filter: the result, for spoor_filter_free()
 * @text: the expression
 * @source: whose fields it may name
 * @contexts: the context fields, which it may name too
 * @info: for the module's limits and its dev_t
 * @error: why not
 *
 * Return: 0, -ENOENT if @source lacks a field, or -EINVAL.
 */
int spoor_filter_compile(struct spoor_filter *filter, const char *text,
			 const struct spoor_source *source, const struct spoor_event *contexts,
			 const struct spoor_info *info, struct spoor_error *error);
void spoor_filter_free(struct spoor_filter *filter);

/**
 * spoor_filter_analyse() - find out whether a filter, or one of its tests, can never match
 * @filter: from spoor_filter_compile()
 * @source: as given to that
 * @contexts: as given to that
 * @info: as given to that
 * @error: what is wrong, unless the result is 0
 *
 * Return: -1 if no event can pass, 1 if some test deserves a warning, or else 0.
 */
int spoor_filter_analyse(const struct spoor_filter *filter, const struct spoor_source *source,
			 const struct spoor_event *contexts, const struct spoor_info *info,
			 struct spoor_error *error);

#endif
