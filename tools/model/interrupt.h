/* SPDX-License-Identifier: GPL-2.0 */
/* Interrupt handlers, from entry to exit. A CPU is in at most one at each level. */
#ifndef SPOOR_MODEL_INTERRUPT_H
#define SPOOR_MODEL_INTERRUPT_H

#include "tools/model/machine.h"

enum level {
	LEVEL_IRQ,
	LEVEL_VECTOR,
	LEVEL_SOFTIRQ,
	LEVELS
};

/* One that has begun. */
struct interrupt {
	const struct declared *entry;
	int number;
	int64_t time;
	uint64_t channel; /* as a set */
};

static inline bool is_interrupt(const struct kind *kind)
{
	return kind->role >= ROLE_IRQ_ENTRY && kind->role <= ROLE_SOFTIRQ_EXIT;
}

/* Each level has two roles, in the order of the levels. */
static inline enum level interrupt_level(const struct kind *kind)
{
	return (kind->role - ROLE_IRQ_ENTRY) / 2;
}

static inline bool is_interrupt_exit(const struct kind *kind)
{
	return (kind->role - ROLE_IRQ_ENTRY) % 2;
}

struct interrupt interrupt_enter(const struct event *event);

/* Whether an exit is sure to be that of its CPU's latest interrupt at the same level. */
bool ends_interrupt(const struct interrupt *interrupt, const struct event *event);

#endif
