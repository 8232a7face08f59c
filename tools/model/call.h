/* SPDX-License-Identifier: GPL-2.0 */
/* A thread's system calls, from entry to exit. */
#ifndef SPOOR_MODEL_CALL_H
#define SPOOR_MODEL_CALL_H

#include "tools/model/machine.h"

/* Each needs the event's thread. */
void call_enter(const struct event *event);
/* Fills in the event's call, if its entry was seen. */
void call_exit(struct event *event, const struct cpu *cpu);

/* A new thread returns from the call that made it, which it never entered. */
bool is_first_return(const struct event *event);

/* Whether a thread is known to be in its call still. */
bool is_still_in_call(const struct machine *machine, const struct thread *thread);

#endif
