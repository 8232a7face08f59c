// SPDX-License-Identifier: GPL-2.0
/*
 * Tracepoints, as "system:event". The running kernel's own list says which there
 * are; each is then served by its compiled probe, or else by the bridge.
 *
 * We do not pin an event's module. That would refuse rmmod, and would not even
 * be safe: a module whose init fails is freed whoever holds it. Instead its
 * sources are cut off as it goes, before the kernel frees their descriptions.
 */
#include <linux/module.h>
#include <linux/slab.h>

#include "bridge.h"
#include "compiled.h"
#include "format.h"
#include "probes/probes.h"

/**
 * struct tracepoint_source - one tracepoint in one channel
 * @source: what the module sees
 * @call: the kernel's description; NULL once its module has gone
 * @probe: what to register
 * @data: and with what, once known
 * @bridge: made when first attached, if there is no compiled probe
 * @registered: on the tracepoint
 * @node: in module_sources, if the event is a module's
 */
struct tracepoint_source {
	struct spoor_source source;
	struct trace_event_call *call;
	void *probe;
	void *data;
	struct spoor_bridge *bridge;
	bool registered;
	struct hlist_node node;
};

/* Guards every source and the bridge, and so keeps any module from going. */
static DEFINE_MUTEX(tracepoint_lock);
static HLIST_HEAD(module_sources);

static struct tracepoint_source *from_source(struct spoor_source *source)
{
	return container_of(source, struct tracepoint_source, source);
}

static int describe(struct tracepoint_source *tracepoint, struct trace_event_call *call)
{
	struct spoor_source *source = &tracepoint->source;
	struct spoor_compiled ours;

	/*
	 * tracefs also lists system calls, and the events that its users have made.
	 * Synthetic and user events do have a tracepoint, but neither a table of
	 * fields nor a module, and they can go at any time.
	 */
	if (!(call->flags & TRACE_EVENT_FL_TRACEPOINT) || (call->flags & TRACE_EVENT_FL_DYNAMIC))
		return -ENOENT;

	ours = spoor_compiled_find(call);
	if (ours.probe) {
		tracepoint->probe = ours.probe;
		tracepoint->data = source->events;
	} else {
		int err = spoor_bridge_check(call);

		if (err)
			return err;
		tracepoint->probe = spoor_bridge_forward;
		source->traits = SPOOR_TRAIT_BRIDGED;
		ours.fields = call->class->fields_array;
	}

	spoor_describe(source, "%s", trace_event_name(call));
	spoor_format_describe(source, trace_event_name(call), ours.fields);
	source->events->preempt_offset = spoor_tracepoint_preempt_offset(call->tp);
	tracepoint->call = call;
	if (call->module)
		hlist_add_head(&tracepoint->node, &module_sources);
	return 0;
}

static struct spoor_source *tracepoint_find(const struct spoor_query *query)
{
	struct tracepoint_source *tracepoint;
	struct trace_event_file *file;
	char system[SPOOR_NAME_SIZE];
	char *event = system;
	int err = -ENOENT;

	strscpy(system, query->name, sizeof(system));
	strsep(&event, ":");
	if (!event)
		return ERR_PTR(-ENOENT);
	tracepoint = kzalloc(sizeof(*tracepoint), GFP_KERNEL_ACCOUNT);
	if (!tracepoint)
		return ERR_PTR(-ENOMEM);

	mutex_lock(&tracepoint_lock);
	file = trace_get_event_file(NULL, system, event);
	if (!IS_ERR(file)) {
		err = describe(tracepoint, file->event_call);
		trace_put_event_file(file);
	}
	mutex_unlock(&tracepoint_lock);

	if (!err)
		return &tracepoint->source;
	kfree(tracepoint);
	return ERR_PTR(err);
}

static int register_probe(struct tracepoint_source *tracepoint)
{
	/* Probes of a lower priority run later. */
	int priority = TRACEPOINT_DEFAULT_PRIO - tracepoint->source.trigger;
	int err;

	if (!tracepoint->call)
		return -ENOENT;
	if (!tracepoint->data) {
		struct spoor_bridge *bridge;

		bridge = spoor_bridge_create(&tracepoint->source, tracepoint->call);
		if (IS_ERR(bridge))
			return PTR_ERR(bridge);
		tracepoint->bridge = bridge;
		tracepoint->data = bridge;
	}
	err = tracepoint_probe_register_prio(tracepoint->call->tp, tracepoint->probe,
					     tracepoint->data, priority);
	tracepoint->registered = !err;
	return err;
}

static void unregister_probe(struct tracepoint_source *tracepoint)
{
	if (tracepoint->registered)
		tracepoint_probe_unregister(tracepoint->call->tp, tracepoint->probe,
					    tracepoint->data);
	tracepoint->registered = false;
}

static int tracepoint_attach(struct spoor_source *source)
{
	int err;

	mutex_lock(&tracepoint_lock);
	err = register_probe(from_source(source));
	mutex_unlock(&tracepoint_lock);
	return err;
}

static void tracepoint_detach(struct spoor_source *source)
{
	mutex_lock(&tracepoint_lock);
	unregister_probe(from_source(source));
	mutex_unlock(&tracepoint_lock);
}

static void tracepoint_release(struct spoor_source *source)
{
	struct tracepoint_source *tracepoint = from_source(source);

	mutex_lock(&tracepoint_lock);
	hlist_del_init(&tracepoint->node);
	if (tracepoint->bridge)
		spoor_bridge_free(tracepoint->bridge);
	mutex_unlock(&tracepoint_lock);
	kfree(tracepoint);
}

static int module_going(struct notifier_block *block, unsigned long state, void *module)
{
	struct tracepoint_source *each;
	struct hlist_node *next;
	HLIST_HEAD(going);

	if (state != MODULE_STATE_GOING)
		return NOTIFY_DONE;

	mutex_lock(&tracepoint_lock);
	hlist_for_each_entry_safe(each, next, &module_sources, node) {
		if (each->call->module != module)
			continue;
		unregister_probe(each);
		each->call = NULL;
		hlist_del(&each->node);
		hlist_add_head(&each->node, &going);
	}
	if (!hlist_empty(&going))
		spoor_synchronize();
	hlist_for_each_entry_safe(each, next, &going, node) {
		hlist_del_init(&each->node);
		/* Pairs with claim_id(), which may then free it. */
		smp_store_release(&each->source.gone, true);
	}
	mutex_unlock(&tracepoint_lock);
	return NOTIFY_OK;
}

static struct notifier_block notifier = {
	.notifier_call = module_going,
	.priority = INT_MAX, /* before the kernel removes its events */
};

static int tracepoint_init(void)
{
	return register_module_notifier(&notifier);
}

static void tracepoint_exit(void)
{
	unregister_module_notifier(&notifier);
}

const struct spoor_probe spoor_tracepoint_probe = {
	.init = tracepoint_init,
	.exit = tracepoint_exit,
	.find = tracepoint_find,
	.attach = tracepoint_attach,
	.detach = tracepoint_detach,
	.release = tracepoint_release,
	.features = SPOOR_BRIDGE_FEATURE,
};
