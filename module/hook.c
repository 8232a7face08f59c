// SPDX-License-Identifier: GPL-2.0
/* Getting onto the kernel's tracepoints, and safely off them. */
#include <linux/rcupdate.h>
#include <linux/string.h>
#include <linux/tracepoint.h>

#include "event.h"
#include "hook.h"

struct search {
	const char *name;
	struct tracepoint *found;
};

static void match(struct tracepoint *tracepoint, void *data)
{
	struct search *search = data;

	if (!strcmp(tracepoint->name, search->name))
		search->found = tracepoint;
}

/**
 * spoor_kernel_tracepoint() - find a built-in tracepoint, exported or not
 * @name: without its system
 *
 * Return: the tracepoint, or NULL.
 */
struct tracepoint *spoor_kernel_tracepoint(const char *name)
{
	struct search search = { .name = name };

	for_each_kernel_tracepoint(match, &search);
	return search.found;
}

/* Ahead of the probes that record this same event, which must see what the hook has changed. */
int spoor_hook_first(const char *name, void *hook, void *data)
{
	struct tracepoint *tracepoint = spoor_kernel_tracepoint(name);

	if (!tracepoint)
		return -EOPNOTSUPP;
	return tracepoint_probe_register_prio(tracepoint, hook, data, INT_MAX);
}

void spoor_unhook(const char *name, void *hook, void *data)
{
	tracepoint_probe_unregister(spoor_kernel_tracepoint(name), hook, data);
}

/**
 * spoor_tracepoint_preempt_offset() - what a tracepoint adds to the preempt count
 * @tracepoint: any
 *
 * Return: 1 if it turns preemption off around its probes, else 0.
 */
unsigned int spoor_tracepoint_preempt_offset(struct tracepoint *tracepoint)
{
#if defined(HAVE_PREEMPTIBLE_TRACEPOINTS)
	return 0;
#elif defined(HAVE_FAULTABLE_TRACEPOINTS)
	return !tracepoint_is_faultable(tracepoint);
#else
	return 1;
#endif
}

/**
 * spoor_synchronize() - wait until no CPU is inside a probe that was detached
 *
 * Where tracepoints are preemptible, their own wait does not cover what only
 * turns preemption off, as kprobes and marks do.
 */
void spoor_synchronize(void)
{
	tracepoint_synchronize_unregister();
	synchronize_rcu();
}
