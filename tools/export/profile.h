/* SPDX-License-Identifier: GPL-2.0 */
/* A recording's stacks, added up for the exports that have no timeline. */
#ifndef SPOOR_EXPORT_PROFILE_H
#define SPOOR_EXPORT_PROFILE_H

#include "tools/export/export.h"
#include "tools/stack/call_tree.h"

/* The roots of @tree are threads' names, and its weights are nanoseconds. */
struct profile {
	struct call_tree tree;
	int64_t date, duration;
	uint64_t period;
	bool of_waits;
};

/* Reads the traces, has @write put the result in the output, and returns the exit status. */
int export_profile(const struct export_request *request, bool by_location,
		   void (*write)(FILE *out, const struct profile *profile));

#endif
