/* SPDX-License-Identifier: GPL-2.0 */
/* The few segments of a path that people are shown. The rest is added up, so the sums still hold. */
#ifndef SPOOR_EXPLAIN_OUTLINE_H
#define SPOOR_EXPLAIN_OUTLINE_H

#include "tools/explain/path.h"

struct outline_row {
	const struct segment *segment; /* NULL for the rest of its parent's children */
	int depth;		       /* from 0 */
	uint64_t ns, count;	       /* the second is of waits, or of the segments in the rest */
};

struct outline {
	struct outline_row *rows;
	size_t count;
};

/* Takes the way to the main cause, and then the longest, up to @most segments. */
struct outline outline_of(const struct path *path, size_t most);

/* The text of a row. It lasts until the next call of any sentence's function. */
const char *outline_text(const struct path *path, const struct outline_row *row);

#endif
