// SPDX-License-Identifier: GPL-2.0
/*
 * Patterns and metadata live in user space, so only user space can add a new
 * module's events. The module waits a moment for that, lest the events of its
 * init function be missed.
 */
#include <linux/module.h>
#include <linux/spinlock.h>

#include "limits.h"
#include "watch.h"

static DEFINE_SPINLOCK(watch_lock); /* guards the list and every watch */
static HLIST_HEAD(watches);
static DECLARE_WAIT_QUEUE_HEAD(answered);

void spoor_watch_start(struct spoor_watch *watch, wait_queue_head_t *queue)
{
	watch->queue = queue;
	spin_lock(&watch_lock);
	hlist_add_head(&watch->node, &watches);
	spin_unlock(&watch_lock);
}

void spoor_watch_stop(struct spoor_watch *watch)
{
	spin_lock(&watch_lock);
	hlist_del_init(&watch->node);
	WRITE_ONCE(watch->acked, watch->modules);
	spin_unlock(&watch_lock);
	wake_up_all(&answered);
}

/* Return: 0, or -EINVAL for a count that has not been reached. */
int spoor_watch_ack(struct spoor_watch *watch, u32 modules)
{
	int err = 0;

	spin_lock(&watch_lock);
	if ((s32)(watch->modules - modules) < 0) {
		err = -EINVAL;
	} else if ((s32)(modules - watch->acked) > 0) {
		WRITE_ONCE(watch->acked, modules);
		watch->late = false;
	}
	spin_unlock(&watch_lock);
	wake_up_all(&answered);
	return err;
}

static bool all_answered(void)
{
	struct spoor_watch *watch;
	bool all = true;

	spin_lock(&watch_lock);
	hlist_for_each_entry(watch, &watches, node)
		all &= watch->late || !spoor_watch_needs_ack(watch);
	spin_unlock(&watch_lock);
	return all;
}

static int module_coming(struct notifier_block *block, unsigned long state, void *data)
{
	const struct module *module = data;
	struct spoor_watch *watch;

	if (state != MODULE_STATE_COMING || !module->num_trace_events)
		return NOTIFY_DONE;

	spin_lock(&watch_lock);
	hlist_for_each_entry(watch, &watches, node) {
		WRITE_ONCE(watch->modules, watch->modules + 1);
		wake_up(watch->queue);
	}
	spin_unlock(&watch_lock);

	if (wait_event_killable_timeout(answered, all_answered(),
					msecs_to_jiffies(SPOOR_MODULE_WAIT_MS)))
		return NOTIFY_OK;

	spin_lock(&watch_lock);
	hlist_for_each_entry(watch, &watches, node)
		watch->late = spoor_watch_needs_ack(watch);
	spin_unlock(&watch_lock);
	return NOTIFY_OK;
}

static struct notifier_block notifier = {
	.notifier_call = module_coming,
	.priority = INT_MIN, /* after the kernel has registered its events */
};

int __init spoor_watch_init(void)
{
	return register_module_notifier(&notifier);
}

void spoor_watch_exit(void)
{
	unregister_module_notifier(&notifier);
}
