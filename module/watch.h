/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_WATCH_H
#define SPOOR_WATCH_H

#include <linux/wait.h>

/**
 * struct spoor_watch - a session's interest in new modules; all zero for none
 * @node: in the list of watches
 * @queue: to wake when one comes
 * @modules: that have come
 * @acked: how many of them the session has dealt with
 * @late: it let a module wait in vain, and no other shall until it answers
 */
struct spoor_watch {
	struct hlist_node node;
	wait_queue_head_t *queue;
	u32 modules;
	u32 acked;
	bool late;
};

static inline bool spoor_watch_needs_ack(const struct spoor_watch *watch)
{
	return READ_ONCE(watch->modules) != READ_ONCE(watch->acked);
}

void spoor_watch_start(struct spoor_watch *watch, wait_queue_head_t *queue);
void spoor_watch_stop(struct spoor_watch *watch);
int spoor_watch_ack(struct spoor_watch *watch, u32 modules);

int spoor_watch_init(void);
void spoor_watch_exit(void);

#endif
