/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_SCRATCH_H
#define SPOOR_SCRATCH_H

#include <linux/percpu.h>

#include "limits.h"

/*
 * Each CPU's room for records that are built aside. It is a stack that grows
 * down: whoever interrupts us has put back what it got before we go on.
 */
struct spoor_scratch {
	char *base;
	size_t left;
};

DECLARE_PER_CPU(struct spoor_scratch, spoor_scratch);

int spoor_scratch_acquire(void);
void spoor_scratch_release(void);

/* With 64 bits to spare, which a filter may load. */
static __always_inline size_t spoor_scratch_size(size_t size)
{
	return round_up(size, sizeof(u64)) + sizeof(u64);
}

/* With preemption off until spoor_scratch_put(). NULL if there is no room. */
static __always_inline void *spoor_scratch_get(size_t size)
{
	size_t left = __this_cpu_read(spoor_scratch.left);

	if (unlikely(left < spoor_scratch_size(size)))
		return NULL;
	left -= spoor_scratch_size(size);
	__this_cpu_write(spoor_scratch.left, left);
	barrier();
	return __this_cpu_read(spoor_scratch.base) + left;
}

static __always_inline void spoor_scratch_put(size_t size)
{
	barrier();
	__this_cpu_add(spoor_scratch.left, spoor_scratch_size(size));
}

#endif
