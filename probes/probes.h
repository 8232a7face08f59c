/* SPDX-License-Identifier: GPL-2.0 */
/* Where events come from. */
#ifndef SPOOR_PROBES_H
#define SPOOR_PROBES_H

#include <linux/rculist.h>

#include "module/event.h"

extern const struct spoor_probe spoor_tracepoint_probe;
extern const struct spoor_probe spoor_syscall_probe;
extern const struct spoor_probe spoor_compat_syscall_probe;
extern const struct spoor_probe spoor_kprobe_probe;
extern const struct spoor_probe spoor_mark_probe;
extern const struct spoor_probe spoor_sample_probe;
extern const struct spoor_probe spoor_wait_probe;
extern const struct spoor_probe spoor_uprobe_probe;

/* Add a source to a list that a probe walks under RCU, so that triggers come last. */
static inline void spoor_list_source(const struct spoor_source *source, struct list_head *node,
				     struct list_head *list)
{
	if (source->trigger)
		list_add_tail_rcu(node, list);
	else
		list_add_rcu(node, list);
}

#endif
