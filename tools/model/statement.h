/* SPDX-License-Identifier: GPL-2.0 */
/* What a part says that it covers, or else what its files show; see docs/format.md. */
#ifndef SPOOR_MODEL_STATEMENT_H
#define SPOOR_MODEL_STATEMENT_H

#include "tools/decode/trace.h"
#include "tools/model/coverage.h"

/* A stream's file that should be there and is not. */
struct missing_file {
	char *path;
	int cpu;	/* NO_CPU for the state */
	uint64_t clock; /* when its part begins */
	int64_t date;
};

struct missing_files {
	struct missing_file *items;
	size_t count;
};

static inline bool has_statement(const struct schema *schema)
{
	return schema_has(schema, "recording_begin");
}

/**
 * statement_read() - add the streams of one of spoor's parts to a recording's coverage
 * @coverage: has had the earlier parts
 * @trace: the part
 * @offset: from its clock to the recording's timeline
 * @missing: gains the files that the part has lost
 */
void statement_read(struct coverage *coverage, const struct trace *trace, int64_t offset,
		    struct missing_files *missing);

#endif
