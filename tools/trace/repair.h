/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_TRACE_REPAIR_H
#define SPOOR_TRACE_REPAIR_H

#include <stdbool.h>

/**
 * struct mending - what came of a repair
 * @traces: how many were found
 * @changes: how many files and directories were changed
 * @failed: something could not be put right, and a message has said what
 */
struct mending {
	unsigned int traces;
	unsigned int changes;
	bool failed;
};

void mend(const char *path, struct mending *result);

#endif
