// SPDX-License-Identifier: GPL-2.0
/*
 * A probe may hold any lock, so it wakes a reader through irq_work. That work
 * must never be left on a CPU that goes away, or its end would be awaited for
 * ever. A dying CPU runs what was raised for its interrupt once more after it is
 * marked offline. So ours runs there, never in a thread, and is not raised from
 * then on.
 */
#include <linux/cpumask.h>
#include <linux/smp.h>

#include "wakeup.h"

static void wake_from_thread(struct work_struct *work)
{
	wake_up(&container_of(work, struct spoor_wakeup, work)->queue);
}

static void wake_from_irq(struct irq_work *irq_work)
{
	wake_up(&container_of(irq_work, struct spoor_wakeup, irq_work)->queue);
}

static void pass_to_thread(struct irq_work *irq_work)
{
	schedule_work(&container_of(irq_work, struct spoor_wakeup, irq_work)->work);
}

void spoor_wakeup_init(struct spoor_wakeup *wakeup)
{
	init_waitqueue_head(&wakeup->queue);
	/*
	 * With PREEMPT_RT only hard work runs in the interrupt, and a wait
	 * queue's lock is not for hard work: lockdep says so on every kernel.
	 */
	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		wakeup->irq_work = IRQ_WORK_INIT_HARD(pass_to_thread);
	else
		wakeup->irq_work = IRQ_WORK_INIT(wake_from_irq);
	INIT_WORK(&wakeup->work, wake_from_thread);
}

/* From any context, with preemption off. */
void spoor_wakeup_raise(struct spoor_wakeup *wakeup)
{
	if (cpu_online(smp_processor_id()))
		irq_work_queue(&wakeup->irq_work);
}

/* Before freeing, once nothing can raise it. */
void spoor_wakeup_finish(struct spoor_wakeup *wakeup)
{
	irq_work_sync(&wakeup->irq_work);
	cancel_work_sync(&wakeup->work);
}
