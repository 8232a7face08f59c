/* SPDX-License-Identifier: GPL-2.0 */
/* What a value of -k stands for. */
#ifndef SPOOR_CATALOG_KERNEL_FUNCTIONS_H
#define SPOOR_CATALOG_KERNEL_FUNCTIONS_H

#include <stdio.h>

#include "tools/catalog/function_set.h"

/* The functions that ftrace knows and @pattern matches, in order; each name and the list are for free(). */
int kernel_functions_list(struct function_set *set, const char *pattern, char ***names,
			  struct spoor_error *error);

/* @name, "SYMBOL" or "MODULE:SYMBOL", with the suffix that the compiler gave it, for free(); or NULL. */
char *kernel_function_renamed(FILE *kallsyms, const char *name);

/* Adds the functions that @text stands for to the set. The module checks that they exist. */
int kernel_functions_match(struct function_set *set, const char *text,
			   struct function_matches *matches, struct spoor_error *error);

#endif
