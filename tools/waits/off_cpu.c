// SPDX-License-Identifier: GPL-2.0
/*
 * A period is not given at its end. The event "wait" follows it by a moment, and the result of the
 * call that it was in says whether it timed out. So it is held until that call ends, or the thread
 * leaves the CPU again.
 */
#include <stdlib.h>

#include "tools/waits/off_cpu.h"

#define IOCTL_THAW 0xc0045878

enum waker_context {
	CONTEXT_NONE,
	CONTEXT_TASK,
};

/* What is known of one thread's present or latest period. */
struct waiter {
	enum {
		PHASE_UNKNOWN, /* it has not been seen to come or go */
		PHASE_OFF,
		PHASE_HELD, /* it runs, and its latest period has yet to be given */
		PHASE_ON,
	} phase;
	struct off_cpu period;
	struct stack *stack;

	int64_t woken; /* its latest wake-up, or 0; that can come just before its switch */
	struct waker waker;
	struct call_arguments arguments;
	bool is_kernel;
};

static struct waiter *waiter_of(struct thread *thread)
{
	if (!thread->waiter)
		thread->waiter = xcalloc(1, sizeof(*thread->waiter));
	return thread->waiter;
}

const struct call_arguments *off_cpu_arguments(struct thread *thread)
{
	return &waiter_of(thread)->arguments;
}

bool is_kernel_thread(const struct thread *thread)
{
	return thread->waiter && thread->waiter->is_kernel;
}

bool off_cpu_takes(const struct kind *kind)
{
	switch (kind->role) {
	case ROLE_SWITCH:
	case ROLE_WAKEUP:
	case ROLE_FORK:
	case ROLE_NEW_TASK:
	case ROLE_EXEC:
	case ROLE_WAIT:
	case ROLE_STATE_THREAD:
		return true;
	default:
		return wakers_take(kind);
	}
}

/* @call is the thread's latest, which may have begun since. */
static void give(struct off_cpu_tracker *tracker, struct thread *thread, const struct call *call)
{
	struct waiter *waiter = thread->waiter;
	struct off_cpu *period = &waiter->period;

	if (call && call->name && !call->unsure && (call->time <= period->out || call->late)) {
		period->call = call;
		period->call_name = call->name;
		period->arguments = waiter->arguments;
	}
	period->thread = thread;
	period->is_kernel = waiter->is_kernel;
	find_cause(period);
	tracker->take(tracker->data, period);
	free(waiter->stack);
	waiter->stack = NULL;
	waiter->phase = PHASE_ON;
}

static void give_if_held(struct off_cpu_tracker *tracker, struct thread *thread)
{
	if (thread->waiter && thread->waiter->phase == PHASE_HELD)
		give(tracker, thread, &thread->call);
}

static void begin_period(struct waiter *waiter, int64_t time, unsigned int state)
{
	waiter->phase = PHASE_OFF;
	waiter->period = (struct off_cpu){ .out = time, .state = state };
}

/* Return: false if nothing is sure of the period. Before a hole, the thread may have run unseen. */
static bool end_period(const struct machine *machine, const struct thread *thread, int64_t time)
{
	int64_t sure = whole_since(&machine->coverage, machine->switches);
	struct waiter *waiter = thread->waiter;
	struct off_cpu *period = &waiter->period;

	if (machine->scoped)
		sure = MAX(sure, thread->followed_since);
	if (sure > time || !has_all_switches(machine) || !is_in_scope(machine, thread))
		return false;
	if (waiter->phase != PHASE_OFF || period->out < sure) {
		if (waiter->woken < sure || sure == ALWAYS || waiter->phase > PHASE_OFF)
			return false;
		*period = (struct off_cpu){ .out = sure, .state = STATE_UNKNOWN, .cut = true };
	}
	period->in = time;
	period->woken = period->out;
	if (period->state) {
		period->woken = waiter->woken ? MAX(waiter->woken, period->out) : time;
		period->waker = waiter->woken ? waiter->waker : (struct waker){};
	}
	return true;
}

static void on_switch(struct off_cpu_tracker *tracker, const struct event *event)
{
	unsigned int state = event_number(event, KEY(prev_state)) & STATE_MASK;
	struct waiter *waiter;

	if (!event->target)
		return;
	if (event->thread->tid) {
		give_if_held(tracker, event->thread);
		waiter = waiter_of(event->thread);
		begin_period(waiter, event->time, state);
	}
	if (event->target->tid) {
		give_if_held(tracker, event->target);
		waiter = waiter_of(event->target);
		waiter->phase = end_period(event->machine, event->target, event->time) ?
					PHASE_HELD :
					PHASE_ON;
		waiter->period.cpu = event->cpu;
		waiter->woken = 0;
	}
}

static void identify_waker(struct off_cpu_tracker *tracker, const struct event *event,
			   struct waiter *waiter)
{
	struct waker *waker = &waiter->waker;

	wakers_identify(&tracker->wakers, event,
			waiter->phase == PHASE_OFF ? waiter->period.out : 0, waker);
	if (waker->kind != WAKER_THREAD || waker->by_packet)
		return;
	waker->is_kernel = is_kernel_thread(event->thread);
	waker->thaws = waker->call && !strcmp(waker->call, "ioctl") &&
		       off_cpu_arguments(event->thread)->command == IOCTL_THAW;
}

/* Only sched_waking is made by the waker. sched_wakeup may come later, from the woken thread's CPU. */
static void on_wakeup(struct off_cpu_tracker *tracker, const struct event *event)
{
	const char *name = event->kind->name;
	struct waiter *waiter;

	if (!event->target || !event->target->tid)
		return;
	waiter = waiter_of(event->target);
	if (!strcmp(name, "sched_waking")) {
		waiter->woken = event->time;
		identify_waker(tracker, event, waiter);
	} else if (!strcmp(name, "sched_wakeup_new")) {
		begin_period(waiter, event->time, 0);
	} else if (waiter->phase > PHASE_OFF) {
		waiter->woken = 0;
	} else if (!waiter->woken) {
		waiter->woken = event->time;
		waiter->waker = (struct waker){};
	}
}

/* The kernel knows in which context the wake-up was made. The events around it may know more. */
static void correct_waker(struct waker *waker, const struct event *event)
{
	int context = event_number(event, KEY(waker_context)),
	    tid = event_number(event, KEY(waker));
	struct text name = event_text(event, KEY(waker_comm));

	if (context == CONTEXT_TASK) {
		if (waker->kind != WAKER_THREAD || waker->tid != tid)
			*waker = (struct waker){ WAKER_THREAD, .tid = tid };
		memset(waker->name, 0, sizeof(waker->name));
		memcpy(waker->name, name.bytes, MIN(name.length, KERNEL_NAME_SIZE - 1));
		waker->doubt = DOUBT_NONE;
		waker->device = 0;
	} else if (context && !waker->by_packet && waker->kind <= WAKER_THREAD) {
		*waker = (struct waker){ WAKER_INTERRUPT, waker->device };
	}
}

static void on_wait(struct off_cpu_tracker *tracker, const struct event *event)
{
	uint64_t duration = MIN((uint64_t)event_number(event, KEY(duration)), event->clock);
	uint64_t blocked = MIN((uint64_t)event_number(event, KEY(blocked)), duration);
	int64_t in = event->time - MIN((uint64_t)event_number(event, KEY(delay)), event->clock);
	struct waiter *waiter = waiter_of(event->thread);
	struct off_cpu *period = &waiter->period;

	if (waiter->stack)
		give_if_held(tracker, event->thread);
	if (waiter->phase != PHASE_HELD)
		*period = (struct off_cpu){ .in = in, .cpu = event->cpu, .cut = true };
	/* Where the switches tell the times, those are kept, since the runs go by them. */
	if (period->cut)
		period->out = period->in - duration;
	if (period->cut || !period->waker.kind)
		period->woken = MIN(period->out + (int64_t)blocked, period->in);
	period->cut = false;
	period->state = event_number(event, KEY(state)) & STATE_MASK;
	period->throttled = event_number(event, KEY(throttled));
	correct_waker(&period->waker, event);

	waiter->phase = PHASE_HELD;
	waiter->stack = xcalloc(1, sizeof(*waiter->stack));
	*waiter->stack = *stack_of(event);
	period->stack = waiter->stack;
	waiter->is_kernel |= event->kind->user_stack && !waiter->stack->pid;
	event->thread->pid = event->thread->pid ?: waiter->stack->pid;
}

static void on_call_entry(struct off_cpu_tracker *tracker, const struct event *event)
{
	const struct field *command = event->kind->keyed[KEY(op)] ?: event->kind->keyed[KEY(cmd)];

	if (command || event->thread->waiter)
		waiter_of(event->thread)->arguments = (struct call_arguments){
			.address = event_number(event, KEY(uaddr)),
			.command = field_number(event, command),
			.value = event_number(event, KEY(val)),
		};
}

static void on_call_exit(struct off_cpu_tracker *tracker, const struct event *event)
{
	struct waiter *waiter = event->thread->waiter;

	if (!waiter || waiter->phase != PHASE_HELD)
		return;
	waiter->period.has_result = true;
	waiter->period.result = event_number(event, KEY(ret));
	/* Its entry lies before the trace, or in a hole. */
	if ((!event->call || event->call->unsure) && !event->first_return &&
	    event->kind->declared->unfiltered &&
	    waiter->period.in >=
		    whole_on_cpu_since(&event->machine->coverage, channel_of(event), event->cpu))
		waiter->period.call_name = event->kind->call;
	give(tracker, event->thread, event->call);
}

static void on_birth(const struct event *event)
{
	struct waiter *waiter = waiter_of(event->target);

	begin_period(waiter, event->time, 0);
	waiter->is_kernel = has_tid(event) && is_kernel_thread(event->thread);
}

void off_cpu_follow(struct off_cpu_tracker *tracker, const struct event *event)
{
	enum role role = event->kind->role;

	if (role == ROLE_SWITCH)
		on_switch(tracker, event);
	else if (role == ROLE_CALL_ENTRY && has_tid(event))
		on_call_entry(tracker, event);
	else if (role == ROLE_CALL_EXIT && has_tid(event))
		on_call_exit(tracker, event);
	else if (role == ROLE_WAKEUP)
		on_wakeup(tracker, event);
	else if (role == ROLE_WAIT && has_tid(event))
		on_wait(tracker, event);
	else if (role == ROLE_WAIT)
		tracker->has_threadless_waits |= !event->kind->tid;
	else if ((role == ROLE_FORK || role == ROLE_NEW_TASK) && event->target &&
		 event->target->tid)
		on_birth(event);
	else if (role == ROLE_EXEC && has_tid(event))
		waiter_of(event->thread)->is_kernel = false;
	else if (role == ROLE_STATE_THREAD && event->target)
		waiter_of(event->target)->is_kernel = !event->machine->in_namespace &&
						      (event->target->tid == KTHREADD_TID ||
						       event_number(event, KEY(ppid)) ==
							       KTHREADD_TID);
	if (role != ROLE_WAKEUP && !is_state(event->kind))
		wakers_follow(&tracker->wakers, event);
}

void off_cpu_end_thread(struct off_cpu_tracker *tracker, struct thread *thread)
{
	give_if_held(tracker, thread);
	free(thread->waiter);
	thread->waiter = NULL;
}

static void give_if_open(struct off_cpu_tracker *tracker, const struct machine *machine,
			 struct thread *thread, int64_t time)
{
	struct waiter *waiter = thread->waiter;

	if (!waiter || waiter->phase != PHASE_OFF || waiter->period.out >= time ||
	    waiter->period.state & STATE_ENDED)
		return;
	if (waiter->woken < waiter->period.out)
		waiter->woken = 0;
	if (!end_period(machine, thread, time))
		return;
	waiter->period.woken = MIN(waiter->period.woken, time);
	waiter->period.open = true;
	waiter->period.cpu = NO_CPU;
	give(tracker, thread, &thread->call);
}

void off_cpu_finish(struct off_cpu_tracker *tracker, const struct machine *machine, int64_t time)
{
	struct thread **all = threads_list(&machine->threads);

	for (struct thread **each = all; *each; each++) {
		give_if_held(tracker, *each);
		give_if_open(tracker, machine, *each, time);
		off_cpu_end_thread(tracker, *each);
	}
	free(all);
	wakers_clear(&tracker->wakers);
}
