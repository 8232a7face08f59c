/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_TRIGGER_H
#define SPOOR_TRIGGER_H

#include <linux/atomic.h>

#include "event.h"

/* One word, so that a probe can change it. The rings hold on to their packets while it is > 0. */
enum spoor_trigger {
	SPOOR_ARMED = -1,
	SPOOR_IDLE,
	SPOOR_HELD,
	SPOOR_HELD_ARMED,
	SPOOR_FIRING, /* a probe is noting the cause */
	SPOOR_FIRED,
};

struct spoor_session;

void spoor_trigger_fire_for_oops(struct spoor_session *session);
void spoor_trigger_fire(const struct spoor_event *event, const void *fields);

#endif
