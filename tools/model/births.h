/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the parent from which a new thread has its descriptors. */
#ifndef SPOOR_MODEL_BIRTHS_H
#define SPOOR_MODEL_BIRTHS_H

#include "tools/model/machine.h"

/* For fork(), clone() and their kin, whose first argument in @call is the flags. */
void births_enter(const struct event *event, struct call *call);
void births_leave(const struct event *event, const struct call *call, int result);

/* Takes task_newtask or sched_process_fork. */
void births_announce(const struct event *event);

/* Takes a system call by a thread that has no descriptors yet. */
void births_sight(const struct event *event);

#endif
