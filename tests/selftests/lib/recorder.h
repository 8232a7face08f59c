/* SPDX-License-Identifier: GPL-2.0 */
/* Running "spoor record", and reading what it leaves with stock tools. */
#ifndef SELFTESTS_RECORDER_H
#define SELFTESTS_RECORDER_H

#include "util.h"

struct summary {
	long long recorded, dropped, missed, overwritten;
};

PRINTF(1) pid_t recorder_start(const char *fmt, ...);
void recorder_wait_tracing(pid_t pid);
void recorder_pause(pid_t pid);
int recorder_stop(pid_t pid);
struct summary summary_read(const char *path);
char *babeltrace(const char *dir);

#endif
