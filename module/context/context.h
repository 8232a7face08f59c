/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_CONTEXT_H
#define SPOOR_CONTEXT_H

#include <linux/cpumask.h>

#include "module/limits.h"
#include "provider.h"

/**
 * struct spoor_context_slot - a number that is not one of the common ones
 * @provider: of its value, or NULL
 * @counter: if it is a perf counter instead
 * @offset: in the context's fixed part
 */
struct spoor_context_slot {
	const struct spoor_provider *provider;
	struct spoor_counter *counter;
	unsigned int offset;
};

/**
 * struct spoor_context - the fields that a channel puts in every record
 * @provided: a bit for each enum spoor_context_index among them
 * @fixed_size: of them, without the elements of dynamic ones
 * @offsets: of each in the fixed part
 * @nr_fields: so far
 * @nr_slots: in @slots
 * @room: that capturing the dynamic ones takes
 * @ustack_size: the most bytes of the user stack to copy
 * @calls_out: some field makes a callout
 * @slots: the other numbers, in their order
 */
struct spoor_context {
	u32 provided;
	unsigned int fixed_size;
	u16 offsets[NR_CONTEXTS];
	unsigned int nr_fields;
	unsigned int nr_slots;
	unsigned int room;
	u32 ustack_size;
	bool calls_out;
	struct spoor_context_slot slots[SPOOR_MAX_CONTEXTS];
};

int spoor_context_add(struct spoor_context *context, const struct spoor_add_context *request,
		      const struct cpumask *cpus);
bool spoor_context_is_plain(const struct spoor_context *context);
void spoor_context_cpu_coming(struct spoor_context *context);
void spoor_context_free(struct spoor_context *context);

void *spoor_context_reserve(const struct spoor_context *context, const struct spoor_event *event,
			    size_t size);

#endif
