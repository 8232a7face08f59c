/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_RECORD_CODE_STORE_H
#define SPOOR_RECORD_CODE_STORE_H

#include "tools/common/table.h"
#include "tools/record/writer.h"

/**
 * struct code_store - the files that name a recording's code, which all its traces share
 * @output: where they go
 * @mover: the main thread's
 * @sizes: of each, by its id
 * @total: of them all
 * @full: a file has been refused
 */
struct code_store {
	struct trace_output *output;
	struct mover *mover;
	struct table sizes;
	uint64_t total;
	bool full;
};

void code_store_put(struct code_store *store, const char *id, int fd, off_t size);
void code_store_link(const struct code_store *store, const char *id, const struct writer *writer);

#endif
