/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_SELECT_MISSPELT_H
#define SPOOR_SELECT_MISSPELT_H

#include "tools/catalog/catalog.h"

/* Says that nothing is called @pattern, and what may have been meant. Returns -1. */
int spoor_no_such_event(const struct spoor_catalog *catalog, enum spoor_probe_id probe,
			const char *pattern, struct spoor_error *error);

/* Returns whether it added a suggestion to @error. */
bool spoor_suggest_for_wildcard(const struct spoor_catalog *catalog, const char *pattern,
				struct spoor_error *error);

#endif
