// SPDX-License-Identifier: GPL-2.0
#include "channel.h"
#include "clock.h"
#include "session.h"
#include "trigger.h"

static bool hold(atomic_t *trigger)
{
	int old = atomic_read(trigger);

	/* A second try is for one who came just as the session was held or let go. */
	for (int tries = 0; tries < 2 && (old == SPOOR_ARMED || old == SPOOR_HELD_ARMED); tries++)
		if (atomic_try_cmpxchg(trigger, &old, SPOOR_FIRING))
			return true;
	return false;
}

/**
 * spoor_trigger_fire() - a trigger event has happened; from a probe
 * @event: the trigger
 * @fields: its record
 */
void spoor_trigger_fire(const struct spoor_event *event, const void *fields)
{
	struct spoor_session *session = event->channel->session;
	struct spoor_trigger_cause *cause = &session->cause;

	if (!hold(&session->trigger))
		return;
	*cause = (struct spoor_trigger_cause){
		.time = spoor_clock_read(),
		.tid = current->pid,
		.channel = event->channel->id,
		.id = event->id,
	};
	if (event->duration_end)
		memcpy(&cause->duration, fields + event->duration_end - sizeof(u64), sizeof(u64));
	/* Pairs with get_status(). It fails if the state has been set anew since. */
	if (atomic_cmpxchg_release(&session->trigger, SPOOR_FIRING, SPOOR_FIRED) == SPOOR_FIRING)
		spoor_wakeup_raise(&session->wakeup);
}

/* Under the session's lock. One that is held is left so, since it is being read. */
void spoor_trigger_fire_for_oops(struct spoor_session *session)
{
	int old = atomic_read(&session->trigger);

	if (!session->oops.time || old >= SPOOR_HELD ||
	    !atomic_try_cmpxchg(&session->trigger, &old, SPOOR_FIRING))
		return;
	session->cause = session->oops;
	atomic_set(&session->trigger, SPOOR_FIRED);
	wake_up(&session->wakeup.queue);
}
