// SPDX-License-Identifier: GPL-2.0
/*
 * A run lasts from one switch to the next. The first one after a hole belongs to the thread that the
 * next switch takes off, or that other events show. Under a scope only the switches to and from
 * followed threads are recorded, so between two of those any number of others may have run.
 */
#include <stdlib.h>

#include "tools/model/sched.h"

static void end_run(struct machine *machine, struct cpu *cpu, struct thread *thread, int64_t time)
{
	struct run run = { cpu->number, cpu->since, time, thread };

	if (time < cpu->since)
		return;
	if (machine->observer.run)
		machine->observer.run(machine->observer.data, &run);
	cpu->since = time;
}

static void vacate(struct cpu *cpu)
{
	if (cpu->current)
		cpu->current->cpu = NULL;
	cpu->current = NULL;
	cpu->switched = false;
}

/* Switches were missed at some time in the present run, which therefore counts for nobody. */
static void break_chain(struct machine *machine, struct cpu *cpu, int64_t time)
{
	machine->nr_unchained++;
	cpu->since = time;
	vacate(cpu);
}

static void occupy(struct machine *machine, struct cpu *cpu, struct thread *thread, int64_t time)
{
	struct cpu *other = thread->cpu;

	if (other && other != cpu && other->switched && is_in_scope(machine, thread))
		break_chain(machine, other, time);
	else if (other)
		vacate(other);
	vacate(cpu);
	cpu->current = thread;
	thread->cpu = cpu;
	thread->may_be_running = false;
	thread->newborn = false;
}

/* The event's thread is on the CPU, though no switch was seen to put it there. */
static void find_on_cpu(const struct event *event, struct cpu *cpu)
{
	struct machine *machine = event->machine;
	struct thread *thread = event->thread;
	bool joined = machine->scoped && thread->followed && thread->followed_since > cpu->since;

	if (cpu->switched &&
	    (is_in_scope(machine, cpu->current) || (thread->followed && !joined))) {
		break_chain(machine, cpu, event->time);
	} else if (joined) {
		end_run(machine, cpu, NULL, thread->followed_since);
		machine->nr_cut_runs += event->kind->role != ROLE_EXEC &&
					event->kind->call_role != CALL_EXEC;
	}
	occupy(machine, cpu, thread, event->time);
	thread->wait.cause = WAIT_NONE;
}

void sched_sighting(const struct event *event, struct cpu *cpu)
{
	const struct thread *thread = event->thread;

	/* A switch is traced before it is made, so some events after it are still the old thread's. */
	if (cpu->since == NEVER || (cpu->switched && thread->tid == cpu->left))
		return;
	if (!cpu->switched ||
	    (!is_in_scope(event->machine, cpu->current) && is_in_scope(event->machine, thread)))
		find_on_cpu(event, cpu);
}

void sched_replace(const struct event *event, struct cpu *cpu, struct thread *thread)
{
	bool switched = cpu->switched;

	end_run(event->machine, cpu, cpu->current, event->time);
	occupy(event->machine, cpu, thread, event->time);
	cpu->switched = switched;
}

static bool wait_is_sure(const struct machine *machine, const struct thread *thread)
{
	return thread->wait.since >= whole_since(&machine->coverage, machine->switches);
}

bool is_still_waiting(const struct machine *machine, const struct thread *thread)
{
	return thread->wait.cause && thread->wait.was_off && is_in_scope(machine, thread) &&
	       wait_is_sure(machine, thread);
}

static void take_off(const struct event *event, struct cpu *cpu, struct thread *thread)
{
	uint64_t state = event_number(event, KEY(prev_state));

	/* A wake-up that came while the thread still ran, unseen, led to no wait. */
	thread->wait.cause = state & STATE_MASK ? WAIT_NONE : WAIT_PREEMPTED;
	thread->wait.since = event->time;
	thread->wait.date = event->date;
	thread->wait.was_off = true;
	thread->off_since = event->time;
	cpu->left = thread->tid;
	cpu->dead.tid = 0;
	if (state & STATE_ENDED && thread->tid) {
		cpu->dead = (struct thread){ .tid = thread->tid, .pid = thread->pid };
		memcpy(cpu->dead.name, thread->name, sizeof(thread->name));
		event->machine->ending = thread;
	}
}

static void end_wait(const struct event *event, struct thread *thread)
{
	const struct machine *machine = event->machine;

	if (thread->wait.cause && thread->tid && machine->observer.wait &&
	    is_in_scope(machine, thread) && thread->wait.since >= thread->followed_since)
		machine->observer.wait(machine->observer.data, thread, event,
				       !wait_is_sure(machine, thread));
	thread->wait.cause = WAIT_NONE;
	thread->off_since = 0;
}

/* One of a switch's two threads is in scope, and the idle task never is. */
static void follow_switch(const struct event *event, struct thread *prev, struct thread *next)
{
	if (!next->tid)
		machine_follow(event->machine, prev, event->time);
	if (!prev->tid)
		machine_follow(event->machine, next,
			       MIN(event->time,
				   next->wait.cause == WAIT_WOKEN ? next->wait.since : NEVER));
	if (prev->tid == event->machine->command_pid && !next->followed)
		machine_follow(event->machine, prev, event->time);
}

void sched_switch(struct event *event, struct cpu *cpu)
{
	struct thread *prev = machine_named_thread(event, KEY(prev_pid), KEY(prev_comm));
	struct thread *next = machine_named_thread(event, KEY(next_pid), KEY(next_comm));
	struct machine *machine = event->machine;

	if (!prev || !next)
		return;
	event->thread = prev;
	event->target = next;
	if (machine->scoped)
		follow_switch(event, prev, next);
	if (cpu->since <= event->time) {
		if (cpu->current != prev)
			find_on_cpu(event, cpu);
		else
			machine->nr_chained += cpu->switched;
		end_run(machine, cpu, prev, event->time);
		occupy(machine, cpu, next, event->time);
		cpu->switched = true;
	}
	end_wait(event, next);
	take_off(event, cpu, prev);
}

/* A wake-up onto a CPU that has no stream shows that the CPU was left out. */
static void check_target_cpu(const struct event *event)
{
	struct coverage *coverage = &event->machine->coverage;
	int64_t target = event_number(event, KEY(target_cpu));

	for (unsigned int i = 0; target >= 0 && target < MAX_CPUS && i < NR_CHANNELS; i++)
		if (coverage->channels[i].nr_streams && !coverage_find(coverage, i, target))
			coverage_stream(coverage, i, target)->hole = HOLE_UNRECORDED;
}

void sched_wakeup(struct event *event)
{
	struct thread *thread = machine_named_thread(event, KEY(pid), KEY(comm));
	uint64_t kind = 1ULL << event->kind->declared->index % 64;
	const struct thread *waker = event->thread;
	struct machine *machine = event->machine;
	struct wait *wait;

	event->target = thread;
	if (!machine->stated &&
	    !coverage_find(&machine->coverage, channel_index(event->kind->channel),
			   event_number(event, KEY(target_cpu))))
		check_target_cpu(event);
	/* Whether it or its parent brought this event into the scope, a new thread is followed. */
	if (thread && !is_in_scope(machine, thread) && !machine->by_cgroup &&
	    !strcmp(event->kind->name, "sched_wakeup_new"))
		machine_follow(machine, thread, event->time);
	if (!thread || !thread->tid || thread == waker ||
	    (thread->cpu && is_in_scope(machine, thread)))
		return;

	/* One wake-up is told by two kinds of event, so a kind that comes again tells of another. */
	wait = &thread->wait;
	if (wait->cause == WAIT_WOKEN && !(wait->wakeups & kind)) {
		wait->wakeups |= kind;
		return;
	}
	if (wait->cause == WAIT_PREEMPTED && wait_is_sure(machine, thread))
		return;
	wait->cause = WAIT_WOKEN;
	wait->was_off = thread->off_since &&
			thread->off_since >= whole_since(&machine->coverage, machine->switches);
	wait->since = event->time;
	wait->date = event->date;
	wait->wakeups = kind;
	wait->waker_tid = waker ? waker->tid : NO_TID;
	if (waker)
		memcpy(wait->waker_name, waker->name, KERNEL_NAME_SIZE - 1);
	else
		*wait->waker_name = 0;
}

/* A CPU with no event at all may have had a thread that ran throughout, and made none. */
static bool is_silence_idle(const struct machine *machine)
{
	struct thread **all;
	bool idle = true;

	if (!machine->scoped || !machine->stated || !machine->has_state)
		return false;
	all = threads_list(&machine->threads);
	for (struct thread **each = all; *each; each++)
		idle &= !(*each)->may_be_running;
	free(all);
	return idle;
}

void sched_check_coverage(struct machine *machine, struct cpu *cpu, int64_t time)
{
	bool whole = whole_on_cpu_since(&machine->coverage, machine->switches, cpu->number) !=
		     NEVER;

	if (whole == (cpu->since != NEVER))
		return;
	if (cpu->current)
		end_run(machine, cpu, cpu->current, time);
	vacate(cpu);
	cpu->since = whole ? time : NEVER;
	cpu->left = 0;
	cpu->dead.tid = 0;
}

void sched_tell_of_open_runs(const struct machine *machine, int64_t time)
{
	bool silence_is_idle = is_silence_idle(machine);

	for (int i = 0; i < machine->nr_cpus; i++) {
		const struct cpu *cpu = machine->cpus[i];
		struct run run = { cpu->number, cpu->since, time, cpu->current, true };

		if ((cpu->current || silence_is_idle) && cpu->since <= time &&
		    machine->observer.run)
			machine->observer.run(machine->observer.data, &run);
	}
}
