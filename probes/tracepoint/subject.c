// SPDX-License-Identifier: GPL-2.0
/*
 * Some events are about another task than the current one, and a scope that
 * missed them would see a thread leave the CPU and never return. A compiled
 * probe finds that task among its arguments by type. This finds it for the
 * bridge, in case those events are not compiled.
 */
#include <linux/mm_types.h>
#include <trace/events/sched.h>
#include <trace/events/signal.h>

#include "subject.h"

/* clang-format off */
#define SUBJECT(event, position, ...) \
	{ #event, __same_type(__traceiter_##event, int(void *, __VA_ARGS__)) ? (position) : -EOPNOTSUPP }
/* clang-format on */

static const struct {
	const char *name;
	int position;
} subjects[] = {
	SUBJECT(sched_switch, 3, bool, struct task_struct *, struct task_struct *, unsigned int),
	SUBJECT(sched_waking, 1, struct task_struct *),
	SUBJECT(sched_wakeup, 1, struct task_struct *),
	SUBJECT(sched_wakeup_new, 1, struct task_struct *),
	SUBJECT(sched_migrate_task, 1, struct task_struct *, int),
	SUBJECT(sched_process_free, 1, struct task_struct *),
	SUBJECT(signal_generate, 3, int, struct kernel_siginfo *, struct task_struct *, int, int),
};

/**
 * spoor_subject_argument() - find the task that an event is about
 * @call: the kernel's description of the event
 *
 * Return: its place among the arguments, from 1 to 3; 0 if there is none; or
 * -EOPNOTSUPP if this kernel passes other arguments than we know of.
 */
int spoor_subject_argument(struct trace_event_call *call)
{
	for (size_t i = 0; !call->module && i < ARRAY_SIZE(subjects); i++)
		if (!strcmp(trace_event_name(call), subjects[i].name))
			return subjects[i].position;
	return 0;
}
