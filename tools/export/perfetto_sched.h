/* SPDX-License-Identifier: GPL-2.0 */
/* The events from which Perfetto draws the CPUs' tracks and the threads' states. */
#ifndef SPOOR_EXPORT_PERFETTO_SCHED_H
#define SPOOR_EXPORT_PERFETTO_SCHED_H

#include "tools/export/perfetto_writer.h"

/* Set the first four members and zero the rest. */
struct schedule {
	struct perfetto_writer *writer;
	const struct machine *machine;
	int64_t begin, end;    /* of the trace */
	struct table tracks;   /* by CPU */
	struct table absences; /* by tid */
};

/* These take what the model's observer is told. */
void schedule_run(struct schedule *schedule, const struct run *run);
/* @alive says that it is the trace that ends, and not the thread. */
void schedule_end_thread(struct schedule *schedule, const struct thread *thread, bool alive);

/* These take an event that has a target, and its copy, which they write sooner or later. */
void schedule_switch(struct schedule *schedule, const struct event *event,
		     const struct native_event *copy);
void schedule_wakeup(struct schedule *schedule, const struct event *event,
		     const struct native_event *copy);

/* Follows the last run and the end of the last thread. */
void schedule_finish(struct schedule *schedule);

#endif
