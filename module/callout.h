/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A callout is a probe's call into kernel code that may be traced itself: the
 * clock, a perf counter, the unwinder. An event that fires in there must not
 * make a callout of its own, as none of those was written to be re-entered, and
 * some would then retry for ever. Such an event is counted as missed.
 *
 * All of this is for probes, with preemption off.
 */
#ifndef SPOOR_CALLOUT_H
#define SPOOR_CALLOUT_H

#include <linux/percpu.h>
#include <linux/preempt.h>

/* A bit for each level of interrupt that is shut out. Whoever nests leaves it as it was. */
DECLARE_PER_CPU(u8, spoor_callouts);

/* An interrupt may make callouts of its own meanwhile. */
#define SPOOR_THIS_LEVEL BIT(interrupt_context_level())
/* Nobody may: a breakpoint's handler passes for an NMI. */
#define SPOOR_ALL_LEVELS U8_MAX

/* With @cpu_state_hidden, what seems to be an NMI may be a breakpoint at any level below. */
static __always_inline bool spoor_in_callout(bool cpu_state_hidden)
{
	return raw_cpu_read(spoor_callouts) &
	       (cpu_state_hidden && in_nmi() ? SPOOR_ALL_LEVELS : SPOOR_THIS_LEVEL);
}

/* Return: what spoor_callout_end() takes. */
static __always_inline u8 spoor_callout_begin(u8 levels)
{
	u8 outer = raw_cpu_read(spoor_callouts);

	raw_cpu_write(spoor_callouts, outer | levels);
	barrier();
	return outer;
}

static __always_inline void spoor_callout_end(u8 outer)
{
	barrier();
	raw_cpu_write(spoor_callouts, outer);
}

#endif
