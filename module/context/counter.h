/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_COUNTER_H
#define SPOOR_COUNTER_H

#include <linux/cpumask.h>
#include <linux/err.h>

struct spoor_counter;

#ifdef CONFIG_PERF_EVENTS
struct spoor_counter *spoor_counter_create(u32 type, u64 config, const struct cpumask *cpus);
void spoor_counter_renew(struct spoor_counter *counter);
u64 spoor_counter_read(struct spoor_counter *counter);
void spoor_counter_free(struct spoor_counter *counter);
#else
static inline struct spoor_counter *spoor_counter_create(u32 type, u64 config,
							 const struct cpumask *cpus)
{
	return ERR_PTR(-EOPNOTSUPP);
}

static inline void spoor_counter_renew(struct spoor_counter *counter)
{
}

static inline u64 spoor_counter_read(struct spoor_counter *counter)
{
	return 0;
}

static inline void spoor_counter_free(struct spoor_counter *counter)
{
}
#endif

#endif
