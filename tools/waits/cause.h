/* SPDX-License-Identifier: GPL-2.0 */
/* A period that a thread spent off the CPUs, and what it was waiting for. */
#ifndef SPOOR_WAITS_CAUSE_H
#define SPOOR_WAITS_CAUSE_H

#include "tools/stack/stack.h"
#include "tools/waits/waker.h"

/* A period's state is the bits of STATE_MASK, or this if its first switch was not recorded. */
#define STATE_UNKNOWN (STATE_MASK + 1)

enum cause {
	CAUSE_UNKNOWN,
	CAUSE_LOCK,
	CAUSE_FILE,
	CAUSE_FROZEN,
	CAUSE_DISK,
	CAUSE_PEER,
	CAUSE_PIPE,
	CAUSE_CHILD,
	CAUSE_TIMER,
	CAUSE_FAULT,
	CAUSE_STOPPED,
	CAUSE_EVENT, /* any of several descriptors, a signal, or work for a kernel thread */
	CAUSE_CPU,
	CAUSE_THROTTLED,
	NR_CAUSES
};

struct call_arguments {
	uint64_t address; /* of a futex, or 0 */
	uint32_t command, value;
};

/* Its pointers last only while it is being given. */
struct off_cpu {
	struct thread *thread;
	int64_t out, woken, in; /* it is blocked between the first two, and runnable after that */
	unsigned int state;
	int cpu;   /* on which it ran again, or NO_CPU */
	bool cut;  /* it began before @out, at a time that the trace does not show */
	bool open; /* it had not ended by @in */
	bool throttled, is_kernel;
	struct waker waker;
	const struct stack *stack; /* or NULL */

	const char *call_name;	 /* lasts for ever; or NULL */
	const struct call *call; /* if its entry was seen, or NULL */
	struct call_arguments arguments;
	bool has_result; /* the call ended with no further wait */
	int64_t result;

	/* Of the time that it is blocked */
	enum cause cause;
	bool idle; /* it was waiting for something to do */
};

/* Fills in the cause, and settles what the rest of the period tells of its waker and its call. */
void find_cause(struct off_cpu *period);

static inline enum cause runnable_cause(const struct off_cpu *period)
{
	return period->throttled ? CAUSE_THROTTLED : CAUSE_CPU;
}

/* "lock", for programs; and "a lock", for people */
const char *cause_key(enum cause cause);
const char *cause_text(enum cause cause);

/* The file, socket, pipe or futex that it waited on, or NULL. Lasts to the next call. */
const char *off_cpu_subject(const struct off_cpu *period);

#endif
