/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_EXCLUSION_H
#define SPOOR_EXCLUSION_H

#include <linux/bitops.h>
#include <linux/sched.h>

#include "abi/spoor_ioctl.h"

/**
 * struct spoor_exclusion - the processes that a session leaves out; all zero for none
 * @processes: a bit for each thread group id
 * @parents: those of them whose children are left out too
 * @attached: to the tracepoint that keeps both true
 */
struct spoor_exclusion {
	unsigned long *processes;
	unsigned long *parents;
	bool attached;
};

int spoor_exclusion_add(struct spoor_exclusion *exclusion, const struct spoor_follow *request);
bool spoor_exclusion_detach(struct spoor_exclusion *exclusion);
void spoor_exclusion_free(struct spoor_exclusion *exclusion);

/* From a probe, if any process has been added. An interrupt is not the doing of the task it hits. */
static __always_inline bool spoor_excludes_current(const struct spoor_exclusion *exclusion)
{
	return test_bit((unsigned int)current->tgid, exclusion->processes) && in_task();
}

#endif
