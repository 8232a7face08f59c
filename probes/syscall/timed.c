// SPDX-License-Identifier: GPL-2.0
/*
 * Timed calls. The entry only notes the time. At the exit the filters decide,
 * and if they agree, both records are built: the registers still hold the
 * arguments, and what those point to is read now.
 */
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>
#include <asm/syscall.h>

#include "module/clock.h"
#include "thread.h"
#include "timed.h"

static __always_inline bool wanted(const struct syscall_source *source, enum syscall_part part)
{
	const struct spoor_event *event = &source->source.events[part];

	return !syscall_ignored(source) &&
	       (!(READ_ONCE(event->extras) & SPOOR_EXTRAS_SELECTING) || spoor_wanted(event, NULL));
}

static noinline void miss_both(const struct syscall_source *source)
{
	spoor_miss(&source->source.events[SYSCALL_ENTRY], 1);
	spoor_miss(&source->source.events[SYSCALL_EXIT], 1);
}

static void read_registers(struct syscall_state *state)
{
	struct pt_regs *regs = task_pt_regs(current);

	*state = (struct syscall_state){ .number = syscall_get_nr(current, regs) };
	syscall_get_arguments(current, regs, state->args);
}

static noinline u8 measure_room(const struct syscall_plan *plan)
{
	struct syscall_state state;
	u8 room;

	read_registers(&state);
	pagefault_disable();
	room = syscall_address_room(plan, &state);
	pagefault_enable();
	return room;
}

/**
 * syscall_time_entry() - note when a call begins, with preemption off
 * @source: a timed one
 */
void syscall_time_entry(const struct syscall_source *source)
{
	struct syscall_start *start;

	if (!wanted(source, SYSCALL_ENTRY))
		return;
	start = thread_table_claim(&source->verdicts->starts, sizeof(*start), current);
	if (unlikely(!start)) {
		miss_both(source);
		return;
	}
	start->id = source->source.events[SYSCALL_ENTRY].id;
	if (unlikely(source->plan.addressed))
		start->room = measure_room(&source->plan);
	start->time = spoor_clock_read();
}

/* The time is the last field of the fixed part. Return: the record's size. */
static size_t fill(const struct syscall_plan *plan, enum syscall_part part,
		   struct syscall_state state, u64 time, char *fields)
{
	size_t size = part == SYSCALL_ENTRY ? syscall_fill_entry(plan, &state, fields) :
					      syscall_fill_exit(plan, &state, fields);

	spoor_put(fields + plan->parts[part].size - sizeof(time), u64, time);
	return size;
}

/* Both records of an exec would not fit the scratch space at once, so the exit is built twice. */
static void emit_if_passing(const struct syscall_source *source, const struct syscall_state *state,
			    u64 began, u64 duration, char *fields)
{
	const struct spoor_event *entry = &source->source.events[SYSCALL_ENTRY];
	const struct spoor_event *exit = &source->source.events[SYSCALL_EXIT];
	const struct syscall_plan *plan = &source->plan;
	size_t size;

	fill(plan, SYSCALL_EXIT, *state, duration, fields);
	if (!spoor_passes(exit, fields))
		return;
	size = fill(plan, SYSCALL_ENTRY, *state, began, fields);
	if (!spoor_passes(entry, fields))
		return;
	spoor_write(entry, fields, size);
	spoor_write(exit, fields, fill(plan, SYSCALL_EXIT, *state, duration, fields));
}

static noinline void record_call(const struct syscall_source *source,
				 const struct syscall_start *start, u64 duration, long ret,
				 const struct syscall_state *noted)
{
	const struct syscall_layout *parts = source->plan.parts;
	size_t max_size = max(parts[SYSCALL_ENTRY].max_size, parts[SYSCALL_EXIT].max_size);
	struct syscall_state state;
	char *fields;

	/* A source that was off for a while has missed the exits that would have cleared its slots. */
	if (start->id != source->source.events[SYSCALL_ENTRY].id ||
	    start->time < source->attached_at || !wanted(source, SYSCALL_EXIT))
		return;
	fields = spoor_scratch_get(max_size);
	if (unlikely(!fields)) {
		miss_both(source);
		return;
	}
	if (noted)
		state = *noted;
	else
		read_registers(&state);
	state.ret = ret;
	state.unread = 0;
	state.room = source->plan.addressed ? start->room : SYSCALL_ROOM_AMPLE;
	state.late = true;
	emit_if_passing(source, &state, start->time, duration, fields);
	spoor_scratch_put(max_size);
}

/**
 * syscall_time_exit() - record a call that has ended, if its filters agree, with preemption off
 * @source: a timed one
 * @ret: the result
 * @noted: the call as its entry saw it, or NULL if the registers still tell
 */
void syscall_time_exit(const struct syscall_source *source, long ret,
		       const struct syscall_state *noted)
{
	struct syscall_start *start = thread_table_find(&source->verdicts->starts, sizeof(*start),
							current);
	s64 duration;

	if (!start)
		return;
	/* The clock is read without a fence, so on another CPU it can seem to be behind. */
	duration = max_t(s64, spoor_clock_read() - start->time, 0);
	if (unlikely(duration >= source->least_duration))
		record_call(source, start, duration, ret, noted);
	thread_slot_release(&start->slot);
}
