/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_RECORD_VIEWER_H
#define SPOOR_RECORD_VIEWER_H

#include <sys/types.h>

/**
 * struct viewer - the process that shows a live recording
 * @pid: once it has been started
 * @pipe: the recorder's end
 */
struct viewer {
	pid_t pid;
	int pipe;
};

void viewer_start(struct viewer *viewer, int (*show)(int input));
int viewer_end(struct viewer *viewer);

#endif
