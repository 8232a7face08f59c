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

/* Return: the size of the dynamic fields' elements. */
static size_t put_slots(const struct spoor_context *context, const struct spoor_event *event,
			void *fixed, void *elements)
{
	size_t size = 0;

	for (unsigned int i = 0; i < context->nr_slots; i++) {
		const struct spoor_context_slot *slot = &context->slots[i];
		const struct spoor_provider *provider = slot->provider;
		void *to = fixed + slot->offset;

		if (!provider) {
			spoor_put(to, u64, spoor_counter_read(slot->counter));
		} else if (provider->number) {
			put_number(to, provider->number(event), provider->field.size);
		} else {
			unsigned int count = provider->capture(elements + size);

			spoor_put(to, u16, count);
			size += count * provider->field.size;
		}
	}
	return size;
}

static __always_inline void *reserve(const struct spoor_event *event, size_t size)
{
	struct ring *ring = this_cpu_ptr(event->rings);
	u64 now = spoor_clock_read();

	if (unlikely(event->id >= SPOOR_ID_EXTENDED))
		return ring_reserve_extended(ring, event->id, size, now);
	return ring_reserve(ring, event->id, size, now);
}

static noinline void *reserve_with_slots(const struct spoor_context *context,
					 const struct spoor_event *event, size_t size)
{
	size_t fixed_size = context->fixed_size, dynamic_size;
	/* The elements come first here, so that they are aligned. */
	void *elements = NULL, *fixed, *to;

	if (likely(!context->calls_out || !spoor_in_callout()))
		elements = spoor_scratch_get(context->room + fixed_size);
	if (unlikely(!elements)) {
		spoor_miss(event, 1);
		return NULL;
	}
	fixed = elements + context->room;
	put_common(context, fixed);
	dynamic_size = put_slots(context, event, fixed, elements);

	to = reserve(event, fixed_size + dynamic_size + size);
	if (likely(to)) {
		spoor_copy(to, fixed, fixed_size);
		spoor_copy(to + fixed_size, elements, dynamic_size);
		to += fixed_size + dynamic_size;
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

	if (unlikely(context->nr_slots))
		return reserve_with_slots(context, event, size);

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

	if (request->perf_type || request->perf_config)
		return -EINVAL;
	if (!provider)
		return -ENOENT;
	if (provider->unavailable)
		return -EOPNOTSUPP;
	if (context->provided & BIT(request->index))
		return -EEXIST;

	if (request->index < NR_COMMON_CONTEXTS) {
		context->offsets[request->index] = context->fixed_size;
	} else {
		context->slots[context->nr_slots].provider = provider;
		context->slots[context->nr_slots++].offset = context->fixed_size;
	}
	context->provided |= BIT(request->index);
	context->fixed_size += spoor_field_size(&provider->field);
	context->room += provider->room;
	context->calls_out |= !!provider->capture;
	return 0;
}

static int add_counter(struct spoor_context *context, const struct spoor_add_context *request,
		       const struct cpumask *cpus)
{
	struct spoor_context_slot *slot = &context->slots[context->nr_slots];
	struct spoor_counter *counter;

	if (request->index)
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
