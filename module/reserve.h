/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The heart of spoor_reserve(), for the few probes that are worth a copy of it.
 * It serves a *plain* record, whose context is the thread's id or nothing. The
 * caller has selected the event, and ends with ring_commit().
 */
#ifndef SPOOR_RESERVE_H
#define SPOOR_RESERVE_H

#include "clock.h"
#include "event.h"
#include "lib/ringbuffer/ring.h"

/* These are decided on the finished fields, so the record is built aside. */
#define SPOOR_EXTRAS_ASIDE (SPOOR_EXTRA_FILTER | SPOOR_EXTRA_TRIGGER | SPOOR_EXTRA_SILENT)
/* With these it goes through spoor_context_reserve(). Neither kind ever changes. */
#define SPOOR_EXTRAS_CONTEXT (SPOOR_EXTRA_CONTEXT | SPOOR_EXTRA_LARGE_ID)

void *spoor_reserve_slow(const struct spoor_event *event, size_t size, u64 now);
void *spoor_reserve_by_kernel_clock(const struct spoor_event *event, size_t size);

/* Return: true if the current task is one of the processes that the session follows. */
static __always_inline bool spoor_follows_current(const struct spoor_event *event)
{
	const unsigned long *processes = READ_ONCE(event->processes);

	return processes && test_bit((unsigned int)current->tgid, processes);
}

/* Return: true if it is plain to see that the event is wanted, and its record plain. */
static __always_inline bool spoor_is_plain(const struct spoor_event *event)
{
	u16 extras = READ_ONCE(event->extras);

	return likely(!extras) || (extras == SPOOR_EXTRA_SCOPE && spoor_follows_current(event));
}

static __always_inline void *spoor_put_tid(const struct spoor_event *event, void *to)
{
	return likely(event->tid_size) ? spoor_put(to, pid_t, current->pid) : to;
}

/* This makes no callout. */
static __always_inline void *spoor_reserve_at(const struct spoor_event *event, struct ring *ring,
					      size_t size, u64 now)
{
	void *to;

	size += event->tid_size;
	if (unlikely(!ring_reserve_fast(ring, event->id, size, now, &to)))
		return spoor_reserve_slow(event, size, now);
	return spoor_put_tid(event, to);
}

static __always_inline void *spoor_reserve_plain(const struct spoor_event *event, struct ring *ring,
						 size_t size)
{
	u64 now;

	if (unlikely(!spoor_clock_read_inline(&now)))
		return spoor_reserve_by_kernel_clock(event, size);
	return spoor_reserve_at(event, ring, size, now);
}

#endif
