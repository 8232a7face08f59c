/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What kprobes and uprobes have in common: the sources on one function, and their records.
 *
 * A session's sources on one function share a probe. The kernel would call separate ones in an order
 * of its own, and triggers must come last. Each kind of probe has a lock for its joining and leaving.
 */
#ifndef SPOOR_FUNCTION_H
#define SPOOR_FUNCTION_H

#include "fetch.h"

/* Older kernels have no way to spare a large variable its zeroing. */
#ifndef __uninitialized
#define __uninitialized
#endif

enum function_part {
	FUNCTION_ENTRY,
	FUNCTION_RETURN
};

/**
 * struct function_probe - one function in one session
 * @node: in the list of its kind
 * @session: that all its sources belong to
 * @sources: those that are attached
 * @slots: the bits that stand for them
 * @joins: counts the sources that have come
 * @max_calls: that can be under way
 */
struct function_probe {
	struct list_head node;
	struct spoor_session *session;
	struct list_head sources;
	unsigned long slots;
	unsigned long joins;
	u32 max_calls;
};

/**
 * struct function_record - the layout of one part
 * @plan: gives its first fields
 * @began_at: the offset of the field "began", or 0 if it has none
 * @duration_at: the offset of "duration", or 0
 * @tail_call_at: the offset of "tail_call", or 0
 * @fixed_size: in bytes
 * @max_size: with the longest texts
 */
struct function_record {
	struct fetch_plan plan;
	u16 began_at;
	u16 duration_at;
	u16 tail_call_at;
	u16 fixed_size;
	u32 max_size;
};

/**
 * struct function_source - one function in one channel
 * @source: as the module knows it
 * @records: for each part
 * @probe: while it is attached
 * @node: among that one's sources
 * @slot: its bit there
 * @joined: the probe's @joins once it had come
 * @held: if it is timed, room for the entry of each call that can be under way
 * @max_calls: how many calls can be under way at once
 * @nr_arguments: how many arguments its fetches may start from
 * @recording: whether new misses are losses
 */
struct function_source {
	struct spoor_source source;
	struct function_record records[SPOOR_MAX_PARTS];
	struct function_probe *probe;
	struct list_head node;
	unsigned long slot;
	unsigned long joined;
	void *held;
	u32 max_calls;
	u32 nr_arguments;
	bool recording;
};

/**
 * struct function_call - what an entry leaves for its return
 * @passed: the slots of the sources that took the entry
 * @joins: the probe's at that time; a slot may since have gone to a later source
 * @began: the time
 * @index: set by the probe: below @max_calls, and that of no other call under way
 */
struct function_call {
	unsigned long passed;
	unsigned long joins;
	u64 began;
	u32 index;
};

/**
 * struct function_hit - an entry or a return, as it is being recorded
 * @input: for the fetches
 * @done: the slots of the sources that have seen it
 * @now: the time, once it has been needed
 * @may_retry: stop at a source that meets a fault, so that the page can be mapped
 * @tail_call: the function has not returned, but jumped where it cannot be followed
 */
struct function_hit {
	struct fetch_input input;
	unsigned long done;
	u64 now;
	bool may_retry;
	bool tail_call;
};

/* The fields that a part has after the fetched ones. */
#define FUNCTION_BEGAN	   BIT(0)
#define FUNCTION_DURATION  BIT(1)
#define FUNCTION_TAIL_CALL BIT(2)

struct spoor_fetch *function_read_params(struct function_source *source,
					 const struct spoor_function_params *params);
void function_describe(struct function_source *source, const struct spoor_fetch *fetches,
		       u32 nr_fetches, unsigned int more);
void function_source_free(struct function_source *source);

void function_probe_init(struct function_probe *probe, const struct function_source *first);
bool function_can_share(const struct function_probe *probe, const struct function_source *source);
int function_prepare(struct function_source *source);
void function_join(struct function_source *source, struct function_probe *probe);
void function_leave(struct function_source *source);

/* These are for probes, with preemption off. */
bool function_enter(const struct function_probe *probe, struct function_call *call,
		    struct function_hit *hit);
bool function_return(const struct function_probe *probe, const struct function_call *call,
		     struct function_hit *hit);
void function_miss(const struct function_probe *probe, u64 calls);
void function_abandon(const struct function_probe *probe, const struct function_call *call);

/* Under the lock, or with preemption off. */
#define for_each_function_source(source, probe) \
	list_for_each_entry_lockless(source, &(probe)->sources, node)

static inline struct function_source *to_function_source(struct spoor_source *source)
{
	return container_of(source, struct function_source, source);
}

/* Before function_enter() sees the call for the first time. */
static __always_inline void function_call_begin(const struct function_probe *probe,
						struct function_call *call)
{
	/* JOIN: pairs with function_join(), so that a slot's earlier owner is no longer on the list. */
	call->joins = smp_load_acquire(&probe->joins);
	call->passed = 0;
}

/* All but the values, most of which are not used. */
static __always_inline void function_hit_init(struct function_hit *hit, bool in_user)
{
	hit->input.unknown = 0;
	hit->input.in_user = in_user;
	hit->input.fault = 0;
	hit->done = 0;
	hit->now = 0;
	hit->may_retry = in_user;
	hit->tail_call = false;
}

#endif
