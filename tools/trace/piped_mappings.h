/* SPDX-License-Identifier: GPL-2.0 */
/* A trace's mappings as they come down a pipe. Those that no later event can need are forgotten. */
#ifndef SPOOR_TRACE_PIPED_MAPPINGS_H
#define SPOOR_TRACE_PIPED_MAPPINGS_H

#include "tools/trace/mappings.h"

struct piped_mappings {
	struct mappings history;
	int fd;	     /* takes the lines; or negative */
	off_t size;  /* of that file */
	size_t kept; /* the history's size when it was last pruned */
	unsigned int users;
};

/* Gives another reference to @mappings, or new ones for NULL. */
struct piped_mappings *piped_mappings_get(struct piped_mappings *mappings);
void piped_mappings_put(struct piped_mappings *mappings);

/* Takes in what the file has gained. Every event before @past has been read. */
void piped_mappings_update(struct piped_mappings *mappings, uint64_t past);

#endif
