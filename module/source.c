// SPDX-License-Identifier: GPL-2.0
/*
 * The sources of a channel: found through their probe, bound to the channel's
 * rings, attached and detached. All of that is done under the session's lock.
 * They are freed once nobody else can reach the channel.
 */
#include <linux/nospec.h>
#include <linux/slab.h>

#include "channel.h"
#include "filter.h"
#include "layout.h"
#include "registry.h"
#include "session.h"
#include "source.h"

/* A source is in the array once for each of its events; the first bears this mark. */
#define FIRST_PART XA_MARK_0

#define for_each_source(channel, id, source) \
	xa_for_each_marked(&(channel)->sources, id, source, FIRST_PART)

void spoor_source_free(struct spoor_source *source)
{
	for (u32 i = 0; i < source->nr_events; i++) {
		kfree(source->events[i].layout);
		spoor_filter_free(source->events[i].filter);
	}
	source->probe->release(source);
}

/**
 * spoor_source_find() - ask a probe for a source
 * @probe_id: as user space gave it
 * @name: the source's, which may lack its NUL
 * @params: the address of its parameters in user space
 * @params_size: in bytes
 * @flags: SPOOR_EVENT_*
 *
 * Return: the source, described and in no channel, or an ERR_PTR().
 */
struct spoor_source *spoor_source_find(u32 probe_id, const char name[SPOOR_NAME_SIZE], u64 params,
				       u32 params_size, u32 flags)
{
	struct spoor_query query = {
		.name = name,
		.params_size = params_size,
		.timed = flags & SPOOR_EVENT_TIMED,
	};
	const struct spoor_probe *probe;
	struct spoor_source *source;
	int err;

	if (probe_id >= SPOOR_NR_PROBES || !memchr(name, '\0', SPOOR_NAME_SIZE))
		return ERR_PTR(-EINVAL);
	probe = spoor_probes[array_index_nospec(probe_id, SPOOR_NR_PROBES)];
	if (!probe->find)
		return ERR_PTR(-EOPNOTSUPP);
	if (params_size > probe->max_params_size || (query.timed && !probe->times_calls))
		return ERR_PTR(-EINVAL);
	if (params_size)
		query.params = memdup_user(u64_to_user_ptr(params), params_size);
	if (IS_ERR(query.params))
		return ERR_CAST(query.params);

	source = probe->find(&query);
	kfree(query.params);
	if (IS_ERR(source))
		return source;
	source->probe = probe;
	source->timed = query.timed;
	err = source->error;
	if (!err)
		return source;
	spoor_source_free(source);
	return ERR_PTR(err);
}

/* Set the extras that follow the session, which has no scope for certain until it starts. */
static void refresh(struct spoor_channel *channel, struct spoor_source *source, bool enabled)
{
	struct spoor_session *session = channel->session;
	u16 extras = 0;

	if (!enabled || session->phase != SPOOR_RUNNING)
		extras |= SPOOR_EXTRA_OFF;
	if (!source->unscoped && spoor_scope_is_set(&session->scope))
		extras |= SPOOR_EXTRA_SCOPE;
	if (!source->unscoped && session->exclusion.attached)
		extras |= SPOOR_EXTRA_EXCLUDES;

	/* The exit first: a call that is seen to enter is seen to leave. */
	for (u32 i = source->nr_events; i--;) {
		struct spoor_event *event = &source->events[i];

		WRITE_ONCE(event->processes, session->scope.processes);
		WRITE_ONCE(event->extras,
			   (event->extras & ~(SPOOR_EXTRA_OFF | SPOOR_EXTRA_SCOPE)) | extras);
	}
	if (source->probe->refresh)
		source->probe->refresh(source);
}

static int attach(struct spoor_channel *channel, struct spoor_source *source)
{
	int err = source->probe->attach(source);

	if (err)
		return err;
	source->attached = true;
	refresh(channel, source, true);
	return 0;
}

static void detach(struct spoor_channel *channel, struct spoor_source *source)
{
	refresh(channel, source, false);
	source->probe->detach(source);
	source->attached = false;
}

static int bind_event(struct spoor_channel *channel, struct spoor_event *event, u32 id,
		      const struct spoor_program *program)
{
	struct spoor_filter *filter = spoor_filter_create(program, event);

	if (IS_ERR(filter))
		return PTR_ERR(filter);
	kfree(event->layout);
	event->layout = NULL;

	event->rings = &channel->buffers->ring;
	event->channel = channel;
	event->filter = filter;
	event->id = id;
	event->extras = SPOOR_EXTRA_OFF;

	if (spoor_context_is_plain(&channel->context))
		event->tid_size = channel->context.fixed_size;
	else
		event->extras |= SPOOR_EXTRA_CONTEXT;
	if (filter)
		event->extras |= SPOOR_EXTRA_FILTER;
	if (id >= SPOOR_ID_EXTENDED)
		event->extras |= SPOOR_EXTRA_LARGE_ID;
	if (!cpumask_equal(channel->cpus, cpu_possible_mask))
		event->extras |= SPOOR_EXTRA_CPUS;
	return 0;
}

static int bind(struct spoor_channel *channel, struct spoor_source *source,
		const struct spoor_add_event *request)
{
	struct spoor_event *trigger = &source->events[0];

	if (request->id > SPOOR_EVENT_ID_MAX + 1 - source->nr_events)
		return -EINVAL;
	for (u32 i = source->nr_events; i < SPOOR_MAX_PARTS; i++)
		if (memchr_inv(&request->filters[i], 0, sizeof(request->filters[i])))
			return -EINVAL;

	for (u32 i = 0; i < source->nr_events; i++) {
		struct spoor_event *event = &source->events[i];
		int err = bind_event(channel, event, request->id + i, &request->filters[i]);

		if (err)
			return err;
		if (event->filter || source->timed)
			trigger = event;
		if (request->flags & SPOOR_EVENT_SILENT)
			event->extras |= SPOOR_EXTRA_SILENT;
	}
	source->trigger = request->flags & SPOOR_EVENT_TRIGGER;
	if (source->trigger)
		trigger->extras |= SPOOR_EXTRA_TRIGGER;
	source->ignored_tgid = request->flags & SPOOR_EVENT_IGNORE_CALLER ? current->tgid : -1;
	return 0;
}

static void release_ids(struct spoor_channel *channel, u32 first, u32 count)
{
	while (count--)
		xa_erase(&channel->sources, first + count);
}

static int claim_id(struct spoor_channel *channel, struct spoor_source *source, u32 id)
{
	struct spoor_source *old = xa_load(&channel->sources, id);

	if (old) {
		/* Pairs with the probe's release: no CPU is inside it any more. */
		if (!smp_load_acquire(&old->gone))
			return -EEXIST;
		release_ids(channel, old->events[0].id, old->nr_events);
		if (old->attached)
			detach(channel, old);
		spoor_source_free(old);
	}
	return xa_insert(&channel->sources, id, source, GFP_KERNEL_ACCOUNT);
}

/**
 * spoor_source_add() - record a source in a channel
 * @channel: of a session that has not stopped
 * @request: of SPOOR_ADD_EVENT
 *
 * Return: 0 or a negative errno.
 */
int spoor_source_add(struct spoor_channel *channel, const struct spoor_add_event *request)
{
	struct spoor_source *source;
	u32 claimed = 0;
	int err;

	if (request->reserved)
		return -EINVAL;
	if ((request->flags & SPOOR_EVENT_SILENT) && !(request->flags & SPOOR_EVENT_TRIGGER))
		return -EINVAL;
	source = spoor_source_find(request->probe, request->source, request->params,
				   request->params_size, request->flags);
	if (IS_ERR(source))
		return PTR_ERR(source);

	err = bind(channel, source, request);
	while (!err && claimed < source->nr_events) {
		err = claim_id(channel, source, request->id + claimed);
		claimed += !err;
	}
	if (!err && !(request->flags & SPOOR_EVENT_DISABLED))
		err = attach(channel, source);
	if (err) {
		release_ids(channel, request->id, claimed);
		spoor_source_free(source);
		return err;
	}
	xa_set_mark(&channel->sources, request->id, FIRST_PART);
	return 0;
}

/**
 * spoor_source_enable() - turn a source on or off
 * @channel: of a session that has not stopped
 * @id: that it was added with
 * @enable: true to turn it on
 *
 * Return: 0 or a negative errno. Once it is off, no CPU is recording it.
 */
int spoor_source_enable(struct spoor_channel *channel, u32 id, bool enable)
{
	struct spoor_source *source = xa_load(&channel->sources, id);

	if (!source || source->events[0].id != id)
		return -ENOENT;
	if (enable == source->attached)
		return enable ? READ_ONCE(source->error) : 0;
	if (enable)
		return attach(channel, source);
	detach(channel, source);
	spoor_synchronize();
	return 0;
}

/* After the session's phase or its scope has changed. */
void spoor_sources_refresh(struct spoor_channel *channel)
{
	struct spoor_source *source;
	unsigned long id;

	for_each_source(channel, id, source)
		refresh(channel, source, source->attached);
}

/* Return: whether there were any, so that spoor_synchronize() must follow. */
bool spoor_sources_detach(struct spoor_channel *channel)
{
	struct spoor_source *source;
	bool detached = false;
	unsigned long id;

	for_each_source(channel, id, source) {
		if (!source->attached)
			continue;
		detach(channel, source);
		detached = true;
		cond_resched();
	}
	return detached;
}

void spoor_sources_free(struct spoor_channel *channel)
{
	struct spoor_source *source;
	unsigned long id;

	for_each_source(channel, id, source)
		spoor_source_free(source);
	xa_destroy(&channel->sources);
}
