// SPDX-License-Identifier: GPL-2.0
/*
 * The way into the ring for an event with extras: selection, filter, context
 * and trigger, in that order. All of it runs in probes, with preemption off.
 */
#include "channel.h"
#include "event.h"
#include "filter.h"
#include "session.h"

/* These are decided on the finished fields, so the record is built aside. */
#define EXTRAS_ASIDE (SPOOR_EXTRA_FILTER | SPOOR_EXTRA_TRIGGER | SPOOR_EXTRA_SILENT)

static __always_inline bool wanted(const struct spoor_event *event, u16 extras,
				   struct task_struct *subject)
{
	const struct spoor_scope *scope;

	if (!(extras & (SPOOR_EXTRA_OFF | SPOOR_EXTRA_CPUS | SPOOR_EXTRA_SCOPE)))
		return true;
	if (extras & SPOOR_EXTRA_OFF)
		return false;
	if ((extras & SPOOR_EXTRA_CPUS) &&
	    !cpumask_test_cpu(smp_processor_id(), event->channel->cpus))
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

static __always_inline void *reserve(const struct spoor_event *event, size_t size)
{
	if (event->extras & (SPOOR_EXTRA_CONTEXT | SPOOR_EXTRA_LARGE_ID))
		return spoor_context_reserve(&event->channel->context, this_cpu_ptr(event->rings),
					     event->id, size);
	return spoor_reserve_plain(event, size).fields;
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

/**
 * spoor_write() - copy a record into the ring, and fire its trigger
 * @event: wanted, and passed
 * @fields: its record
 * @size: of that
 */
noinline void spoor_write(const struct spoor_event *event, const void *fields, size_t size)
{
	void *to = event->extras & SPOOR_EXTRA_SILENT ? NULL : reserve(event, size);

	if (likely(to)) {
		spoor_copy(to, fields, size);
		ring_commit(this_cpu_ptr(event->rings));
	}
	if (unlikely(event->extras & SPOOR_EXTRA_TRIGGER))
		spoor_session_fire(event->channel->session);
}

void spoor_emit(const struct spoor_event *event, void *fields, size_t size)
{
	if (spoor_passes(event, fields))
		spoor_write(event, fields, size);
}

/**
 * spoor_drop() - count records that were wanted but could not be made
 * @event: whose
 * @records: how many
 *
 * From any context. A CPU that is not the channel's charges one that is.
 */
void spoor_drop(const struct spoor_event *event, u64 records)
{
	const struct cpumask *cpus = event->channel->cpus;
	unsigned int cpu = raw_smp_processor_id();
	struct spoor_buffer *buffer;

	if (event->extras & SPOOR_EXTRA_SILENT)
		return;
	if (!cpumask_test_cpu(cpu, cpus))
		cpu = cpumask_first(cpus);
	buffer = per_cpu_ptr(event->channel->buffers, cpu);
	ring_drop(&buffer->ring, records);
	atomic64_add(records, &buffer->missed);
}

/**
 * spoor_entering_exec() - begin to follow a process that was awaited at its exec
 * @event: the entry of that call, which then is its first
 */
void spoor_entering_exec(const struct spoor_event *event)
{
	spoor_scope_exec(&event->channel->session->scope);
}

static __always_inline struct spoor_record reserve_aside(const struct spoor_event *event,
							 size_t size)
{
	struct spoor_record record = { .fields = spoor_scratch_get(size) };

	if (unlikely(!record.fields))
		spoor_drop(event, 1);
	return record;
}

static noinline struct spoor_record reserve_if_wanted(const struct spoor_event *event, size_t size,
						      struct task_struct *subject, u16 extras)
{
	if (!wanted(event, extras, subject))
		return (struct spoor_record){};
	if (extras & EXTRAS_ASIDE)
		return reserve_aside(event, size);
	return (struct spoor_record){ reserve(event, size), this_cpu_ptr(event->rings) };
}

struct spoor_record spoor_reserve_extras(const struct spoor_event *event, size_t size,
					 struct task_struct *subject)
{
	u16 extras = READ_ONCE(event->extras);

	/* A filter is there to reject a flood, so its way is kept short. */
	if (extras == SPOOR_EXTRA_FILTER)
		return reserve_aside(event, size);
	return reserve_if_wanted(event, size, subject, extras);
}

void spoor_commit_extras(const struct spoor_event *event, void *fields, size_t size)
{
	spoor_emit(event, fields, size);
	spoor_scratch_put(size);
}
