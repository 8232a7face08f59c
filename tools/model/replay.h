/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps a machine up to date, one event after another. */
#ifndef SPOOR_MODEL_REPLAY_H
#define SPOOR_MODEL_REPLAY_H

#include "tools/model/machine.h"

/* Follows an event, and fills in what the machine knows of it. */
void replay_event(struct machine *machine, struct event *event);

/* Whether any record that the trace declares may mean something for a later one. */
bool replay_needs_past(struct machine *machine, struct trace *trace);

/* Tells the observer of the runs and holes that are under way at @time, when no event is left. */
void replay_finish(struct machine *machine, int64_t time);

#endif
