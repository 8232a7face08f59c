// SPDX-License-Identifier: GPL-2.0
/*
 * A kernel function's entry and return, through one return probe.
 *
 * Only a call whose entry is recorded has its return hooked. So a filter on the
 * arguments keeps or drops both, and calls out of scope use up no instance.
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
 * struct kprobe_source - one function in one channel
 * @source: as the module knows it
 * @probe: on the function
 * @registered: @probe is; an attached source may be waiting for its module instead
 * @stuck: the kernel has failed to unregister @probe
 * @node: in attached_sources
 * @reported: the probe's misses that have been dealt with
 * @recording: whether new misses are losses
 * @symbol: the function's name
 */
struct kprobe_source {
	struct spoor_source source;
	struct kretprobe probe;
	bool registered;
	bool stuck;
	struct list_head node;
	u32 reported;
	bool recording;
	char symbol[SPOOR_NAME_SIZE];
};

/* Guards the list, the registration of every probe, and the switches. */
static DEFINE_MUTEX(kprobe_lock);
static LIST_HEAD(attached_sources);

static struct kprobe_source *to_source(struct spoor_source *source)
{
	return container_of(source, struct kprobe_source, source);
}

/*
 * The kernel counts the calls that it could not hand us, for want of an
 * instance or because they came from inside a kprobe, and tells nobody. Each
 * hit looks for new ones, and so do the start and the stop. Each is two lost records.
 */
static void report_misses(struct kprobe_source *source)
{
	u32 reported = READ_ONCE(source->reported);
	u32 missed = READ_ONCE(source->probe.nmissed) + READ_ONCE(source->probe.kp.nmissed);

	/* The kernel's increments are not atomic, so the count may step back. */
	if (likely((s32)(missed - reported) <= 0))
		return;
	if (cmpxchg(&source->reported, reported, missed) != reported ||
	    !READ_ONCE(source->recording))
		return;
	spoor_miss(&source->source.events[KPROBE_ENTRY], missed - reported);
	spoor_miss(&source->source.events[KPROBE_RETURN], missed - reported);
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

/* Return: 0 to have the return hooked. */
static int on_entry(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct kretprobe *probe = get_kretprobe(instance);
	const struct spoor_event *event;
	unsigned long args[KPROBE_ARGS + 1]; /* a filter needs room after the fields */
	struct kprobe_source *source;

	if (unlikely(!probe))
		return 1;
	source = container_of(probe, struct kprobe_source, probe);
	event = &source->source.events[KPROBE_ENTRY];

	report_misses(source);
	if (!spoor_wanted(event, NULL))
		return 1;

	args[0] = get_argument(regs, 0);
	args[1] = get_argument(regs, 1);
	args[2] = get_argument(regs, 2);
	args[3] = get_argument(regs, 3);
	args[4] = get_argument(regs, 4);
	args[5] = get_argument(regs, 5);
	if (!spoor_passes(event, args))
		return 1;
	spoor_write(event, args, KPROBE_ARGS * sizeof(*args));
	return 0;
}
NOKPROBE_SYMBOL(on_entry);

static int on_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct kretprobe *probe = get_kretprobe(instance);
	long ret = regs_return_value(regs);
	const struct spoor_event *event;
	struct kprobe_source *source;
	void *fields;

	if (unlikely(!probe))
		return 0;
	source = container_of(probe, struct kprobe_source, probe);
	event = &source->source.events[KPROBE_RETURN];

	report_misses(source);
	fields = spoor_reserve(event, sizeof(ret), NULL);
	if (fields) {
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
	spoor_describe(&source->source, "kprobe_return_%s", name);
	spoor_describe_field(&source->source, "long", sizeof(long), 1, SPOOR_FIELD_SIGNED, "ret");
	spoor_describe_roles(&source->source, SPOOR_ROLE_ERRNO);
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

static int vet(struct kprobe_source *source)
{
	struct kprobe *probe = &source->probe.kp;
	char address[sizeof("0x") + 2 * sizeof(long)];
	int err;

	if (within_module((unsigned long)probe->addr, THIS_MODULE))
		return -EINVAL;
	/* A cold part is jumped to, so there is no return address to replace. */
	if (strstr(source->symbol, ".cold"))
		return -EINVAL;
	if (is_notrace(probe))
		return -EINVAL;

	/* Not every kernel tells its reason. If the address will do, the name is at fault. */
	err = ask_tracefs(source->symbol);
	if (err != -EINVAL)
		return err;
	snprintf(address, sizeof(address), "0x%lx", (unsigned long)probe->addr);
	return ask_tracefs(address) ?: -EADDRNOTAVAIL;
}

/* Some kernels give every CPU room to point at all the instances. */
static u64 instances_size(void)
{
	return KPROBE_INSTANCES *
	       (sizeof(struct kretprobe_instance) + num_possible_cpus() * sizeof(void *));
}

/*
 * If the function's module has gone, so has the probe, and this only tidies up.
 *
 * A kernel that fails to disarm a probe keeps it on its list, and tells us only
 * by clearing the address. Then neither the probe nor its handlers may ever go.
 */
static void unregister_probe(struct kprobe_source *source)
{
	if (!source->registered)
		return;
	unregister_kretprobe(&source->probe);
	source->registered = false;
	source->stuck = !source->probe.kp.addr;
	if (source->stuck)
		__module_get(THIS_MODULE);
}

static int register_probe(struct kprobe_source *source)
{
	int err;

	if (source->stuck)
		return -ENODEV;
	/* The kernel would call the OOM killer for them. */
	if (!spoor_memory_suffices(instances_size()))
		return -ENOMEM;

	source->reported = 0;
	source->probe = (struct kretprobe){
		.kp.symbol_name = source->symbol,
		.kp.flags = KPROBE_FLAG_DISABLED,
		.entry_handler = on_entry,
		.handler = on_return,
		.maxactive = KPROBE_INSTANCES,
	};

	err = register_kretprobe(&source->probe);
	if (err)
		return err == -ENOENT || err == -ENOMEM ? err : -EINVAL;

	source->registered = true;
	source->source.events[KPROBE_ENTRY].by_breakpoint = !kprobe_ftrace(&source->probe.kp);
	err = vet(source) ?: enable_kretprobe(&source->probe);
	/* A probe that is enabled while all are disarmed stays off when they are armed again. */
	if (!err && (!spoor_kprobes_armed() || kprobe_disabled(&source->probe.kp)))
		err = -ENODEV;
	if (err)
		unregister_probe(source);
	return err;
}

static int attach(struct spoor_source *base)
{
	struct kprobe_source *source = to_source(base);
	int err;

	mutex_lock(&kprobe_lock);
	err = spoor_switches_hold();
	if (err)
		goto out;
	err = register_probe(source);
	if (err) {
		spoor_switches_release();
		goto out;
	}
	base->error = 0;
	list_add_tail(&source->node, &attached_sources);
out:
	mutex_unlock(&kprobe_lock);
	return err;
}

static void detach(struct spoor_source *base)
{
	struct kprobe_source *source = to_source(base);

	mutex_lock(&kprobe_lock);
	list_del(&source->node);
	unregister_probe(source);
	spoor_switches_release();
	mutex_unlock(&kprobe_lock);
}

static void refresh(struct spoor_source *base)
{
	struct kprobe_source *source = to_source(base);

	mutex_lock(&kprobe_lock);
	report_misses(source);
	WRITE_ONCE(source->recording, !(base->events[KPROBE_ENTRY].extras & SPOOR_EXTRA_OFF));
	mutex_unlock(&kprobe_lock);
}

static void release(struct spoor_source *base)
{
	struct kprobe_source *source = to_source(base);

	if (!source->stuck)
		kfree(source);
}

/* In the order of attaching, which decides whether a trigger sees a call first or last. */
static int module_coming(struct notifier_block *block, unsigned long state, void *module)
{
	struct kprobe_source *source;

	if (state != MODULE_STATE_COMING)
		return NOTIFY_DONE;

	mutex_lock(&kprobe_lock);
	list_for_each_entry(source, &attached_sources, node) {
		int err;

		if (source->registered && !kprobe_gone(&source->probe.kp))
			continue;
		report_misses(source);
		unregister_probe(source);
		err = register_probe(source);
		if (err && err != -ENOENT)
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
};

#else

const struct spoor_probe spoor_kprobe_probe = {};

#endif
