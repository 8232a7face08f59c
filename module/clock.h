/* SPDX-License-Identifier: GPL-2.0 */
/*
 * CLOCK_MONOTONIC for probes. Where the clocksource is the processor's own
 * counter, we keep a copy of the timekeeper's scaling, and compute the same
 * time as the kernel would without a call. Whenever that copy will not do, the
 * kernel is asked, so a reader neither waits nor retries.
 */
#ifndef SPOOR_CLOCK_H
#define SPOOR_CLOCK_H

#include <linux/atomic.h>
#include <linux/cache.h>
#include <linux/compiler.h>
#include <linux/types.h>

#if defined(CONFIG_X86_64)
#include <asm/tsc.h>
/* Unordered, as ftrace's default clock is. A fence would double its time. */
#define spoor_clock_counter()	     rdtsc()
#define SPOOR_CLOCK_IS_COUNTER(mode) ((mode) == VDSO_CLOCKMODE_TSC)
#elif defined(CONFIG_ARM64)
#include <asm/arch_timer.h>
/* A counter that needs an erratum's workaround has no vDSO mode. */
#define spoor_clock_counter()	     __arch_counter_get_cntvct()
#define SPOOR_CLOCK_IS_COUNTER(mode) ((mode) != VDSO_CLOCKMODE_NONE)
#else
#define spoor_clock_counter() 0
#endif

#define SPOOR_CLOCK_SHIFT 32

/**
 * struct spoor_clock - how to turn the counter into nanoseconds
 * @sequence: odd while the rest is being changed, or must not be used
 * @cycles: the counter at the timekeeper's last update
 * @max_delta: more cycles since then mean that the copy is stale, or the counter behind
 * @mult: nanoseconds in a cycle, shifted left by SPOOR_CLOCK_SHIFT
 * @fraction: of a nanosecond at @cycles, shifted likewise
 * @ns: the time at @cycles
 */
struct spoor_clock {
	u32 sequence;
	u64 cycles;
	u64 max_delta;
	u64 mult;
	u64 fraction;
	u64 ns;
} ____cacheline_aligned;

extern struct spoor_clock spoor_clock;

int spoor_clock_init(void);
void spoor_clock_exit(void);
void spoor_clock_acquire(void);
void spoor_clock_release(void);

u64 spoor_clock_read_kernel(void);

/* Return: false if the time must come from spoor_clock_read_kernel(). */
static __always_inline bool spoor_clock_read_inline(u64 *now)
{
	const struct spoor_clock *clock = &spoor_clock;
	/* Pairs with the release in on_update(). */
	u32 sequence = smp_load_acquire(&clock->sequence);
	u64 delta;

	if (unlikely(sequence & 1))
		return false;
	delta = spoor_clock_counter() - clock->cycles;
	if (unlikely(delta >= clock->max_delta))
		return false;
	*now = clock->ns + ((delta * clock->mult + clock->fraction) >> SPOOR_CLOCK_SHIFT);
	/* Pairs with the barrier in on_update(). */
	smp_rmb();
	return likely(READ_ONCE(clock->sequence) == sequence);
}

/* From a probe. Return: the time, or RING_NO_TIME within a callout. */
static __always_inline u64 spoor_clock_read(void)
{
	u64 now;

	return spoor_clock_read_inline(&now) ? now : spoor_clock_read_kernel();
}

#endif
