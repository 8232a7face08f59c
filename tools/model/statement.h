/* SPDX-License-Identifier: GPL-2.0 */
/* What a part says that it covers, or else what its files show; see docs/format.md. */
#ifndef SPOOR_MODEL_STATEMENT_H
#define SPOOR_MODEL_STATEMENT_H

#include "tools/decode/trace.h"
#include "tools/model/coverage.h"

/* A stream's file that should be there and is not. */
struct missing_file {
	char *path;
	int cpu; /* NO_CPU for the state */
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
 * @part: the next in the order of time
 * @schema: its metadata
 * @offset: from its clock to the recording's timeline
 * @missing: gains the files that the part has lost
 */
void statement_read(struct coverage *coverage, const struct part *part, const struct schema *schema,
		    int64_t offset, struct missing_files *missing);

/*
 * The same for all the parts of a recording in a directory. An idle stream may lag several chunks
 * behind, so this must come before any event.
 */
void statement_read_all(struct coverage *coverage, const struct recording *recording,
			int64_t offset, struct missing_files *missing);

#endif
