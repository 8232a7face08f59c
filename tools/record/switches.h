/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's switches that mute events, which anybody may turn while a recording runs. */
#ifndef SPOOR_RECORD_SWITCHES_H
#define SPOOR_RECORD_SWITCHES_H

#include <stdbool.h>
#include <stddef.h>

struct recording;

/* @inotify becomes readable when one has been written to. It is -1 if none matters. */
struct switches {
	int inotify;
	struct watched_switch *list;
	size_t count;
};

void switches_watch(struct recording *recording);
void switches_check(struct recording *recording);
const char *switches_why_no_kprobes(void);

#endif
