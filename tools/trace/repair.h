/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_TRACE_REPAIR_H
#define SPOOR_TRACE_REPAIR_H

#include <stdbool.h>

/**
 * struct repair_result - what came of a repair
 * @traces: how many were found
 * @changes: how many files and directories were changed
 * @failed: something could not be put right, and a message has said what
 */
struct repair_result {
	unsigned int traces;
	unsigned int changes;
	bool failed;
};

/**
 * repair_directory() - repair a trace, and the chunks and snapshots in its directory
 * @path: the directory
 * @result: zeroed; what was done
 */
void repair_directory(const char *path, struct repair_result *result);

#endif
