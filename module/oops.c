// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps the history of an oops or a panic from being overwritten. The rings see for themselves
 * that a report is being printed, and this takes over as it ends: for good after a panic, and
 * after an oops until the sessions have been told.
 */
#include <linux/irq_work.h>
#include <linux/kmsg_dump.h>
#include <linux/mutex.h>
#include <linux/sched.h>
#include <linux/timekeeping.h>
#include <linux/workqueue.h>

#include "lib/ringbuffer/ring.h"
#include "oops.h"

static DEFINE_MUTEX(listeners_lock);
static HLIST_HEAD(listeners);

/* An oops that comes while this one is pending gets no notification of its own. */
static struct spoor_trigger_cause cause = { .id = SPOOR_CAUSE_OOPS };
static atomic_t oops_pending;

static void notify_listeners(struct work_struct *work)
{
	struct spoor_oops_listener *listener;
	struct spoor_trigger_cause copy = cause;

	mutex_lock(&listeners_lock);
	atomic_set_release(&oops_pending, 0);
	hlist_for_each_entry(listener, &listeners, node)
		listener->notify(listener, &copy);
	mutex_unlock(&listeners_lock);
	atomic_dec(&ring_hold_all);
}

static DECLARE_WORK(notify_work, notify_listeners);

static void pass_to_thread(struct irq_work *irq_work)
{
	schedule_work(&notify_work);
}

static struct irq_work oops_irq_work = IRQ_WORK_INIT_HARD(pass_to_thread);

#ifdef HAVE_KMSG_DUMP_DETAIL
static void on_report(struct kmsg_dumper *dumper, struct kmsg_dump_detail *detail)
{
	enum kmsg_dump_reason reason = detail->reason;
#else
static void on_report(struct kmsg_dumper *dumper, enum kmsg_dump_reason reason)
{
#endif
	if (reason == KMSG_DUMP_OOPS && atomic_xchg(&oops_pending, 1))
		return;
	atomic_inc(&ring_hold_all);
	if (reason != KMSG_DUMP_OOPS)
		return;
	cause.time = ktime_get_mono_fast_ns();
	cause.tid = current->pid;
	irq_work_queue(&oops_irq_work);
}

static struct kmsg_dumper dumper = { .dump = on_report, .max_reason = KMSG_DUMP_OOPS };

void spoor_oops_listen(struct spoor_oops_listener *listener)
{
	mutex_lock(&listeners_lock);
	hlist_add_head(&listener->node, &listeners);
	mutex_unlock(&listeners_lock);
}

/* It need not have listened. The caller holds no lock that its notify() takes. */
void spoor_oops_unlisten(struct spoor_oops_listener *listener)
{
	mutex_lock(&listeners_lock);
	hlist_del_init(&listener->node);
	mutex_unlock(&listeners_lock);
}

int __init spoor_oops_init(void)
{
	/* Without CONFIG_PRINTK there is no report, and nothing to register with. */
	return IS_ENABLED(CONFIG_PRINTK) ? kmsg_dump_register(&dumper) : 0;
}

void spoor_oops_exit(void)
{
	kmsg_dump_unregister(&dumper);
	irq_work_sync(&oops_irq_work);
	cancel_work_sync(&notify_work);
}
