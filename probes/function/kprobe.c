// SPDX-License-Identifier: GPL-2.0
/*
 * A kernel function's entry and return, through one return probe.
 *
 * Only a call whose entry is recorded has its return hooked. So a filter on the
 * arguments keeps or drops both, and calls out of scope use up no instance. A timed
 * source keeps the entry in the instance, and writes it at the return.
 *
 * A session's sources on one function share a probe. The kernel would call
 * separate ones in an order of its own, and triggers must come last.
 *
 * The kernel kills a probe when its function's module goes. We put it back when
 * a module brings the function again, before that module's code runs.
 */
#include <linux/ctype.h>
#include <linux/ftrace.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/security.h>
#include <linux/slab.h>
#include <linux/trace_events.h>
#include <linux/uaccess.h>

#include "lib/ringbuffer/ring.h"
#include "module/channel.h"
#include "module/clock.h"
#include "probes/probes.h"
#include "switches.h"

#if defined(CONFIG_KRETPROBES) && defined(CONFIG_HAVE_FUNCTION_ARG_ACCESS_API)

#define KPROBE_ARGS 6

/* Calls of one function that can be under way at once, sleeping ones included. */
#define KPROBE_INSTANCES 4096

enum kprobe_part {
	KPROBE_ENTRY,
	KPROBE_RETURN
};

/**
 * struct function_probe - one function in one session
 * @kretprobe: on the function
 * @registered: @kretprobe is; it may be waiting for the function's module instead
 * @stuck: the kernel has failed to unregister @kretprobe
 * @node: in function_probes
 * @session: that all its sources belong to
 * @sources: those that are attached, at least one
 * @slots: the bits that stand for them
 * @joins: counts the sources that have come
 * @reported: the misses that have been dealt with
 * @symbol: the function's name
 */
struct function_probe {
	struct kretprobe kretprobe;
	bool registered;
	bool stuck;
	struct list_head node;
	const struct spoor_session *session;
	struct list_head sources;
	unsigned long slots;
	unsigned long joins;
	u32 reported;
	char symbol[SPOOR_NAME_SIZE];
};

/**
 * struct kprobe_source - one function in one channel
 * @source: as the module knows it
 * @function: its probe, while it is attached
 * @node: among that one's sources
 * @slot: its bit there
 * @joined: the probe's @joins once it had come
 * @recording: whether new misses are losses
 * @symbol: the function's name
 */
struct kprobe_source {
	struct spoor_source source;
	struct function_probe *function;
	struct list_head node;
	unsigned long slot;
	unsigned long joined;
	bool recording;
	char symbol[SPOOR_NAME_SIZE];
};

/* In both, only a timed source records the second field, and the last is room for a filter. */
struct entry_record {
	unsigned long args[KPROBE_ARGS];
	u64 began;
	long spare;
};

struct return_record {
	long ret;
	u64 duration;
	long spare;
};

/**
 * struct function_call - what an entry leaves for its return
 * @passed: the slots of the sources that took the entry
 * @joins: the probe's at that time; a slot may since have gone to a later source
 * @entry: for the timed ones among them
 */
struct function_call {
	unsigned long passed;
	unsigned long joins;
	struct entry_record entry;
};

/* Guards the lists, the registration of every probe, and the switches. */
static DEFINE_MUTEX(kprobe_lock);
static LIST_HEAD(function_probes);

/* Under the lock, or in a handler, where preemption is off. */
#define for_each_source(source, function) \
	list_for_each_entry_lockless(source, &(function)->sources, node)

static struct kprobe_source *to_source(struct spoor_source *source)
{
	return container_of(source, struct kprobe_source, source);
}

/*
 * The kernel counts the calls that it could not hand us, for want of an
 * instance or because they came from inside a kprobe, and tells nobody. Each
 * hit looks for new ones, and so do the start and the stop. Each is two lost records.
 */
static void report_misses(struct function_probe *function)
{
	const struct kretprobe *probe = &function->kretprobe;
	u32 reported = READ_ONCE(function->reported);
	u32 missed = READ_ONCE(probe->nmissed) + READ_ONCE(probe->kp.nmissed);
	struct kprobe_source *source;

	/* The kernel's increments are not atomic, so the count may step back. */
	if (likely((s32)(missed - reported) <= 0))
		return;
	if (cmpxchg(&function->reported, reported, missed) != reported)
		return;
	for_each_source(source, function) {
		if (!READ_ONCE(source->recording))
			continue;
		spoor_miss(&source->source.events[KPROBE_ENTRY], missed - reported);
		spoor_miss(&source->source.events[KPROBE_RETURN], missed - reported);
	}
}

static __always_inline unsigned long get_argument(struct pt_regs *regs, unsigned int n)
{
#ifdef CONFIG_S390
	/* The sixth is on the stack, and the kernel's helper for that is not exported. */
	if (n >= NR_REG_ARGUMENTS) {
		unsigned long *stack = (void *)kernel_stack_pointer(regs) + STACK_FRAME_OVERHEAD;
		unsigned long value;

		if (copy_from_kernel_nofault(&value, stack + n - NR_REG_ARGUMENTS, sizeof(value)))
			return 0;
		return value;
	}
	return regs->gprs[2 + n];
#else
	return regs_get_kernel_argument(regs, n);
#endif
}

static __always_inline bool take_entry(const struct spoor_source *source, struct pt_regs *regs,
				       struct entry_record *entry)
{
	const struct spoor_event *event = &source->events[KPROBE_ENTRY];

	if (!spoor_wanted(event, NULL))
		return false;

	entry->args[0] = get_argument(regs, 0);
	entry->args[1] = get_argument(regs, 1);
	entry->args[2] = get_argument(regs, 2);
	entry->args[3] = get_argument(regs, 3);
	entry->args[4] = get_argument(regs, 4);
	entry->args[5] = get_argument(regs, 5);
	if (source->timed)
		entry->began = spoor_clock_read();
	if (!spoor_passes(event, entry))
		return false;
	if (!source->timed)
		spoor_write(event, entry, sizeof(entry->args));
	return true;
}

static noinline void record_timed(const struct spoor_source *source,
				  const struct entry_record *entry, long ret)
{
	const struct spoor_event *events = source->events;
	u64 now = spoor_clock_read();
	struct return_record record = { ret, max(now, entry->began) - entry->began };

	if (!spoor_wanted(&events[KPROBE_RETURN], NULL))
		return;
	if (now == RING_NO_TIME || entry->began == RING_NO_TIME) {
		spoor_miss(&events[KPROBE_ENTRY], 1);
		spoor_miss(&events[KPROBE_RETURN], 1);
	} else if (spoor_passes(&events[KPROBE_RETURN], &record)) {
		spoor_write(&events[KPROBE_ENTRY], entry, offsetofend(struct entry_record, began));
		spoor_write(&events[KPROBE_RETURN], &record,
			    offsetofend(struct return_record, duration));
	}
}

/* Return: 0 to have the return hooked. */
static int on_entry(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct kretprobe *probe = get_kretprobe(instance);
	struct function_call *call = (void *)instance->data;
	struct function_probe *function;
	struct kprobe_source *source;

	if (unlikely(!probe))
		return 1;
	function = container_of(probe, struct function_probe, kretprobe);
	report_misses(function);

	/* JOIN: pairs with join(), so that a slot's earlier owner is no longer on the list. */
	call->joins = smp_load_acquire(&function->joins);
	call->passed = 0;
	for_each_source(source, function)
		if (source->joined <= call->joins &&
		    take_entry(&source->source, regs, &call->entry))
			call->passed |= source->slot;
	return !call->passed;
}
NOKPROBE_SYMBOL(on_entry);

static int on_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct function_call *call = (void *)instance->data;
	struct kretprobe *probe = get_kretprobe(instance);
	long ret = regs_return_value(regs);
	struct function_probe *function;
	struct kprobe_source *source;

	if (unlikely(!probe))
		return 0;
	function = container_of(probe, struct function_probe, kretprobe);
	report_misses(function);

	for_each_source(source, function) {
		const struct spoor_event *event = &source->source.events[KPROBE_RETURN];
		void *fields;

		if (!(call->passed & source->slot) || source->joined > call->joins)
			continue;
		if (source->source.timed) {
			record_timed(&source->source, &call->entry, ret);
			continue;
		}
		fields = spoor_reserve(event, sizeof(ret), NULL);
		if (!fields)
			continue;
		spoor_put(fields, long, ret);
		spoor_commit(event, fields, sizeof(ret));
	}
	return 0;
}
NOKPROBE_SYMBOL(on_return);

/* A function's name as /proc/kallsyms has it, with or without "module:" before it. */
static bool is_symbol(const char *name)
{
	if (!isalpha(*name) && *name != '_')
		return false;
	for (; *name; name++) {
		if (!isascii(*name) || (!isalnum(*name) && !strchr("_.:", *name)))
			return false;
	}
	return true;
}

static struct spoor_source *find(const struct spoor_query *query)
{
	int err = security_locked_down(LOCKDOWN_KPROBES);
	const char *name = query->name;
	struct kprobe_source *source;
	unsigned int i;

	if (err)
		return ERR_PTR(err);
	if (!is_symbol(name))
		return ERR_PTR(-ENOENT);

	source = kzalloc(sizeof(*source), GFP_KERNEL_ACCOUNT);
	if (!source)
		return ERR_PTR(-ENOMEM);
	strscpy(source->symbol, name, sizeof(source->symbol));

	/* Most arguments are pointers, and nothing says which are not. */
	spoor_describe(&source->source, "kprobe_entry_%s", name);
	for (i = 0; i < KPROBE_ARGS; i++)
		spoor_describe_field(&source->source, "void *", sizeof(long), 1, 0, "arg%u", i);
	if (query->timed)
		spoor_describe_beginning(&source->source);
	spoor_describe(&source->source, "kprobe_return_%s", name);
	spoor_describe_field(&source->source, "long", sizeof(long), 1, SPOOR_FIELD_SIGNED, "ret");
	spoor_describe_roles(&source->source, SPOOR_ROLE_ERRNO);
	if (query->timed)
		spoor_describe_duration(&source->source);
	return &source->source;
}

/*
 * register_kprobe() takes the first function of a name, and some that it is
 * not safe to trace. Tracefs knows better, with means that no module has, so
 * it is asked to make an event of its own, which is removed at once.
 */
static int ask_tracefs(const char *place)
{
#ifdef CONFIG_KPROBE_EVENTS
	char name[32], text[sizeof(name) + 2 * SPOOR_NAME_SIZE];
	struct dynevent_cmd command;
	int err;

	snprintf(name, sizeof(name), "spoor_check_%d", current->pid);
	kprobe_event_cmd_init(&command, text, sizeof(text));
	err = kprobe_event_gen_cmd_start(&command, name, place);
	if (!err)
		err = kprobe_event_gen_cmd_end(&command);
	if (err)
		return err;
	kprobe_event_delete(name);
#endif
	return 0;
}

/* Tracefs would refuse a notrace function too, but with a warning in the log. */
static bool is_notrace(const struct kprobe *probe)
{
#ifdef CONFIG_DYNAMIC_FTRACE
	struct ftrace_ops ops = {};
	int err = ftrace_set_filter_ip(&ops, (unsigned long)probe->addr, 0, 0);

	ftrace_free_filter(&ops);
	return err == -EINVAL;
#else
	return false;
#endif
}

static int vet(struct function_probe *function)
{
	struct kprobe *probe = &function->kretprobe.kp;
	char address[sizeof("0x") + 2 * sizeof(long)];
	int err;

	if (within_module((unsigned long)probe->addr, THIS_MODULE))
		return -EINVAL;
	/* A cold part is jumped to, so there is no return address to replace. */
	if (strstr(function->symbol, ".cold"))
		return -EINVAL;
	if (is_notrace(probe))
		return -EINVAL;

	/* Not every kernel tells its reason. If the address will do, the name is at fault. */
	err = ask_tracefs(function->symbol);
	if (err != -EINVAL)
		return err;
	snprintf(address, sizeof(address), "0x%lx", (unsigned long)probe->addr);
	return ask_tracefs(address) ?: -EADDRNOTAVAIL;
}

/* Some kernels give every CPU room to point at all the instances. */
static u64 instances_size(void)
{
	return KPROBE_INSTANCES *
	       (sizeof(struct kretprobe_instance) + sizeof(struct function_call) +
		num_possible_cpus() * sizeof(void *));
}

/*
 * If the function's module has gone, so has the probe, and this only tidies up.
 *
 * A kernel that fails to disarm a probe keeps it on its list, and tells us only
 * by clearing the address. Then neither the probe nor its handlers may ever go.
 */
static void unregister_probe(struct function_probe *function)
{
	if (!function->registered)
		return;
	unregister_kretprobe(&function->kretprobe);
	function->registered = false;
	function->stuck = !function->kretprobe.kp.addr;
	if (function->stuck)
		__module_get(THIS_MODULE);
}

static bool is_alive(struct function_probe *function)
{
	return function->registered && !kprobe_gone(&function->kretprobe.kp);
}

static void note_breakpoint(struct kprobe_source *source)
{
	struct kprobe *probe = &source->function->kretprobe.kp;

	source->source.events[KPROBE_ENTRY].by_breakpoint = !kprobe_ftrace(probe);
}

/* A probe that is enabled while all are disarmed stays off when they are armed again. */
static int check_armed(struct function_probe *function)
{
	return !spoor_kprobes_armed() || kprobe_disabled(&function->kretprobe.kp) ? -ENODEV : 0;
}

/* For the first time, or in place of a probe that has gone with its module. */
static int register_probe(struct function_probe *function)
{
	struct kprobe_source *source;
	int err;

	report_misses(function);
	unregister_probe(function);
	if (function->stuck)
		return -ENODEV;
	/* The kernel would call the OOM killer for them. */
	if (!spoor_memory_suffices(instances_size()))
		return -ENOMEM;

	function->reported = 0;
	function->kretprobe = (struct kretprobe){
		.kp.symbol_name = function->symbol,
		.kp.flags = KPROBE_FLAG_DISABLED,
		.entry_handler = on_entry,
		.handler = on_return,
		.maxactive = KPROBE_INSTANCES,
		.data_size = sizeof(struct function_call),
	};

	err = register_kretprobe(&function->kretprobe);
	if (err)
		return err == -ENOENT || err == -ENOMEM ? err : -EINVAL;

	function->registered = true;
	for_each_source(source, function)
		note_breakpoint(source);
	err = vet(function) ?: enable_kretprobe(&function->kretprobe) ?: check_armed(function);
	if (err)
		unregister_probe(function);
	return err;
}

/* Return: the probe that a source can share, which is not yet registered if it is new. */
static struct function_probe *get_function(const struct kprobe_source *source)
{
	const struct spoor_session *session = source->source.events->channel->session;
	struct function_probe *function;
	int err;

	list_for_each_entry(function, &function_probes, node)
		if (function->session == session && !strcmp(function->symbol, source->symbol))
			return ~function->slots ? function : ERR_PTR(-ENOSPC);

	function = kzalloc(sizeof(*function), GFP_KERNEL_ACCOUNT);
	if (!function)
		return ERR_PTR(-ENOMEM);
	err = spoor_switches_hold();
	if (err) {
		kfree(function);
		return ERR_PTR(err);
	}
	function->session = session;
	INIT_LIST_HEAD(&function->sources);
	strscpy(function->symbol, source->symbol, sizeof(function->symbol));
	list_add_tail(&function->node, &function_probes);
	return function;
}

static void put_function(struct function_probe *function)
{
	if (function->slots)
		return;
	list_del(&function->node);
	unregister_probe(function);
	spoor_switches_release();
	if (!function->stuck)
		kfree(function);
}

static void join(struct kprobe_source *source, struct function_probe *function)
{
	source->function = function;
	source->slot = BIT(ffz(function->slots));
	source->joined = function->joins + 1;
	source->source.error = 0;
	note_breakpoint(source);

	function->slots |= source->slot;
	spoor_list_source(&source->source, &source->node, &function->sources);
	/* JOIN: pairs with on_entry(). */
	smp_store_release(&function->joins, source->joined);
}

static int attach(struct spoor_source *base)
{
	struct kprobe_source *source = to_source(base);
	struct function_probe *function;
	int err;

	mutex_lock(&kprobe_lock);
	function = get_function(source);
	err = PTR_ERR_OR_ZERO(function);
	if (!err) {
		err = is_alive(function) ? check_armed(function) : register_probe(function);
		if (err)
			put_function(function);
		else
			join(source, function);
	}
	mutex_unlock(&kprobe_lock);
	return err;
}

static void detach(struct spoor_source *base)
{
	struct kprobe_source *source = to_source(base);

	mutex_lock(&kprobe_lock);
	list_del_rcu(&source->node);
	source->function->slots &= ~source->slot;
	put_function(source->function);
	source->function = NULL;
	mutex_unlock(&kprobe_lock);
}

static void refresh(struct spoor_source *base)
{
	struct kprobe_source *source = to_source(base);

	mutex_lock(&kprobe_lock);
	if (source->function)
		report_misses(source->function);
	WRITE_ONCE(source->recording, !(base->events[KPROBE_ENTRY].extras & SPOOR_EXTRA_OFF));
	mutex_unlock(&kprobe_lock);
}

static void release(struct spoor_source *base)
{
	kfree(to_source(base));
}

static int module_coming(struct notifier_block *block, unsigned long state, void *module)
{
	struct function_probe *function;
	struct kprobe_source *source;

	if (state != MODULE_STATE_COMING)
		return NOTIFY_DONE;

	mutex_lock(&kprobe_lock);
	list_for_each_entry(function, &function_probes, node) {
		int err = is_alive(function) ? 0 : register_probe(function);

		if (!err || err == -ENOENT)
			continue;
		for_each_source(source, function)
			WRITE_ONCE(source->source.error, err);
	}
	mutex_unlock(&kprobe_lock);
	return NOTIFY_OK;
}

static struct notifier_block notifier = {
	.notifier_call = module_coming,
	.priority = INT_MIN, /* after the kernel has noted what must not be probed there */
};

static int kprobe_init(void)
{
	return register_module_notifier(&notifier);
}

static void kprobe_exit(void)
{
	unregister_module_notifier(&notifier);
}

const struct spoor_probe spoor_kprobe_probe = {
	.init = kprobe_init,
	.exit = kprobe_exit,
	.find = find,
	.attach = attach,
	.detach = detach,
	.refresh = refresh,
	.release = release,
	.features = SPOOR_FEATURE_KPROBES,
	.times_calls = true,
};

#else

const struct spoor_probe spoor_kprobe_probe = {};

#endif
