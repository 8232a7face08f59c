/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_OOPS_H
#define SPOOR_OOPS_H

#include <linux/list.h>

#include "abi/spoor_ioctl.h"

/**
 * struct spoor_oops_listener - hears of each oops that the machine survives
 * @node: in the list of them; all zero if it is not there
 * @notify: called from a work item, while all rings still hold their history
 */
struct spoor_oops_listener {
	struct hlist_node node;
	void (*notify)(struct spoor_oops_listener *listener,
		       const struct spoor_trigger_cause *cause);
};

void spoor_oops_listen(struct spoor_oops_listener *listener);
void spoor_oops_unlisten(struct spoor_oops_listener *listener);

int spoor_oops_init(void);
void spoor_oops_exit(void);

#endif
