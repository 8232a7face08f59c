/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_RECORD_CHILD_H
#define SPOOR_RECORD_CHILD_H

#include <stdbool.h>
#include <sys/types.h>

/**
 * struct child - the command that is recorded
 * @pid: 0 if there is none, or no longer
 * @gate: closing this without a write makes it exit before its exec
 * @terminated: the recorder has sent it SIGTERM
 * @status: to exit with, as a shell would give it
 */
struct child {
	pid_t pid;
	int gate;
	bool terminated;
	int status;
};

bool child_fork(struct child *child, char **argv, bool keep_stdout);
void child_release(struct child *child);
bool child_reap(struct child *child);
void child_end(struct child *child, bool interrupted);

#endif
