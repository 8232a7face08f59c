// SPDX-License-Identifier: GPL-2.0
/*
 * The way into the ring: selection, filter, context and trigger, in that order.
 * All of it runs in probes, with preemption off.
 *
 * The usual record calls nothing, and so saves no register. Whatever is less
 * usual is a function of its own that is reached by a jump.
 */
#include "channel.h"
#include "context/stack.h"
#include "filter.h"
#include "reserve.h"
#include "session.h"

static __always_inline void *reserve_in_ring(const struct spoor_event *event, size_t size)
{
	if (event->extras & SPOOR_EXTRAS_CONTEXT)
		return spoor_context_reserve(&event->channel->context, event, size);
	return spoor_reserve_plain(event, this_cpu_ptr(event->rings), size);
}

static noinline void *miss_one(const struct spoor_event *event)
{
	spoor_miss(event, 1);
	return NULL;
}

static __always_inline void *reserve_aside(const struct spoor_event *event, size_t size)
{
	return spoor_scratch_get(size) ?: miss_one(event);
}

static __always_inline bool wanted(const struct spoor_event *event, u16 extras,
				   struct task_struct *subject)
{
	const struct spoor_scope *scope;

	if (!(extras & SPOOR_EXTRAS_SELECTING))
		return true;
	if (extras & SPOOR_EXTRA_OFF)
		return false;
	if ((extras & SPOOR_EXTRA_CPUS) &&
	    !cpumask_test_cpu(smp_processor_id(), event->channel->cpus))
		return false;
	if ((extras & SPOOR_EXTRA_EXCLUDES) && !subject &&
	    spoor_excludes_current(&event->channel->session->exclusion))
		return false;
	if (!(extras & SPOOR_EXTRA_SCOPE))
		return true;

	scope = &event->channel->session->scope;
	return spoor_scope_has(scope, current) || (subject && spoor_scope_has(scope, subject));
}

/**
 * spoor_wanted() - whether an event is on, and in scope
 * @event: what happened
 * @subject: see spoor_reserve()
 *
 * Return: true if it should go on to its filter.
 */
bool spoor_wanted(const struct spoor_event *event, struct task_struct *subject)
{
	return wanted(event, READ_ONCE(event->extras), subject);
}

static noinline void *reserve_if_wanted(const struct spoor_event *event, size_t size,
					struct task_struct *subject)
{
	if (!wanted(event, READ_ONCE(event->extras), subject))
		return NULL;
	if (event->extras & SPOOR_EXTRAS_ASIDE)
		return reserve_aside(event, size);
	return reserve_in_ring(event, size);
}

/**
 * spoor_reserve() - select an event and make room for it, with preemption off
 * @event: what happened
 * @size: of its fields, every byte of which the caller must write
 * @subject: a task that puts the event in scope as the current one does, or NULL
 *
 * Return: where the fields go before spoor_commit(), or NULL if there is nothing more to do.
 */
void *spoor_reserve(const struct spoor_event *event, size_t size, struct task_struct *subject)
{
	u16 extras = READ_ONCE(event->extras);

	if (likely(!extras))
		return spoor_reserve_plain(event, this_cpu_ptr(event->rings), size);

	/* A filter is there to reject a flood, and following a command is the usual way to record. */
	if (extras == SPOOR_EXTRA_FILTER)
		return reserve_aside(event, size);
	if ((extras & SPOOR_EXTRA_SCOPE) && spoor_follows_current(event))
		extras &= ~SPOOR_EXTRA_SCOPE;
	if (!(extras & ~SPOOR_EXTRA_CONTEXT))
		return reserve_in_ring(event, size);
	return reserve_if_wanted(event, size, subject);
}

static noinline void commit_aside(const struct spoor_event *event, void *fields, size_t size)
{
	spoor_emit(event, fields, size);
	spoor_scratch_put(size);
}

/**
 * spoor_commit() - finish a record
 * @event: as given to spoor_reserve()
 * @fields: as returned by spoor_reserve()
 * @size: as given to spoor_reserve()
 */
void spoor_commit(const struct spoor_event *event, void *fields, size_t size)
{
	if (unlikely(event->extras & SPOOR_EXTRAS_ASIDE))
		commit_aside(event, fields, size);
	else
		ring_commit(this_cpu_ptr(event->rings));
}

/**
 * spoor_passes() - run an event's filter, if it has one
 * @event: what happened
 * @fields: its record
 *
 * Return: true if it should be written.
 */
bool spoor_passes(const struct spoor_event *event, void *fields)
{
	return !event->filter || spoor_filter_run(event->filter, fields);
}

static __always_inline void fire_trigger(const struct spoor_event *event, const void *fields)
{
	if (unlikely(event->extras & SPOOR_EXTRA_TRIGGER))
		spoor_trigger_fire(event, fields);
}

/**
 * spoor_write() - copy a record into the ring, and fire its trigger
 * @event: wanted, and passed
 * @fields: its record
 * @size: of that
 */
noinline void spoor_write(const struct spoor_event *event, const void *fields, size_t size)
{
	void *to = event->extras & SPOOR_EXTRA_SILENT ? NULL : reserve_in_ring(event, size);

	if (likely(to)) {
		spoor_copy(to, fields, size);
		ring_commit(this_cpu_ptr(event->rings));
	}
	fire_trigger(event, fields);
}

void spoor_emit(const struct spoor_event *event, void *fields, size_t size)
{
	if (spoor_passes(event, fields))
		spoor_write(event, fields, size);
}

struct stacks {
	struct spoor_user_stack user;
	unsigned long kernel[SPOOR_STACK_ROOM / sizeof(long)];
	char fields[];
};

static void write_stacks(const struct spoor_event *event, struct stacks *stacks, size_t size,
			 struct pt_regs *interrupted, u32 ustack_size)
{
	size_t depth = 0, user_size;
	void *to;

	if (!interrupted || !user_mode(interrupted))
		depth = spoor_stack_capture(stacks->kernel,
					    interrupted ? instruction_pointer(interrupted) : 0);
	spoor_user_stack_capture(&stacks->user, ustack_size);
	user_size = spoor_user_stack_size(&stacks->user);
	to = reserve_in_ring(event, size + 2 * sizeof(u16) + depth * sizeof(long) + user_size);
	if (!to)
		return;
	spoor_copy(to, stacks->fields, size);
	to = spoor_put(to + size, u16, depth);
	to = spoor_put(to, u16, user_size / sizeof(u64));
	spoor_copy(to, stacks->kernel, depth * sizeof(long));
	spoor_user_stack_write(to + depth * sizeof(long), &stacks->user);
	ring_commit(this_cpu_ptr(event->rings));
}

/**
 * spoor_emit_with_stacks() - spoor_emit() for a record that ends with the current task's stacks
 * @event: wanted, and not within a callout
 * @fields: those before the stacks, which are all fixed
 * @size: of those
 * @interrupted: where the kernel's stack begins; NULL for the probe's caller
 * @ustack_size: as in struct spoor_add_context
 */
void spoor_emit_with_stacks(const struct spoor_event *event, const void *fields, size_t size,
			    struct pt_regs *interrupted, u32 ustack_size)
{
	struct stacks *stacks = reserve_aside(event, sizeof(*stacks) + size);

	if (!stacks)
		return;
	spoor_copy(stacks->fields, fields, size);
	if (spoor_passes(event, stacks->fields)) {
		if (!(event->extras & SPOOR_EXTRA_SILENT))
			write_stacks(event, stacks, size, interrupted, ustack_size);
		fire_trigger(event, fields);
	}
	spoor_scratch_put(sizeof(*stacks) + size);
}

/**
 * spoor_entering_exec() - begin to follow a process that was awaited at its exec
 * @event: the entry of that call, which then is its first
 */
void spoor_entering_exec(const struct spoor_event *event)
{
	spoor_scope_exec(&event->channel->session->scope);
}
