// SPDX-License-Identifier: GPL-2.0
/*
 * A kernel function's entry and return, through one return probe. Only a call whose entry passes has
 * its return hooked, so calls out of scope use up no instance.
 *
 * The kernel kills a probe when its function's module goes. We put it back when a module brings the
 * function again, before that module's code runs.
 */
#include <linux/ctype.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/security.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "function.h"
#include "probes/probes.h"
#include "switches.h"
#include "vet.h"

#if defined(CONFIG_KRETPROBES) && \
	(defined(CONFIG_HAVE_FUNCTION_ARG_ACCESS_API) || defined(CONFIG_PPC64))

/* Without parameters, a source has so many arguments and so many calls under way. */
#define USUAL_ARGUMENTS 6
#define USUAL_CALLS	4096

/**
 * struct kernel_function - a function's probe
 * @probe: its sources, at least one
 * @kretprobe: on the function
 * @registered: @kretprobe is; it may be waiting for the function's module instead
 * @stuck: the kernel has failed to unregister @kretprobe
 * @nr_arguments: the most that any source has needed
 * @nr_indexed: the instances that have been given their index
 * @reported: the misses that have been dealt with
 * @symbol: the function's name
 */
struct kernel_function {
	struct function_probe probe;
	struct kretprobe kretprobe;
	bool registered;
	bool stuck;
	u32 nr_arguments;
	atomic_t nr_indexed;
	u32 reported;
	char symbol[SPOOR_NAME_SIZE];
};

struct kprobe_source {
	struct function_source function;
	char symbol[SPOOR_NAME_SIZE];
};

/* The data of an instance, which the kernel zeroes once and then leaves alone. */
struct kprobe_call {
	struct function_call call;
	bool has_index;
};

/* Guards the lists, the registration of every probe, and the switches. */
static DEFINE_MUTEX(kprobe_lock);
static LIST_HEAD(functions);

static struct kprobe_source *to_source(struct spoor_source *source)
{
	return container_of(source, struct kprobe_source, function.source);
}

static struct kernel_function *function_of(const struct function_source *source)
{
	return container_of(source->probe, struct kernel_function, probe);
}

/*
 * The kernel counts the calls that it could not hand us, for want of an
 * instance or because they came from inside a kprobe, and tells nobody. Each
 * hit looks for new ones, and so do the start and the stop.
 */
static __always_inline void report_misses(struct kernel_function *function)
{
	const struct kretprobe *probe = &function->kretprobe;
	u32 reported = READ_ONCE(function->reported);
	u32 missed = READ_ONCE(probe->nmissed) + READ_ONCE(probe->kp.nmissed);

	/* The kernel's increments are not atomic, so the count may step back. */
	if (unlikely((s32)(missed - reported) > 0) &&
	    cmpxchg(&function->reported, reported, missed) == reported)
		function_miss(&function->probe, missed - reported);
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
#elif defined(CONFIG_PPC64)
	/* Older kernels have no helper. Like that of newer ones, this knows only the registers. */
	return n < 8 ? regs->gpr[3 + n] : 0;
#else
	return regs_get_kernel_argument(regs, n);
#endif
}

static __always_inline void get_arguments(unsigned long *values, struct pt_regs *regs, u32 count)
{
	values[0] = get_argument(regs, 0);
	values[1] = get_argument(regs, 1);
	values[2] = get_argument(regs, 2);
	values[3] = get_argument(regs, 3);
	values[4] = get_argument(regs, 4);
	values[5] = get_argument(regs, 5);
	for (u32 i = USUAL_ARGUMENTS; i < count; i++)
		values[i] = get_argument(regs, i);
}

static __always_inline bool give_index(struct kernel_function *function, struct kprobe_call *data)
{
	if (likely(data->has_index))
		return true;
	data->call.index = atomic_fetch_inc(&function->nr_indexed);
	data->has_index = data->call.index < function->probe.max_calls;
	if (!data->has_index)
		function_miss(&function->probe, 1);
	return data->has_index;
}

/* Return: 0 to have the return hooked. */
static int on_entry(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct kretprobe *probe = get_kretprobe(instance);
	struct kprobe_call *data = (void *)instance->data;
	struct function_hit hit __uninitialized;
	struct kernel_function *function;

	if (unlikely(!probe))
		return 1;
	function = container_of(probe, struct kernel_function, kretprobe);
	report_misses(function);
	if (!give_index(function, data))
		return 1;

	function_call_begin(&function->probe, &data->call);
	function_hit_init(&hit, false);
	get_arguments(hit.input.values, regs, READ_ONCE(function->nr_arguments));
	function_enter(&function->probe, &data->call, &hit);
	return !data->call.passed;
}
NOKPROBE_SYMBOL(on_entry);

static int on_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct kprobe_call *data = (void *)instance->data;
	struct kretprobe *probe = get_kretprobe(instance);
	struct function_hit hit __uninitialized;
	struct kernel_function *function;

	if (unlikely(!probe))
		return 0;
	function = container_of(probe, struct kernel_function, kretprobe);
	report_misses(function);

	function_hit_init(&hit, false);
	hit.input.values[0] = regs_return_value(regs);
	function_return(&function->probe, &data->call, &hit);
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

/* Most arguments are pointers, and nothing says which are not. */
static const struct spoor_fetch registers[] = {
	{ "arg0", "void *", .size = sizeof(long), .argument = 0 },
	{ "arg1", "void *", .size = sizeof(long), .argument = 1 },
	{ "arg2", "void *", .size = sizeof(long), .argument = 2 },
	{ "arg3", "void *", .size = sizeof(long), .argument = 3 },
	{ "arg4", "void *", .size = sizeof(long), .argument = 4 },
	{ "arg5", "void *", .size = sizeof(long), .argument = 5 },
	{ "ret", "long", SPOOR_FIELD_SIGNED, SPOOR_ROLE_ERRNO, sizeof(long), FUNCTION_RETURN },
};

static void describe(struct kprobe_source *source, const struct spoor_fetch *fetches, u32 count,
		     unsigned int in_entry, unsigned int in_return)
{
	spoor_describe(&source->function.source, "kprobe_entry_%s", source->symbol);
	function_describe(&source->function, fetches, count, in_entry);
	spoor_describe(&source->function.source, "kprobe_return_%s", source->symbol);
	function_describe(&source->function, fetches, count, in_return);
}

static int describe_by_params(struct kprobe_source *source, const struct spoor_query *query)
{
	const struct spoor_function_params *params = query->params;
	struct spoor_fetch *fetches;

	if (query->params_size != sizeof(*params) || params->flags || params->sites ||
	    params->nr_sites || params->fd)
		return -EINVAL;
	fetches = function_read_params(&source->function, params);
	if (IS_ERR(fetches))
		return PTR_ERR(fetches);
	describe(source, fetches, params->nr_fetches, FUNCTION_BEGAN,
		 FUNCTION_BEGAN | FUNCTION_DURATION);
	kvfree(fetches);
	return source->function.source.error;
}

static struct spoor_source *find(const struct spoor_query *query)
{
	int err = security_locked_down(LOCKDOWN_KPROBES);
	struct kprobe_source *source;

	if (err)
		return ERR_PTR(err);
	if (!is_symbol(query->name))
		return ERR_PTR(-ENOENT);

	source = kzalloc(sizeof(*source), GFP_KERNEL_ACCOUNT);
	if (!source)
		return ERR_PTR(-ENOMEM);
	strscpy(source->symbol, query->name, sizeof(source->symbol));
	source->function.max_calls = USUAL_CALLS;
	source->function.nr_arguments = USUAL_ARGUMENTS;
	if (query->params)
		source->function.source.error = describe_by_params(source, query);
	else
		describe(source, registers, ARRAY_SIZE(registers),
			 query->timed ? FUNCTION_BEGAN : 0, query->timed ? FUNCTION_DURATION : 0);
	return &source->function.source;
}

/* Some kernels give every CPU room to point at all the instances. */
static u64 instances_size(const struct kernel_function *function)
{
	return function->probe.max_calls *
	       (sizeof(struct kretprobe_instance) + sizeof(struct kprobe_call) +
		num_possible_cpus() * sizeof(void *));
}

/*
 * If the function's module has gone, so has the probe, and this only tidies up.
 *
 * A kernel that fails to disarm a probe keeps it on its list, and tells us only
 * by clearing the address. Then neither the probe nor its handlers may ever go.
 */
static void unregister_probe(struct kernel_function *function)
{
	if (!function->registered)
		return;
	unregister_kretprobe(&function->kretprobe);
	function->registered = false;
	function->stuck = !function->kretprobe.kp.addr;
	if (function->stuck)
		__module_get(THIS_MODULE);
}

static bool is_alive(struct kernel_function *function)
{
	return function->registered && !kprobe_gone(&function->kretprobe.kp);
}

static void note_cpu_state(struct function_source *source, struct kernel_function *function)
{
	/* On i386, how often ftrace turns preemption off depends on its other users. */
	source->source.events[FUNCTION_ENTRY].cpu_state_hidden =
		IS_ENABLED(CONFIG_X86_32) || !kprobe_ftrace(&function->kretprobe.kp);
}

/* A probe that is enabled while all are disarmed stays off when they are armed again. */
static int check_armed(struct kernel_function *function)
{
	return !spoor_kprobes_armed() || kprobe_disabled(&function->kretprobe.kp) ? -ENODEV : 0;
}

/* For the first time, or in place of a probe that has gone with its module. */
static int register_probe(struct kernel_function *function)
{
	struct function_source *source;
	int err;

	report_misses(function);
	unregister_probe(function);
	if (function->stuck)
		return -ENODEV;
	/* The kernel would call the OOM killer for them. */
	if (!spoor_memory_suffices(instances_size(function)))
		return -ENOMEM;

	function->reported = 0;
	atomic_set(&function->nr_indexed, 0);
	function->kretprobe = (struct kretprobe){
		.kp.symbol_name = function->symbol,
		.kp.flags = KPROBE_FLAG_DISABLED,
		.entry_handler = on_entry,
		.handler = on_return,
		.maxactive = function->probe.max_calls,
		.data_size = sizeof(struct kprobe_call),
	};

	err = register_kretprobe(&function->kretprobe);
	if (err)
		return err == -ENOENT || err == -ENOMEM ? err : -EINVAL;

	function->registered = true;
	for_each_function_source(source, &function->probe)
		note_cpu_state(source, function);
	err = spoor_kprobe_vet(&function->kretprobe.kp);
	err = err ?: enable_kretprobe(&function->kretprobe) ?: check_armed(function);
	if (err)
		unregister_probe(function);
	return err;
}

/* Return: the probe that a source can share, which is not yet registered if it is new. */
static struct kernel_function *get_function(const struct kprobe_source *source)
{
	struct kernel_function *function;
	int err;

	list_for_each_entry(function, &functions, probe.node)
		if (function_can_share(&function->probe, &source->function) &&
		    !strcmp(function->symbol, source->symbol))
			return ~function->probe.slots ? function : ERR_PTR(-ENOSPC);

	function = kzalloc(sizeof(*function), GFP_KERNEL_ACCOUNT);
	if (!function)
		return ERR_PTR(-ENOMEM);
	err = spoor_switches_hold();
	if (err) {
		kfree(function);
		return ERR_PTR(err);
	}
	function_probe_init(&function->probe, &source->function);
	strscpy(function->symbol, source->symbol, sizeof(function->symbol));
	list_add_tail(&function->probe.node, &functions);
	return function;
}

static void put_function(struct kernel_function *function)
{
	if (function->probe.slots)
		return;
	list_del(&function->probe.node);
	unregister_probe(function);
	spoor_switches_release();
	if (!function->stuck)
		kfree(function);
}

static int join(struct function_source *source, struct kernel_function *function)
{
	int err = is_alive(function) ? check_armed(function) : register_probe(function);

	if (err) {
		put_function(function);
		return err;
	}
	WRITE_ONCE(function->nr_arguments, max(function->nr_arguments, source->nr_arguments));
	note_cpu_state(source, function);
	function_join(source, &function->probe);
	return 0;
}

static int attach(struct spoor_source *base)
{
	struct kprobe_source *source = to_source(base);
	int err = function_prepare(&source->function);
	struct kernel_function *function;

	if (err)
		return err;
	mutex_lock(&kprobe_lock);
	function = get_function(source);
	err = PTR_ERR_OR_ZERO(function) ?: join(&source->function, function);
	mutex_unlock(&kprobe_lock);
	return err;
}

static void detach(struct spoor_source *base)
{
	struct function_source *source = to_function_source(base);
	struct kernel_function *function = function_of(source);

	mutex_lock(&kprobe_lock);
	function_leave(source);
	put_function(function);
	mutex_unlock(&kprobe_lock);
}

static void refresh(struct spoor_source *base)
{
	struct function_source *source = to_function_source(base);

	mutex_lock(&kprobe_lock);
	if (source->probe)
		report_misses(function_of(source));
	WRITE_ONCE(source->recording, !(base->events[FUNCTION_ENTRY].extras & SPOOR_EXTRA_OFF));
	mutex_unlock(&kprobe_lock);
}

static void release(struct spoor_source *base)
{
	function_source_free(to_function_source(base));
	kfree(to_source(base));
}

static int module_coming(struct notifier_block *block, unsigned long state, void *module)
{
	struct kernel_function *function;
	struct function_source *source;

	if (state != MODULE_STATE_COMING)
		return NOTIFY_DONE;

	mutex_lock(&kprobe_lock);
	list_for_each_entry(function, &functions, probe.node) {
		int err = is_alive(function) ? 0 : register_probe(function);

		if (!err || err == -ENOENT)
			continue;
		for_each_function_source(source, &function->probe)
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
	.features = SPOOR_FEATURE_KPROBES | SPOOR_FEATURE_FETCHES,
	.max_params_size = sizeof(struct spoor_function_params),
	.times_calls = true,
};

#else

const struct spoor_probe spoor_kprobe_probe = {};

#endif
