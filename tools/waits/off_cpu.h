/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The periods that threads spend off the CPUs, joined from switches, wake-ups, system calls and the
 * event "wait". Either the switches or that event is enough.
 */
#ifndef SPOOR_WAITS_OFF_CPU_H
#define SPOOR_WAITS_OFF_CPU_H

#include "tools/waits/cause.h"

/* Set the first two members, and zero the rest. */
struct off_cpu_tracker {
	/* Is given each period once all is known of it, which is a while after its end. */
	void (*take)(void *data, const struct off_cpu *period);
	void *data;
	struct wakers wakers;
	bool has_threadless_waits; /* some event "wait" was passed over for want of a tid */
};

bool off_cpu_takes(const struct kind *kind);

/* Is given the records that off_cpu_takes(), of all threads, but no echoes. */
void off_cpu_follow(struct off_cpu_tracker *tracker, const struct event *event);

/* Must be told of every thread that the model forgets. */
void off_cpu_end_thread(struct off_cpu_tracker *tracker, struct thread *thread);

/* Gives the periods that remain, and those that are under way at @time. */
void off_cpu_finish(struct off_cpu_tracker *tracker, const struct machine *machine, int64_t time);

/* The arguments of the thread's latest call to futex(), ioctl() or fcntl(). */
const struct call_arguments *off_cpu_arguments(struct thread *thread);

bool is_kernel_thread(const struct thread *thread);

#endif
