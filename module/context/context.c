// SPDX-License-Identifier: GPL-2.0
/*
 * A channel's context: where each field lies is settled as it is added. The
 * common fields go straight into the ring. Any other comes through a function,
 * and some are of unknown size, so such a context is built aside and copied.
 */
#include "context.h"
#include "counter.h"
#include "lib/ringbuffer/ring.h"
#include "module/callout.h"
#include "module/clock.h"
#include "module/event.h"
#include "module/layout.h"
#include "stack.h"
#include "task.h"

static_assert(BITS_PER_TYPE(typeof_member(struct spoor_context, provided)) >= NR_CONTEXTS);

static __always_inline void put_common(const struct spoor_context *context, void *to)
{
	const u16 *offsets = context->offsets;
	u32 provided = context->provided;

	if (provided & BIT(CONTEXT_TID))
		spoor_put(to + offsets[CONTEXT_TID], pid_t, current->pid);
	if (provided & BIT(CONTEXT_PID))
		spoor_put(to + offsets[CONTEXT_PID], pid_t, current->tgid);
	if (provided & BIT(CONTEXT_PPID))
		spoor_put(to + offsets[CONTEXT_PPID], pid_t, spoor_ppid());
	if (provided & BIT(CONTEXT_VTID))
		spoor_put(to + offsets[CONTEXT_VTID], pid_t, spoor_vtid());
	if (provided & BIT(CONTEXT_VPID))
		spoor_put(to + offsets[CONTEXT_VPID], pid_t, spoor_vpid());
	if (provided & BIT(CONTEXT_VPPID))
		spoor_put(to + offsets[CONTEXT_VPPID], pid_t, spoor_vppid());
	if (provided & BIT(CONTEXT_PROCNAME))
		__builtin_memcpy(to + offsets[CONTEXT_PROCNAME], current->comm, TASK_COMM_LEN);
	if (provided & BIT(CONTEXT_PRIO))
		spoor_put(to + offsets[CONTEXT_PRIO], s16, current->prio);
	if (provided & BIT(CONTEXT_NICE))
		spoor_put(to + offsets[CONTEXT_NICE], s8, task_nice(current));
}

static void put_number(void *to, u64 number, u32 size)
{
	if (size == sizeof(u32))
		spoor_put(to, u32, number);
	else if (size == sizeof(u64))
		spoor_put(to, u64, number);
	else if (size == sizeof(u16))
		spoor_put(to, u16, number);
	else
		spoor_put(to, u8, number);
}

static void put_slots(const struct spoor_context *context, const struct spoor_event *event,
		      void *fixed)
{
	for (unsigned int i = 0; i < context->nr_slots; i++) {
		const struct spoor_context_slot *slot = &context->slots[i];
		const struct spoor_provider *provider = slot->provider;

		if (provider)
			put_number(fixed + slot->offset, provider->number(event),
				   provider->field.size);
		else
			spoor_put(fixed + slot->offset, u64, spoor_counter_read(slot->counter));
	}
}

static __always_inline void *reserve(const struct spoor_event *event, size_t size)
{
	struct ring *ring = this_cpu_ptr(event->rings);
	u64 now = spoor_clock_read();

	if (unlikely(event->id >= SPOOR_ID_EXTENDED))
		return ring_reserve_extended(ring, event->id, size, now);
	return ring_reserve(ring, event->id, size, now);
}

static noinline void *reserve_built(const struct spoor_context *context,
				    const struct spoor_event *event, size_t size)
{
	size_t fixed_size = context->fixed_size, stack_size = 0, ustack_size = 0;
	const u16 *offsets = context->offsets;
	/* The stacks come first here, so that they are aligned. */
	void *stack = NULL, *ustack, *fixed, *to;

	if (likely(!context->calls_out || !spoor_in_callout(event->cpu_state_hidden)))
		stack = spoor_scratch_get(context->room + fixed_size);
	if (unlikely(!stack)) {
		spoor_miss(event, 1);
		return NULL;
	}
	fixed = stack + context->room;
	put_common(context, fixed);
	put_slots(context, event, fixed);
	if (context->provided & BIT(CONTEXT_STACK)) {
		stack_size = spoor_stack_capture(stack, 0) * sizeof(long);
		spoor_put(fixed + offsets[CONTEXT_STACK], u16, stack_size / sizeof(long));
	}
	if (context->provided & BIT(CONTEXT_USER_STACK)) {
		ustack = fixed - SPOOR_USER_STACK_ROOM;
		spoor_user_stack_capture(ustack, context->ustack_size);
		ustack_size = spoor_user_stack_size(ustack);
		spoor_put(fixed + offsets[CONTEXT_USER_STACK], u16, ustack_size / sizeof(u64));
	}

	to = reserve(event, fixed_size + stack_size + ustack_size + size);
	if (likely(to)) {
		bool user_first = offsets[CONTEXT_USER_STACK] < offsets[CONTEXT_STACK];

		spoor_copy(to, fixed, fixed_size);
		to += fixed_size;
		spoor_copy(to + (user_first ? ustack_size : 0), stack, stack_size);
		if (ustack_size)
			spoor_user_stack_write(to + (user_first ? 0 : stack_size), ustack);
		to += stack_size + ustack_size;
	}
	spoor_scratch_put(context->room + fixed_size);
	return to;
}

/**
 * spoor_context_reserve() - ring_reserve() for any id, with the context written
 * @context: the channel's
 * @event: what happened
 * @size: of its fields
 *
 * Return: where they go, or NULL if the record was counted as lost.
 */
void *spoor_context_reserve(const struct spoor_context *context, const struct spoor_event *event,
			    size_t size)
{
	void *to;

	if (unlikely(context->nr_slots | context->room))
		return reserve_built(context, event, size);

	to = reserve(event, context->fixed_size + size);
	if (unlikely(!to))
		return NULL;
	put_common(context, to);
	return to + context->fixed_size;
}

/* Return: whether it is the thread's id or nothing, which needs no help from here. */
bool spoor_context_is_plain(const struct spoor_context *context)
{
	return !context->nr_slots && !(context->provided & ~BIT(CONTEXT_TID));
}

static int add_field(struct spoor_context *context, const struct spoor_add_context *request)
{
	const struct spoor_provider *provider = spoor_provider(request->index);

	if (request->perf_type || request->perf_config ||
	    request->ustack_size > (request->index == CONTEXT_USER_STACK ? SPOOR_USTACK_MAX : 0))
		return -EINVAL;
	if (!provider)
		return -ENOENT;
	if (provider->unavailable)
		return -EOPNOTSUPP;
	if (context->provided & BIT(request->index))
		return -EEXIST;

	context->offsets[request->index] = context->fixed_size;
	if (request->index >= NR_COMMON_CONTEXTS && provider->number) {
		context->slots[context->nr_slots].provider = provider;
		context->slots[context->nr_slots++].offset = context->fixed_size;
	}
	context->provided |= BIT(request->index);
	context->fixed_size += spoor_field_size(&provider->field);
	context->room += provider->room;
	context->ustack_size |= request->ustack_size;
	context->calls_out |= !!provider->room;
	return 0;
}

static int add_counter(struct spoor_context *context, const struct spoor_add_context *request,
		       const struct cpumask *cpus)
{
	struct spoor_context_slot *slot = &context->slots[context->nr_slots];
	struct spoor_counter *counter;

	if (request->index || request->ustack_size)
		return -EINVAL;
	counter = spoor_counter_create(request->perf_type, request->perf_config, cpus);
	if (IS_ERR(counter))
		return PTR_ERR(counter);

	/* Pairs with spoor_context_cpu_coming(), which may have just missed it. */
	smp_store_release(&slot->counter, counter);
	spoor_counter_renew(counter);
	slot->offset = context->fixed_size;
	context->nr_slots++;
	context->fixed_size += sizeof(u64);
	context->calls_out = true;
	return 0;
}

/**
 * spoor_context_add() - append a field
 * @context: of a channel that has no events yet
 * @request: of SPOOR_ADD_CONTEXT
 * @cpus: the channel's, which outlive @context
 *
 * Return: 0 or a negative errno.
 */
int spoor_context_add(struct spoor_context *context, const struct spoor_add_context *request,
		      const struct cpumask *cpus)
{
	int err;

	if (request->reserved)
		return -EINVAL;
	if (context->nr_fields == SPOOR_MAX_CONTEXTS)
		return -ENOSPC;
	if (request->flags & SPOOR_CONTEXT_PERF)
		err = add_counter(context, request, cpus);
	else
		err = add_field(context, request);
	context->nr_fields += !err;
	return err;
}

/* From the hotplug callback, without the session's lock. */
void spoor_context_cpu_coming(struct spoor_context *context)
{
	for (unsigned int i = 0; i < SPOOR_MAX_CONTEXTS; i++) {
		/* Pairs with add_counter(). */
		struct spoor_counter *counter = smp_load_acquire(&context->slots[i].counter);

		if (counter)
			spoor_counter_renew(counter);
	}
}

void spoor_context_free(struct spoor_context *context)
{
	for (unsigned int i = 0; i < context->nr_slots; i++)
		if (context->slots[i].counter)
			spoor_counter_free(context->slots[i].counter);
}
