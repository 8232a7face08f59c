/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_WAKEUP_H
#define SPOOR_WAKEUP_H

#include <linux/irq_work.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

/* A wait queue that a probe can wake. */
struct spoor_wakeup {
	wait_queue_head_t queue;
	struct irq_work irq_work;
	struct work_struct work;
};

void spoor_wakeup_init(struct spoor_wakeup *wakeup);
void spoor_wakeup_raise(struct spoor_wakeup *wakeup);
void spoor_wakeup_finish(struct spoor_wakeup *wakeup);

#endif
