/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's switches that mute events, which anybody may turn while a recording runs. */
#ifndef SPOOR_RECORD_SWITCHES_H
#define SPOOR_RECORD_SWITCHES_H

#include "tools/record/channel.h"

/* @inotify becomes readable when one has been written to. It is -1 if none matters. */
struct switches {
	const struct channels *channels;
	int inotify;
	struct watched_switch *list;
	size_t count;
};

void switches_watch(struct switches *switches, const struct channels *channels);
void switches_check(struct switches *switches);

#endif
