/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps a machine up to date, one event after another. */
#ifndef SPOOR_MODEL_REPLAY_H
#define SPOOR_MODEL_REPLAY_H

#include "tools/model/machine.h"

/* Follows an event, and fills in what the machine knows of it. */
void replay_event(struct machine *machine, struct event *event);

/* Whether any record that the trace declares may mean something for a later one. */
bool replay_needs_past(struct machine *machine, struct trace *trace);

/* Is given the beginning of a packet that has no records. */
void replay_empty_packet(struct machine *machine, const struct event *event);

/* Tells the observer of the runs and holes that are under way at @time, which no event has passed. */
void replay_until(struct machine *machine, int64_t time);

#endif
