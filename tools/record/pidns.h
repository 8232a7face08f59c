/* SPDX-License-Identifier: GPL-2.0 */
/* The recorder's PID namespace. It knows tasks by their ids there, and events by the kernel's. */
#ifndef SPOOR_RECORD_PIDNS_H
#define SPOOR_RECORD_PIDNS_H

#include <sys/types.h>

#include "tools/libspoor/spoor.h"

/**
 * struct pidns - a PID namespace
 * @device: the module, which translates ids
 * @inode: the namespace's number, or 0 if /proc does not tell
 * @initial: it is the kernel's own, so that ids need no translation
 * @owns_proc: /proc shows this namespace, and not one around it
 */
struct pidns {
	int device;
	uint64_t inode;
	bool initial;
	bool owns_proc;
};

void pidns_init(struct pidns *pidns, int device);
bool pidns_translate(const struct pidns *pidns, struct spoor_task_ids *ids);
pid_t pidns_kernel_pid(const struct pidns *pidns, pid_t pid);

#endif
