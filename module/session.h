/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_SESSION_H
#define SPOOR_SESSION_H

#include <linux/fs.h>
#include <linux/mutex.h>

#include "dump.h"
#include "exclusion.h"
#include "oops.h"
#include "scope.h"
#include "trigger.h"
#include "wakeup.h"
#include "watch.h"

enum spoor_phase {
	SPOOR_NEW,
	SPOOR_RUNNING,
	SPOOR_STOPPED,
};

/**
 * struct spoor_session - channels that start, stop and hold together, in one scope
 * @scope: the tasks that it records
 * @exclusion: those that it leaves out all the same
 * @trigger: enum spoor_trigger
 * @cause: what has fired it last
 * @lock: guards @phase, @channels, and all changes to @scope and to those channels
 * @phase: where it is in its life
 * @ended: it has stopped, and every ring has published its last packet
 * @stopper: the table of descriptors whose close stops it, or NULL
 * @channels: which hold the session, and leave the list when they are closed
 * @wakeup: for poll()
 * @watch: for new modules
 * @dump: for a reader of the memory of a machine that has stopped
 * @oops_listener: with SPOOR_SESSION_FIRE_ON_OOPS
 * @oops: the first since it was last held, which keeps firing it until then; else zero
 */
struct spoor_session {
	struct spoor_scope scope;
	struct spoor_exclusion exclusion;
	atomic_t trigger;
	struct spoor_trigger_cause cause;
	struct mutex lock;
	enum spoor_phase phase;
	bool ended;
	fl_owner_t stopper;
	struct list_head channels;
	struct spoor_wakeup wakeup;
	struct spoor_watch watch;
	struct spoor_dump dump;
	struct spoor_oops_listener oops_listener;
	struct spoor_trigger_cause oops;
};

int spoor_session_create(u32 flags);

#endif
