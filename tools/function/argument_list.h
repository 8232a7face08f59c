/* SPDX-License-Identifier: GPL-2.0 */
/* What follows a function's name in -k and -u: declarations, and values to fetch. */
#ifndef SPOOR_FUNCTION_ARGUMENT_LIST_H
#define SPOOR_FUNCTION_ARGUMENT_LIST_H

#include "tools/function/probed.h"

/* For one function, from all options together. */
#define MAX_ASKED 32

/**
 * argument_list_take() - add what the user has asked for
 * @function: which is unchanged on failure
 * @text: the option's value
 * @list: within that, "(ITEM, ...)" with any "-> TYPE" after it, up to the end
 * @error: why not
 *
 * Return: 0 or -1.
 */
int argument_list_take(struct probed_function *function, const char *text, const char *list,
		       struct spoor_error *error);

#endif
