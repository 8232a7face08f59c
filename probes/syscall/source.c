// SPDX-License-Identifier: GPL-2.0
/* System calls as sources: finding them, and hanging them in the probes' table. */
#include <linux/mutex.h>
#include <linux/sched/task.h>
#include <linux/slab.h>
#include <linux/tracepoint.h>
#include <asm/syscall.h>

#include "probes/probes.h"
#include "syscall.h"
#include "thread.h"

static struct syscall calls[SYSCALL_ABIS][SYSCALL_NUMBERS + 1];
static struct tracepoint *sys_enter, *sys_exit;

/* Guards the lists of sources, the table, and the probes' registration. */
static DEFINE_MUTEX(calls_lock);
static unsigned int nr_attached;

static struct syscall_source *to_source(struct spoor_source *source)
{
	return container_of(source, struct syscall_source, source);
}

/* The call that a number leads to. */
static struct syscall *call_of(enum syscall_abi abi, unsigned int number)
{
	return &calls[abi][syscall_name(abi, number) ? number : SYSCALL_UNKNOWN];
}

static void always_watch(struct syscall *call)
{
	call->always = true;
	call->noted = true;
}

/*
 * An exec that succeeds returns as whatever its number means to the new
 * program, as that program's execve(), or on PowerPC as call 0. A call that
 * restores a context returns as call -1. The probes always stop for these, lest the exit of a
 * call that nobody selected be taken for that of another. So they do for every
 * number that is unknown.
 */
static void mark_call(enum syscall_abi abi, unsigned int number, const char *name)
{
	struct syscall *call = &calls[abi][number];

	call->final = !strcmp(name, "exit") || !strcmp(name, "exit_group");
	call->exec = str_has_prefix(name, "execve");
	if (!call->exec && !strstr(name, "sigreturn") && strcmp(name, "swapcontext"))
		return;

	call->number_may_change = true;
	always_watch(call);
	always_watch(call_of(abi, SYSCALL_UNKNOWN));
	if (call->exec && IS_ENABLED(CONFIG_PPC))
		always_watch(call_of(abi, 0));
	if (call->exec && !IS_ENABLED(CONFIG_X86))
		always_watch(
			call_of(abi == SYSCALL_NATIVE ? SYSCALL_COMPAT : SYSCALL_NATIVE, number));
}

static int syscalls_init(void)
{
	unsigned int abi, number;

	sys_enter = spoor_kernel_tracepoint("sys_enter");
	sys_exit = spoor_kernel_tracepoint("sys_exit");

	for (abi = 0; abi < SYSCALL_ABIS; abi++) {
		for (number = 0; number < SYSCALL_NUMBERS; number++)
			mark_call(abi, number, syscall_name(abi, number) ?: "");
	}
	return 0;
}

static void reset_table(enum syscall_abi abi)
{
	unsigned int number;

	for (number = 0; number <= SYSCALL_UNKNOWN; number++) {
		struct syscall *call = call_of(abi, number);

		WRITE_ONCE(call->noted, call->always);
		WRITE_ONCE(syscall_watched[abi][syscall_slot(number)], call->always ? call : NULL);
	}
}

static int register_probes(void)
{
	int err;

	if (!sys_enter || !sys_exit)
		return -EOPNOTSUPP;

	syscall_notes_clear();
	reset_table(SYSCALL_NATIVE);
	reset_table(SYSCALL_COMPAT);

	/* The exit first, so that whoever leaves a note comes back for it. */
	err = tracepoint_probe_register(sys_exit, syscall_on_exit, NULL);
	if (err)
		return err;
	err = tracepoint_probe_register(sys_enter, syscall_on_enter, NULL);
	if (err) {
		tracepoint_probe_unregister(sys_exit, syscall_on_exit, NULL);
		spoor_synchronize();
	}
	return err;
}

static void unregister_probes(void)
{
	tracepoint_probe_unregister(sys_enter, syscall_on_enter, NULL);
	tracepoint_probe_unregister(sys_exit, syscall_on_exit, NULL);
}

static struct spoor_source *find(enum syscall_abi abi, const struct spoor_query *query)
{
	const struct spoor_syscall_params *params = query->params;
	int number = syscall_number(abi, query->name);
	struct syscall_source *source;

	if (params && (query->params_size != sizeof(*params) || params->data_size > SPOOR_DATA_MAX))
		return ERR_PTR(-EINVAL);
	if (number < 0)
		return ERR_PTR(number);

	source = kzalloc(sizeof(*source), GFP_KERNEL_ACCOUNT);
	if (!source)
		return ERR_PTR(-ENOMEM);
	source->abi = abi;
	source->number = number;
	source->plan.data_size = params ? params->data_size : 0;
	source->plan.timed = query->timed;
	syscall_describe(&source->source, abi, number, &source->plan);
	for (int part = 0; sys_enter && part < SPOOR_MAX_PARTS; part++)
		source->source.events[part].preempt_offset =
			spoor_tracepoint_preempt_offset(sys_enter);
	return &source->source;
}

static int prepare_filter(struct syscall_source *source, struct syscall *call)
{
	const struct syscall_layout *layout = &source->plan.parts[SYSCALL_ENTRY];
	const struct spoor_event *event = &source->source.events[SYSCALL_ENTRY];
	unsigned int i;

	/* A source that is attached again may find its verdicts taken. */
	if (source->verdicts)
		syscall_verdicts_put(source->verdicts);
	source->verdicts = syscall_verdicts_get(source, call->sources);
	if (!source->verdicts)
		return -ENOMEM;

	if (source->plan.timed) {
		source->attached_at = ktime_get_ns();
		source->least_duration =
			spoor_filter_least_duration(&source->source.events[SYSCALL_EXIT]);
		return 0;
	}
	/* The texts' statuses follow the arguments. */
	for (i = 0; i < source->plan.nr_texts; i++) {
		if (spoor_filter_reads(event, layout->pointers[i].field) ||
		    spoor_filter_reads(event, source->plan.nr_args + i))
			source->filtered_texts |= BIT(i);
	}
	return 0;
}

/*
 * Make a list of words of an entry that is nothing else, and say whether it is.
 * Registers that hold their own positions show where the arguments lie.
 */
static bool plan_straight_entry(struct syscall_source *source)
{
	const struct syscall_plan *plan = &source->plan;
	bool low_half = IS_ENABLED(CONFIG_CPU_BIG_ENDIAN) && IS_ENABLED(CONFIG_64BIT);
	unsigned long args[SYSCALL_ARGS];
	struct pt_regs regs;
	unsigned int words = 0, i;

	if (plan->compat || plan->numbered || plan->addressed ||
	    plan->parts[SYSCALL_ENTRY].nr_pointers)
		return false;

	for (i = 0; i < sizeof(regs) / sizeof(long); i++)
		((unsigned long *)&regs)[i] = i * sizeof(long) / sizeof(u32);
	syscall_get_arguments(&init_task, &regs, args);

	for (i = 0; i < SYSCALL_ARGS; i++) {
		if (plan->widths[i] == sizeof(u64)) {
			source->words[words++] = args[i];
			source->words[words++] = args[i] + 1;
		} else if (plan->widths[i] == sizeof(u32)) {
			source->words[words++] = args[i] + low_half;
		}
	}
	source->last_word = words - 1;
	return words * sizeof(u32) == plan->parts[SYSCALL_ENTRY].size;
}

/*
 * A trigger goes to the end of the list, and any other source to its head. A
 * probe may have chosen its way before a trigger came, and then passes it by.
 */
static void link_source(struct syscall *call, struct syscall_source *source)
{
	struct syscall_source **link = &call->sources;

	source->next = source->source.trigger ? NULL : call->sources;
	source->straight = !source->verdicts && plan_straight_entry(source);
	source->built = call->number_may_change || (source->next && source->next->built) ||
			(source->plan.timed ? call->final : !source->straight);
	source->results = source->plan.results || (source->next && source->next->results);
	source->only_source[SYSCALL_ENTRY] = !source->next && !source->built && source->straight;
	source->only_source[SYSCALL_EXIT] = !source->next && !source->verdicts;

	for (; *link != source->next; link = &(*link)->next) {
		WRITE_ONCE((*link)->built, (*link)->built || source->built);
		WRITE_ONCE((*link)->only_source[SYSCALL_ENTRY], false);
		WRITE_ONCE((*link)->only_source[SYSCALL_EXIT], false);
	}
	/* Pairs with the probes' loads of @sources and @next. */
	smp_store_release(link, source);
}

static int attach(struct spoor_source *base)
{
	struct syscall_source *source = to_source(base);
	struct syscall *call = &calls[source->abi][source->number];
	int err = 0;

	/* A probe that has chosen a short way must be able to serve a trigger that comes then. */
	if (base->trigger && source->plan.data_size)
		return -EINVAL;

	mutex_lock(&calls_lock);
	if (base->events[SYSCALL_ENTRY].filter || base->timed)
		err = prepare_filter(source, call);
	if (!err && !nr_attached)
		err = register_probes();
	if (err)
		goto out;
	nr_attached++;

	if (source->plan.nr_texts || source->plan.results)
		WRITE_ONCE(call->noted, true);
	link_source(call, source);

	/* It stays there while the probes do, so that threads in it come back for their notes. */
	WRITE_ONCE(syscall_watched[source->abi][syscall_slot(source->number)], call);
out:
	mutex_unlock(&calls_lock);
	return err;
}

static void detach(struct spoor_source *base)
{
	struct syscall_source *source = to_source(base);
	struct syscall_source **link = &calls[source->abi][source->number].sources;

	mutex_lock(&calls_lock);
	while (*link != source)
		link = &(*link)->next;
	WRITE_ONCE(*link, source->next);
	if (!--nr_attached)
		unregister_probes();
	mutex_unlock(&calls_lock);
}

static void release(struct spoor_source *base)
{
	struct syscall_source *source = to_source(base);

	if (source->verdicts)
		syscall_verdicts_put(source->verdicts);
	kfree(source);
}

static const char *next_call(enum syscall_abi abi, u32 *number)
{
	for (; *number < SYSCALL_NUMBERS; ++*number) {
		if (syscall_name(abi, *number))
			return syscall_name(abi, *number);
	}
	return NULL;
}

static struct spoor_source *find_native(const struct spoor_query *query)
{
	return SYSCALL_HAS_NATIVE ? find(SYSCALL_NATIVE, query) : ERR_PTR(-EOPNOTSUPP);
}

static const char *next_native(u32 *number)
{
	return next_call(SYSCALL_NATIVE, number);
}

const struct spoor_probe spoor_syscall_probe = {
	.init = syscalls_init,
	.find = find_native,
	.attach = attach,
	.detach = detach,
	.release = release,
	.syscall = next_native,
	.max_params_size = sizeof(struct spoor_syscall_params),
	.times_calls = true,
	.features = SYSCALL_HAS_NATIVE && IS_ENABLED(CONFIG_HAVE_SYSCALL_TRACEPOINTS) ?
			    SPOOR_FEATURE_SYSCALLS | SPOOR_FEATURE_DATA :
			    0,
};

static struct spoor_source *find_compat(const struct spoor_query *query)
{
	return SYSCALL_HAS_COMPAT ? find(SYSCALL_COMPAT, query) : ERR_PTR(-EOPNOTSUPP);
}

static const char *next_compat(u32 *number)
{
	return next_call(SYSCALL_COMPAT, number);
}

const struct spoor_probe spoor_compat_syscall_probe = {
	.find = find_compat,
	.attach = attach,
	.detach = detach,
	.release = release,
	.syscall = next_compat,
	.max_params_size = sizeof(struct spoor_syscall_params),
	.times_calls = true,
	.features = SYSCALL_HAS_COMPAT ? SPOOR_FEATURE_COMPAT_SYSCALLS : 0,
};
