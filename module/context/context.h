/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_CONTEXT_H
#define SPOOR_CONTEXT_H

#include <linux/cpumask.h>

#include "abi/spoor_ioctl.h"
#include "lib/ringbuffer/ring.h"
#include "module/limits.h"

/**
 * struct spoor_context - the fields that a channel puts in every record
 * @nr_fields: so far
 * @fixed_size: of them, without the stack's addresses
 * @has_stack: among them
 * @indexes: of each, as spoor_context_field() knows them
 * @counters: for each that is a perf counter instead
 */
struct spoor_context {
	unsigned int nr_fields;
	unsigned int fixed_size;
	bool has_stack;
	u8 indexes[SPOOR_MAX_CONTEXTS];
	struct spoor_counter *counters[SPOOR_MAX_CONTEXTS];
};

const struct spoor_field *spoor_context_field(u32 index);
u64 spoor_context_number(u32 index);

int spoor_context_add(struct spoor_context *context, const struct spoor_add_context *request,
		      const struct cpumask *cpus);
bool spoor_context_is_plain(const struct spoor_context *context);
void spoor_context_cpu_coming(struct spoor_context *context);
void spoor_context_free(struct spoor_context *context);

void *spoor_context_reserve(const struct spoor_context *context, struct ring *ring, u16 id,
			    size_t size);

#endif
