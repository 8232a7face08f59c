// SPDX-License-Identifier: GPL-2.0
/* The paths of reserve.h that are too rare to be inline. */
#include "reserve.h"

/* For spoor_reserve_at(), whose @size has grown by the context. */
noinline void *spoor_reserve_slow(const struct spoor_event *event, size_t size, u64 now)
{
	void *to = ring_reserve_slow(this_cpu_ptr(event->rings), event->id, size, now);

	return to ? spoor_put_tid(event, to) : NULL;
}

noinline void *spoor_reserve_by_kernel_clock(const struct spoor_event *event, size_t size)
{
	return spoor_reserve_at(event, this_cpu_ptr(event->rings), size, spoor_clock_read_kernel());
}
