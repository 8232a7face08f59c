/* SPDX-License-Identifier: GPL-2.0 */
/* Which code a segment ran, by its samples. */
#ifndef SPOOR_EXPLAIN_HOT_CODE_H
#define SPOOR_EXPLAIN_HOT_CODE_H

#include "tools/explain/path.h"

struct hot_code {
	const struct call_node *node; /* the function, with the callers of one sample; or NULL */
	uint64_t samples;	      /* that fell in it, or in what it calls */
	bool dominates;		      /* those are most of the samples, and not just a few */
};

/* The innermost function that has most of the samples, or else the one that has more than any other. */
struct hot_code hot_code_of(const struct segment *segment);

/* The system call in which it ran for most of its time, or NULL. */
const char *hot_call_of(const struct segment *segment);

#endif
