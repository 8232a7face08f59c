/* SPDX-License-Identifier: GPL-2.0 */
/* Where a critical path ends short of a cause, and what would have shown more. */
#ifndef SPOOR_EXPLAIN_LIMITS_H
#define SPOOR_EXPLAIN_LIMITS_H

#include "tools/explain/path.h"

struct limit_note {
	const char *key, *text;
	const char *options; /* of "spoor record", or NULL */
	uint64_t ns;	     /* of the stall that it concerns */
};

/* Fills in those that apply, the largest first, and returns their number. */
size_t limits_find(struct limit_note notes[NR_LIMITS], const struct path *path);

#endif
