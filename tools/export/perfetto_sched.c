// SPDX-License-Identifier: GPL-2.0
/*
 * The viewer believes that a thread runs from the switch that puts it on a CPU until that CPU's next
 * switch, and that it keeps the state in which it left until it is woken or runs. The model knows
 * only later whether that was so. Each switch and wake-up is therefore held back until then.
 *
 * A switch is written as it was recorded if the runs on both its sides and the state that it leaves
 * are proven. Otherwise it is only listed, and a copy takes its place in which the CPU's unknown
 * thread stands for either thread, or STATE_PARKED for the state: the viewer has no unknown state,
 * and counts that one as neither sleep nor wait. Where a run begins or ends with no switch, one is
 * added.
 */
#include <stdlib.h>

#include "tools/export/perfetto_sched.h"

#define DEFAULT_PRIO 120

/* The events that give a thread its states while it has no CPU. */
struct absence {
	struct held_switch *left;  /* or NULL */
	struct native_event ready; /* it was woken or made */
	int64_t whole_since;	   /* none of its switches was missed from then to the end */
};

struct held_switch {
	struct native_event event;
	bool recorded;
	uint64_t clock; /* for the viewer, which needs a CPU's switches to differ in time */
	int holders;	/* its CPU's track, and the absence that it begins */
	bool prev_proven, next_proven, state_proven;
};

struct track {
	struct held_switch *latest;  /* or NULL */
	struct absence ended;	     /* by that switch */
	uint64_t first;		     /* the clock of the first switch that the viewer gets, or 0 */
	uint64_t until;		     /* the latest run's end */
	char name[THREAD_NAME_SIZE]; /* of that run's thread */
};

static uint64_t clock_of(const struct schedule *schedule, int64_t time)
{
	return time - schedule->machine->epoch_offset;
}

static int64_t time_of(const struct schedule *schedule, const struct native_event *event)
{
	return event->stamp.clock + schedule->machine->epoch_offset;
}

static struct track *track_of(struct schedule *schedule, int cpu)
{
	return table_get(&schedule->tracks, &cpu, sizeof(cpu), sizeof(struct track));
}

static struct absence *absence_of(struct schedule *schedule, int tid)
{
	return table_get(&schedule->absences, &tid, sizeof(tid), sizeof(struct absence));
}

static void set_prev(struct native_event *event, int tid, const char *name)
{
	event->stamp.tid = tid;
	native_set_text(&event->fields[PREV_COMM], name);
	native_set_number(&event->fields[PREV_PID], tid);
	native_set_number(&event->fields[PREV_PRIO], DEFAULT_PRIO);
	native_set_number(&event->fields[PREV_STATE], STATE_PARKED);
}

static void set_next(struct native_event *event, int tid, const char *name)
{
	native_set_text(&event->fields[NEXT_COMM], name);
	native_set_number(&event->fields[NEXT_PID], tid);
	native_set_number(&event->fields[NEXT_PRIO], DEFAULT_PRIO);
}

static void write_switch(struct perfetto_writer *writer, struct held_switch *held)
{
	struct native_event *event = &held->event;
	int unknown = UNKNOWN_TID(event->stamp.cpu);

	if (held->recorded && !(held->prev_proven && held->next_proven && held->state_proven))
		write_native_as_generic(writer, event);
	if (!held->prev_proven && !held->next_proven)
		return;
	if (!held->state_proven)
		native_set_number(&event->fields[PREV_STATE], STATE_PARKED);
	if (!held->prev_proven)
		set_prev(event, unknown, UNKNOWN_NAME);
	if (!held->next_proven)
		set_next(event, unknown, UNKNOWN_NAME);
	event->stamp.clock = held->clock;
	write_native(writer, event);
}

static void put_switch(struct schedule *schedule, struct held_switch *held)
{
	if (--held->holders)
		return;
	write_switch(schedule->writer, held);
	free(held);
}

/* Ends a thread's absence now. Whether it really ended now is for settle_absence() to be told. */
static struct absence take_absence(struct schedule *schedule, const struct thread *thread)
{
	struct absence *place = table_find(&schedule->absences, &thread->tid, sizeof(thread->tid));
	const struct machine *machine = schedule->machine;
	struct absence absence = {};

	if (place) {
		absence = *place;
		table_remove(&schedule->absences, place);
	}
	absence.whole_since = NEVER;
	if (is_in_scope(machine, thread))
		absence.whole_since = MAX(whole_since(&machine->coverage, machine->switches),
					  machine->scoped ? thread->followed_since : ALWAYS);
	return absence;
}

static void settle_absence(struct schedule *schedule, struct absence *absence, bool end_proven)
{
	int64_t since = end_proven ? absence->whole_since : NEVER;

	if (absence->left) {
		absence->left->state_proven = time_of(schedule, &absence->left->event) >= since;
		put_switch(schedule, absence->left);
	}
	if (absence->ready.type && time_of(schedule, &absence->ready) >= since)
		write_native(schedule->writer, &absence->ready);
	else if (absence->ready.type)
		write_native_as_generic(schedule->writer, &absence->ready);
	absence->left = NULL;
	absence->ready.type = NULL;
}

static void end_absence(struct schedule *schedule, const struct thread *thread, bool end_proven)
{
	struct absence absence = take_absence(schedule, thread);

	settle_absence(schedule, &absence, end_proven);
}

static void release_latest(struct schedule *schedule, struct track *track)
{
	if (!track->latest)
		return;
	settle_absence(schedule, &track->ended, track->latest->next_proven);
	put_switch(schedule, track->latest);
	track->latest = NULL;
}

static bool is_running(const struct track *track)
{
	return track->latest && track->latest->next_proven;
}

static int next_tid(const struct track *track)
{
	return track->latest->event.fields[NEXT_PID].number;
}

static struct held_switch *hold(struct schedule *schedule, struct track *track,
				const struct native_event *event, bool prev_proven)
{
	struct held_switch *held = xcalloc(1, sizeof(*held)), *latest = track->latest;

	held->event = *event;
	held->clock = MAX(event->stamp.clock, latest ? latest->clock + 1 : 0);
	held->holders = 1;
	held->prev_proven = prev_proven;
	release_latest(schedule, track);
	track->latest = held;
	return held;
}

/* Adds a switch that takes off the thread of the latest run, if that is still on. */
static struct held_switch *add_switch(struct schedule *schedule, struct track *track, int cpu,
				      uint64_t clock)
{
	struct native_event event = { native_type("sched_switch"), { clock, cpu } };

	if (is_running(track))
		set_prev(&event, next_tid(track), track->name);
	return hold(schedule, track, &event, is_running(track));
}

static void stop_running(struct schedule *schedule, struct track *track, int cpu)
{
	if (is_running(track))
		add_switch(schedule, track, cpu, track->until);
}

/* Whether the latest switch put the thread on, and it has been there until @clock. */
static bool is_on_until(const struct track *track, int tid, uint64_t clock)
{
	return track->latest && next_tid(track) == tid &&
	       clock == (is_running(track) ? track->until : track->latest->event.stamp.clock);
}

void schedule_run(struct schedule *schedule, const struct run *run)
{
	int64_t from = MAX(run->from, schedule->begin), to = MIN(run->to, schedule->end);
	struct track *track = track_of(schedule, run->cpu);
	const struct thread *thread = run->thread;
	uint64_t clock = clock_of(schedule, from);

	if (from >= to || !thread || !is_in_scope(schedule->machine, thread))
		return;
	if (!is_on_until(track, thread->tid, clock)) {
		if (track->until != clock)
			stop_running(schedule, track, run->cpu);
		set_next(&add_switch(schedule, track, run->cpu, clock)->event, thread->tid,
			 thread->name);
		end_absence(schedule, thread, false);
	}
	track->latest->next_proven = true;
	track->first = track->first ?: clock;
	track->until = clock_of(schedule, to);
	memcpy(track->name, thread->name, sizeof(track->name));
}

void schedule_switch(struct schedule *schedule, const struct event *event,
		     const struct native_event *copy)
{
	struct track *track = track_of(schedule, event->cpu);
	const struct thread *prev = event->thread;
	bool prev_proven = is_running(track) && is_on_until(track, prev->tid, event->clock);
	struct held_switch *held;

	if (!prev_proven)
		stop_running(schedule, track, event->cpu);
	else if (!track->latest->recorded)
		track->latest->event.fields[NEXT_PRIO] = copy->fields[PREV_PRIO];
	held = hold(schedule, track, copy, prev_proven);
	held->recorded = true;
	track->ended = take_absence(schedule, event->target);

	end_absence(schedule, prev, false);
	/* The idle task has no states, and a thread that has ended keeps its last one. */
	held->state_proven = !prev->tid || prev == event->machine->ending;
	if (prev_proven && !held->state_proven) {
		absence_of(schedule, prev->tid)->left = held;
		held->holders++;
	}
}

void schedule_wakeup(struct schedule *schedule, const struct event *event,
		     const struct native_event *copy)
{
	const struct thread *thread = event->target;
	bool begins_wait = thread->wait.cause == WAIT_WOKEN && thread->wait.since == event->time;
	struct absence *absence = absence_of(schedule, thread->tid);

	/* The viewer takes a new thread to be ready from its birth. */
	if (event->kind->role != ROLE_NEW_TASK &&
	    (!begins_wait || (thread->newborn && absence->ready.type))) {
		write_native_as_generic(schedule->writer, copy);
		return;
	}
	if (absence->ready.type)
		write_native_as_generic(schedule->writer, &absence->ready);
	absence->ready = *copy;
}

/* A thread that ends before the trace does, and is still absent, must have run unseen. */
void schedule_end_thread(struct schedule *schedule, const struct thread *thread, bool alive)
{
	end_absence(schedule, thread, alive);
}

/* An empty track would read as an idle CPU. */
static void begin_unknown(struct schedule *schedule, int cpu)
{
	struct native_event event = { native_type("sched_switch"),
				      { clock_of(schedule, schedule->begin), cpu } };

	set_prev(&event, UNKNOWN_TID(cpu), UNKNOWN_NAME);
	set_next(&event, UNKNOWN_TID(cpu), UNKNOWN_NAME);
	write_native(schedule->writer, &event);
}

static bool has_stream(const struct machine *machine, int cpu)
{
	for (uint64_t channels = machine->switches; channels;)
		if (coverage_find(&machine->coverage, next_channel(&channels), cpu))
			return true;
	return false;
}

void schedule_finish(struct schedule *schedule)
{
	for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
		struct track *track = table_find(&schedule->tracks, &cpu, sizeof(cpu));

		if (track) {
			stop_running(schedule, track, cpu);
			release_latest(schedule, track);
		}
		if (has_stream(schedule->machine, cpu) &&
		    !(track && track->first == clock_of(schedule, schedule->begin)))
			begin_unknown(schedule, cpu);
	}
}
