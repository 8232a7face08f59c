/* SPDX-License-Identifier: GPL-2.0 */
/* From an expression such as path->dentry->d_name.name to the loads that give its value. */
#ifndef SPOOR_FUNCTION_FETCH_H
#define SPOOR_FUNCTION_FETCH_H

#include "tools/function/probed.h"
#include "tools/function/scanner.h"

/* Whether an expression of this function can begin with the name. */
bool fetch_knows(const struct probed_function *function, const char *name);

/* Reads one expression. The field is named by it, less its casts and blanks. */
bool fetch_parse(struct scanner *scanner, const struct probed_function *function,
		 struct typed_fetch *field);

#endif
