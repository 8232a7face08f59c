// SPDX-License-Identifier: GPL-2.0
/*
 * Only a call whose entry passes has its return recorded, so a filter on the arguments keeps or drops
 * both. A timed source holds the entry back, and writes it at the return.
 */
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "function.h"
#include "module/channel.h"
#include "module/layout.h"
#include "module/reserve.h"
#include "probes/probes.h"

#define MIN_CALLS 64

/* @fields has a word to spare, for a filter. */
struct held_entry {
	size_t size;
	char fields[];
};

static size_t held_size(const struct function_source *source)
{
	return sizeof(struct held_entry) +
	       spoor_scratch_size(source->records[FUNCTION_ENTRY].max_size);
}

static struct held_entry *held_entry(const struct function_source *source,
				     const struct function_call *call)
{
	return source->held + call->index * held_size(source);
}

static void miss_calls(const struct function_source *source, u64 calls)
{
	for (u32 part = 0; part < source->source.nr_events; part++)
		spoor_miss(&source->source.events[part], calls);
}

static void miss_return(const struct function_source *source)
{
	if (source->held)
		miss_calls(source, 1);
	else
		spoor_miss(&source->source.events[FUNCTION_RETURN], 1);
}

static __always_inline u64 time_of(struct function_hit *hit)
{
	if (!hit->now)
		hit->now = spoor_clock_read();
	return hit->now;
}

static __always_inline bool must_retry(const struct function_hit *hit)
{
	return unlikely(hit->input.fault) && hit->may_retry;
}

static __always_inline bool is_wanted(const struct function_source *source, enum function_part part)
{
	const struct spoor_event *event = &source->source.events[part];

	return spoor_is_plain(event) || spoor_wanted(event, NULL);
}

/* Return: the record's size, or 0 if it cannot be made. */
static __always_inline size_t fill(const struct function_record *record, struct function_hit *hit,
				   char *fields, u64 began)
{
	char *end = fetch_run(&record->plan, &hit->input, fields, fields + record->fixed_size);

	if (unlikely(!end))
		return 0;
	if (record->began_at)
		spoor_put(fields + record->began_at, u64, began);
	if (record->duration_at)
		spoor_put(fields + record->duration_at, u64, max(hit->now, began) - began);
	if (record->tail_call_at)
		fields[record->tail_call_at] = hit->tail_call;
	return end - fields;
}

/* Return: false if the record must be built aside, since it may fail, vary in size or not be wanted. */
static __always_inline bool write_in_place(const struct function_source *source,
					   enum function_part part, struct function_hit *hit,
					   u64 began)
{
	const struct function_record *record = &source->records[part];
	const struct spoor_event *event = &source->source.events[part];
	char *fields;

	if (source->held || event->filter || record->plan.has_loads || hit->input.unknown)
		return false;
	fields = spoor_reserve(event, record->fixed_size, NULL);
	if (likely(fields)) {
		fill(record, hit, fields, began);
		spoor_commit(event, fields, record->fixed_size);
	}
	return true;
}

static noinline bool take_entry_aside(const struct function_source *source,
				      struct function_call *call, struct function_hit *hit)
{
	const struct function_record *record = &source->records[FUNCTION_ENTRY];
	const struct spoor_event *event = &source->source.events[FUNCTION_ENTRY];
	struct held_entry *held = source->held ? held_entry(source, call) : NULL;
	char *fields = held ? held->fields : spoor_scratch_get(record->max_size);
	size_t size = fields ? fill(record, hit, fields, call->began) : 0;
	bool passed = size && !must_retry(hit) && spoor_passes(event, fields);

	if (unlikely(!size && !must_retry(hit)))
		miss_calls(source, 1);
	if (held)
		held->size = size;
	else if (passed)
		spoor_write(event, fields, size);
	if (!held && fields)
		spoor_scratch_put(record->max_size);
	return passed;
}

/* Return: whether the entry has passed. */
static __always_inline bool take_entry(const struct function_source *source,
				       struct function_call *call, struct function_hit *hit)
{
	if (source->records[FUNCTION_ENTRY].began_at) {
		call->began = time_of(hit);
		if (unlikely(call->began == RING_NO_TIME)) {
			miss_calls(source, 1);
			return false;
		}
	}
	return write_in_place(source, FUNCTION_ENTRY, hit, call->began) ||
	       take_entry_aside(source, call, hit);
}

/**
 * function_enter() - record an entry
 * @probe: that was hit
 * @call: begun. If any source has passed it, it must last until the return.
 * @hit: with the arguments
 *
 * Return: false if it has stopped at a fault, and must be called again.
 */
bool function_enter(const struct function_probe *probe, struct function_call *call,
		    struct function_hit *hit)
{
	const struct function_source *source;

	for_each_function_source(source, probe) {
		if ((hit->done & source->slot) || source->joined > call->joins ||
		    !is_wanted(source, FUNCTION_ENTRY))
			continue;
		if (take_entry(source, call, hit))
			call->passed |= source->slot;
		if (must_retry(hit))
			return false;
		hit->done |= source->slot;
	}
	return true;
}

static noinline void take_return_aside(const struct function_source *source,
				       const struct function_call *call, struct function_hit *hit)
{
	const struct function_record *record = &source->records[FUNCTION_RETURN];
	const struct spoor_event *events = source->source.events;
	char *fields = spoor_scratch_get(record->max_size);
	size_t size = fields ? fill(record, hit, fields, call->began) : 0;

	if (unlikely(!size && !must_retry(hit)))
		miss_return(source);
	if (size && !must_retry(hit) && spoor_passes(&events[FUNCTION_RETURN], fields)) {
		if (source->held)
			spoor_write(&events[FUNCTION_ENTRY], held_entry(source, call)->fields,
				    held_entry(source, call)->size);
		spoor_write(&events[FUNCTION_RETURN], fields, size);
	}
	if (fields)
		spoor_scratch_put(record->max_size);
}

static __always_inline bool has_passed(const struct function_source *source,
				       const struct function_call *call)
{
	return (call->passed & source->slot) && source->joined <= call->joins;
}

/**
 * function_return() - record a return
 * @probe: that was hit
 * @call: as its entry left it
 * @hit: with the result
 *
 * Return: as for function_enter().
 */
bool function_return(const struct function_probe *probe, const struct function_call *call,
		     struct function_hit *hit)
{
	const struct function_source *source;

	for_each_function_source(source, probe) {
		if ((hit->done & source->slot) || !has_passed(source, call) ||
		    !is_wanted(source, FUNCTION_RETURN))
			continue;
		if (source->records[FUNCTION_RETURN].duration_at && time_of(hit) == RING_NO_TIME)
			miss_return(source);
		else if (!write_in_place(source, FUNCTION_RETURN, hit, call->began))
			take_return_aside(source, call, hit);
		if (must_retry(hit))
			return false;
		hit->done |= source->slot;
	}
	return true;
}

/* Count calls of which neither end was seen. */
void function_miss(const struct function_probe *probe, u64 calls)
{
	const struct function_source *source;

	for_each_function_source(source, probe)
		if (READ_ONCE(source->recording))
			miss_calls(source, calls);
}

/* Count a call whose return will not be seen. */
void function_abandon(const struct function_probe *probe, const struct function_call *call)
{
	const struct function_source *source;

	for_each_function_source(source, probe)
		if (has_passed(source, call))
			miss_return(source);
}

/**
 * function_read_params() - take what both kinds of probe have in their parameters
 * @source: being found
 * @params: a copy of them
 *
 * Return: the fetches, for kvfree(), or an ERR_PTR().
 */
struct spoor_fetch *function_read_params(struct function_source *source,
					 const struct spoor_function_params *params)
{
	if (params->max_calls < MIN_CALLS || params->max_calls > SPOOR_MAX_CALLS ||
	    params->nr_arguments > SPOOR_MAX_ARGUMENTS || !params->nr_fetches ||
	    params->nr_fetches > SPOOR_MAX_FETCHES)
		return ERR_PTR(-EINVAL);
	source->max_calls = params->max_calls;
	source->nr_arguments = params->nr_arguments;
	return vmemdup_user(u64_to_user_ptr(params->fetches),
			    params->nr_fetches * sizeof(struct spoor_fetch));
}

static u16 next_offset(const struct spoor_source *source)
{
	return source->error ? 0 : source->events[source->nr_events - 1].layout->fixed_size;
}

/**
 * function_describe() - give the part last begun its fields; a failure is kept in the source
 * @source: being found
 * @fetches: those of both parts, of which each must have one
 * @nr_fetches: how many
 * @more: FUNCTION_BEGAN and its like
 */
void function_describe(struct function_source *source, const struct spoor_fetch *fetches,
		       u32 nr_fetches, unsigned int more)
{
	struct spoor_source *base = &source->source;
	struct function_record *record;
	u32 part = base->nr_events - 1;

	if (base->error)
		return;
	record = &source->records[part];
	for (u32 i = 0; i < nr_fetches && !base->error; i++) {
		if (fetches[i].part >= SPOOR_MAX_PARTS)
			base->error = -EINVAL;
		else if (fetches[i].part == part)
			base->error = fetch_plan_add(&record->plan, base, &fetches[i],
						     part ? 1 : source->nr_arguments);
	}
	if (!record->plan.nr_steps)
		base->error = base->error ?: -EINVAL;
	if (more & FUNCTION_BEGAN) {
		record->began_at = next_offset(base);
		spoor_describe_beginning(base);
	}
	if (more & FUNCTION_DURATION) {
		record->duration_at = next_offset(base);
		spoor_describe_duration(base);
	}
	if (more & FUNCTION_TAIL_CALL) {
		record->tail_call_at = next_offset(base);
		spoor_describe_field(base, "bool", 1, 1, 0, "tail_call");
	}
	record->fixed_size = next_offset(base);
	record->max_size = record->fixed_size + record->plan.text_size;
}

void function_source_free(struct function_source *source)
{
	for (int part = 0; part < SPOOR_MAX_PARTS; part++)
		fetch_plan_free(&source->records[part].plan);
	vfree(source->held);
}

static struct spoor_session *session_of(const struct function_source *source)
{
	return source->source.events->channel->session;
}

void function_probe_init(struct function_probe *probe, const struct function_source *first)
{
	probe->session = session_of(first);
	probe->max_calls = first->max_calls;
	INIT_LIST_HEAD(&probe->sources);
}

/* If it is on the same function. */
bool function_can_share(const struct function_probe *probe, const struct function_source *source)
{
	return probe->session == session_of(source) && probe->max_calls == source->max_calls;
}

/* Before a source joins. Return: 0 or -ENOMEM. */
int function_prepare(struct function_source *source)
{
	if (!source->source.timed || source->held)
		return 0;
	source->held = spoor_vzalloc(source->max_calls * held_size(source));
	return source->held ? 0 : -ENOMEM;
}

/* The probe has a slot free. */
void function_join(struct function_source *source, struct function_probe *probe)
{
	source->probe = probe;
	source->slot = BIT(ffz(probe->slots));
	source->joined = probe->joins + 1;
	source->source.error = 0;

	probe->slots |= source->slot;
	spoor_list_source(&source->source, &source->node, &probe->sources);
	/* JOIN: pairs with function_call_begin(). */
	smp_store_release(&probe->joins, source->joined);
}

void function_leave(struct function_source *source)
{
	list_del_rcu(&source->node);
	source->probe->slots &= ~source->slot;
	source->probe = NULL;
}
