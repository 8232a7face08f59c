// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "tools/common/util.h"
#include "tools/record/pidns.h"

/* The kernel gives its initial PID namespace this inode number on every machine. */
#define INITIAL_INODE 0xeffffffcU

/**
 * pidns_init() - find out which namespace this process is in
 * @pidns: the result
 * @device: from spoor_open()
 */
void pidns_init(struct pidns *pidns, int device)
{
	/* This has our id in each namespace, from that of /proc inwards. */
	char *ids = read_keyed_line("/proc/self/status", "NSpid:\t");
	struct stat status;

	*pidns = (struct pidns){ .device = device };
	if (!stat("/proc/self/ns/pid", &status))
		pidns->inode = status.st_ino;
	else if (!stat("/proc/self/ns", &status))
		pidns->inode = INITIAL_INODE; /* This kernel has no other. */
	pidns->initial = pidns->inode == INITIAL_INODE;
	pidns->owns_proc = pidns->initial || (ids && !strchr(ids, '\t'));
	free(ids);
}

/**
 * pidns_translate() - replace a thread's ids by those that events have
 * @pidns: ours
 * @ids: with @tid, @pid and @ppid as this namespace has them
 *
 * Return: false if the thread has gone, or the loaded module is too old to tell.
 */
bool pidns_translate(const struct pidns *pidns, struct spoor_task_ids *ids)
{
	return pidns->initial || !spoor_get_task_ids(pidns->device, ids->tid, ids);
}

/**
 * pidns_kernel_pid() - find the id that events have for a process
 * @pidns: ours
 * @pid: the process, in this namespace
 *
 * Return: the id, or 0 if it is not to be had.
 */
pid_t pidns_kernel_pid(const struct pidns *pidns, pid_t pid)
{
	struct spoor_task_ids ids = { .tid = pid, .pid = pid };

	return pidns_translate(pidns, &ids) ? ids.pid : 0;
}
