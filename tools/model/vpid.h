/* SPDX-License-Identifier: GPL-2.0 */
/* Which thread an id in a PID namespace means, as far as the events prove it. */
#ifndef SPOOR_MODEL_VPID_H
#define SPOOR_MODEL_VPID_H

#include "tools/model/machine.h"

/* These follow the events: a birth, the entry or exit of a call with a role, and any context. */
void vpid_birth(const struct event *event, struct thread *child);
void vpid_call_entry(const struct event *event);
void vpid_call_exit(const struct event *event);
void vpid_context(const struct event *event);
void vpid_end_thread(const struct thread *thread);

/*
 * The thread that @vpid means to the event's thread: its kernel id, and in *@name its name or "".
 * Returns 0 if that is unknown, or is @vpid itself.
 */
int vpid_find(const struct event *event, int64_t vpid, const char **name);

#endif
