/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_TRACE_REPAIR_STREAM_H
#define SPOOR_TRACE_REPAIR_STREAM_H

#include <sys/stat.h>

#include "tools/trace/repair.h"
#include "tools/trace/schema.h"

/**
 * struct damaged_file - a file of a trace, which may turn out to be whole
 * @dir: the trace's directory
 * @name: in there
 * @path: for messages
 * @fd: open for reading
 * @status: as it was found
 * @schema: by which its records are checked, or NULL if the metadata is damaged
 * @result: takes what is done to it
 */
struct damaged_file {
	int dir;
	const char *name;
	char *path;
	int fd;
	struct stat status;
	const struct schema *schema;
	struct repair_result *result;
};

/* Leaves only valid packets in the file, or else leaves it as it is and says why. */
void repair_stream(struct damaged_file *file);

/* Says that @action failed on @path with errno, and notes that in @result. */
void repair_fail(struct repair_result *result, const char *action, const char *path);

#endif
