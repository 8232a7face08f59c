/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_COMPILED_H
#define SPOOR_COMPILED_H

#include <linux/trace_events.h>

#include "module/event.h"

/**
 * struct spoor_compiled - a tracepoint that probes/tracepoint/expand.h has compiled
 * @fields: of its class
 * @probe: takes a struct spoor_event, then the tracepoint's arguments; or NULL
 * @class: its class's name
 * @module: the in-tree module that may have it, besides one named as its system is
 */
struct spoor_compiled {
	const struct trace_event_fields *fields;
	void *probe;
	const char *class;
	const char *module;
};

typedef struct spoor_compiled spoor_lookup_t(const char *system, const char *name);

struct spoor_compiled spoor_compiled_find(struct trace_event_call *call);

/* A tracepoint's source has one event. */
static __always_inline bool spoor_ignores_current(const struct spoor_event *event)
{
	return current->tgid == container_of(event, struct spoor_source, events[0])->ignored_tgid;
}

/* The kernel's offsets within a record have 16 bits. Of a constant size, this test is free. */
static __always_inline void *spoor_reserve_bounded(const struct spoor_event *event, size_t size,
						   struct task_struct *subject)
{
	if (likely(size <= U16_MAX))
		return spoor_reserve(event, size, subject);
	if (spoor_wanted(event, subject))
		spoor_miss(event, 1);
	return NULL;
}

/* memset() to zero, in words, for the same reason as spoor_copy(). */
static __always_inline void spoor_clear(void *to, size_t size)
{
	const u64 zero = 0;

	if (size < sizeof(zero)) {
		__builtin_memset(to, 0, size);
		return;
	}
	if (__builtin_constant_p(size)) {
#pragma GCC unroll 32
		for (size_t at = 0; at < size - sizeof(zero); at += sizeof(zero))
			__builtin_memcpy(to + at, &zero, sizeof(zero));
	} else {
		/* The barrier keeps the compiler from seeing a memset() in this. */
		for (size_t at = 0; at < size - sizeof(zero); at += sizeof(zero)) {
			__builtin_memcpy(to + at, &zero, sizeof(zero));
			barrier();
		}
	}
	__builtin_memcpy(to + size - sizeof(zero), &zero, sizeof(zero));
}

#endif
