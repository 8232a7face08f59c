/* SPDX-License-Identifier: GPL-2.0 */
/* Who has each CPU, and who waits for one. */
#ifndef SPOOR_MODEL_SCHED_H
#define SPOOR_MODEL_SCHED_H

#include "tools/model/machine.h"

void sched_switch(struct event *event, struct cpu *cpu);
void sched_wakeup(struct event *event);

/* An event other than a switch shows its thread on a CPU that was not known to have it. */
void sched_sighting(const struct event *event, struct cpu *cpu);

/* @thread goes on with the present run of another, whose id it has taken. */
void sched_replace(const struct event *event, struct cpu *cpu, struct thread *thread);

/* The coverage of one of the CPU's streams has changed at @time. */
void sched_check_coverage(struct machine *machine, struct cpu *cpu, int64_t time);

/* Tells the observer of the runs that are under way. */
void sched_tell_of_open_runs(const struct machine *machine, int64_t time);

/* Whether a thread is known to have waited from the beginning of its present wait until now. */
bool is_still_waiting(const struct machine *machine, const struct thread *thread);

#endif
