// SPDX-License-Identifier: GPL-2.0
#include "trigger.h"

/**
 * spoor_trigger_fire() - a trigger event has happened; from a probe
 * @trigger: the session's enum spoor_trigger
 * @wakeup: raised if that was armed
 */
void spoor_trigger_fire(atomic_t *trigger, struct spoor_wakeup *wakeup)
{
	int old = atomic_read(trigger);

	/* A second try is for one who came just as the session was held or let go. */
	for (int tries = 0; tries < 2 && (old == SPOOR_ARMED || old == SPOOR_HELD_ARMED); tries++) {
		if (atomic_try_cmpxchg(trigger, &old, SPOOR_FIRED)) {
			spoor_wakeup_raise(wakeup);
			return;
		}
	}
}
