/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_RECORD_JIT_MAPS_H
#define SPOOR_RECORD_JIT_MAPS_H

#include "tools/record/code_store.h"
#include "tools/trace/mappings.h"

/* Each holds one descriptor. */
#define MAX_JIT_MAPS 256

/* The processes that have generated code, any of which may name it in /tmp/perf-PID.map. */
struct jit_maps {
	struct code_store *store;
	struct table by_id;
};

void jit_maps_watch(struct jit_maps *maps, const struct address_space *space,
		    char id[CODE_ID_SIZE]);
void jit_maps_collect(struct jit_maps *maps, const struct mappings *history, bool all);

#endif
