/* SPDX-License-Identifier: GPL-2.0 */
/* The births, names and ends of threads, and which process each belongs to. */
#ifndef SPOOR_MODEL_PROCESS_H
#define SPOOR_MODEL_PROCESS_H

#include "tools/model/machine.h"

/* One for each role of the same name. They fill in the event's target. */
void process_state(struct event *event);
void process_new_task(struct event *event);
void process_fork(struct event *event);
void process_exec(struct event *event, struct cpu *cpu);
void process_rename(struct event *event);
void process_free(const struct event *event);
void process_attach(const struct event *event);

/* For the calls that have a role. Each needs the event's thread. */
void process_call_entry(const struct event *event);
void process_before_exit(const struct event *event, struct cpu *cpu);
void process_call_exit(const struct event *event);

#endif
