// SPDX-License-Identifier: GPL-2.0
/* Keeps the copy that clock.h reads, while any session exists. */
#include <linux/mutex.h>
#include <linux/pvclock_gtod.h>
#include <linux/suspend.h>
#include <linux/timekeeper_internal.h>

#include "callout.h"
#include "clock.h"
#include "lib/ringbuffer/ring.h"

/* The timekeeper is updated at every tick, unless all CPUs are idle. */
#define MAX_TICKS 4

struct spoor_clock spoor_clock = { .sequence = 1 };

static DEFINE_MUTEX(users_lock);
static unsigned int users;

/* The kernel's clock stands still while the machine sleeps, and the counter may not. */
static bool suspending;

/* From a probe. Return: the time, or RING_NO_TIME within a callout. */
u64 spoor_clock_read_kernel(void)
{
	u64 now;
	u8 outer;

	if (unlikely(spoor_in_callout(false)))
		return RING_NO_TIME;
	outer = spoor_callout_begin(SPOOR_THIS_LEVEL);
	now = ktime_get_mono_fast_ns();
	spoor_callout_end(outer);
	return now;
}

static bool is_counter(const struct tk_read_base *base)
{
#ifdef SPOOR_CLOCK_IS_COUNTER
	return SPOOR_CLOCK_IS_COUNTER(base->clock->vdso_clock_mode) &&
	       base->shift <= SPOOR_CLOCK_SHIFT;
#else
	return false;
#endif
}

/* Under the timekeeper's lock, so there is one writer. */
static int on_update(struct notifier_block *block, unsigned long was_set, void *data)
{
	const struct timekeeper *timekeeper = data;
	const struct tk_read_base *base = &timekeeper->tkr_mono;
	struct spoor_clock *clock = &spoor_clock;
	u32 sequence = clock->sequence | 1;

	WRITE_ONCE(clock->sequence, sequence);
	if (!is_counter(base) || READ_ONCE(suspending))
		return NOTIFY_OK;

	/* Pairs with the barrier in spoor_clock_read_inline(). */
	smp_wmb();
	clock->cycles = base->cycle_last;
	clock->max_delta = MAX_TICKS * timekeeper->cycle_interval;
	clock->mult = (u64)base->mult << (SPOOR_CLOCK_SHIFT - base->shift);
	clock->fraction = lower_32_bits(base->xtime_nsec << (SPOOR_CLOCK_SHIFT - base->shift));
	clock->ns = ktime_to_ns(base->base) + (base->xtime_nsec >> base->shift);
	/* Pairs with the acquire in spoor_clock_read_inline(). */
	smp_store_release(&clock->sequence, sequence + 1);
	return NOTIFY_OK;
}

/* The timekeeper is updated once more as it stops, so on_update() sees this in time. */
static int on_power(struct notifier_block *block, unsigned long event, void *unused)
{
	WRITE_ONCE(suspending, event == PM_SUSPEND_PREPARE || event == PM_HIBERNATION_PREPARE ||
				       event == PM_RESTORE_PREPARE);
	return NOTIFY_OK;
}

static struct notifier_block update_notifier = { .notifier_call = on_update };
static struct notifier_block power_notifier = { .notifier_call = on_power };

/* Registering cannot fail, and calls on_update() at once. */
void spoor_clock_acquire(void)
{
	mutex_lock(&users_lock);
	if (!users++)
		pvclock_gtod_register_notifier(&update_notifier);
	mutex_unlock(&users_lock);
}

void spoor_clock_release(void)
{
	mutex_lock(&users_lock);
	if (!--users)
		pvclock_gtod_unregister_notifier(&update_notifier);
	mutex_unlock(&users_lock);
}

int __init spoor_clock_init(void)
{
	return register_pm_notifier(&power_notifier);
}

void spoor_clock_exit(void)
{
	unregister_pm_notifier(&power_notifier);
}
