// SPDX-License-Identifier: GPL-2.0
/*
 * What can be said of any event: the task, the CPU's state, the stack. A probe
 * may catch a task at any point of its exit, with its pids and namespaces gone;
 * those then read as zero. With preemption off, all that RCU guards stays.
 */
#include <linux/cgroup.h>
#include <linux/cred.h>
#include <linux/ipc_namespace.h>
#include <linux/module.h>
#include <linux/nsproxy.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/stacktrace.h>
#include <linux/time_namespace.h>
#include <linux/user_namespace.h>
#include <linux/utsname.h>
#include <net/net_namespace.h>

#include "context.h"
#include "counter.h"
#include "module/layout.h"

/* User space knows these by their indexes, so new ones go at the end. */
enum {
	TID,
	PID,
	PPID,
	VTID,
	VPID,
	VPPID,
	PROCNAME,
	PRIO,
	NICE,
	UID,
	GID,
	CGROUP_ID,
	NS_CGROUP,
	NS_IPC,
	NS_MNT,
	NS_NET,
	NS_PID,
	NS_TIME,
	NS_USER,
	NS_UTS,
	CPU,
	IRQ_CONTEXT,
	IRQS_OFF,
	PREEMPT_COUNT,
	STACK,
	NR_FIELDS,
	COUNTER = NR_FIELDS,
};

/* clang-format off */
#define NUMBER(name, type, flags) { name, #type, flags, sizeof(type), 1 }
/* clang-format on */

static const struct spoor_field context_fields[NR_FIELDS] = {
	[TID] = NUMBER("tid", pid_t, SPOOR_FIELD_SIGNED),
	[PID] = NUMBER("pid", pid_t, SPOOR_FIELD_SIGNED),
	[PPID] = NUMBER("ppid", pid_t, SPOOR_FIELD_SIGNED),
	[VTID] = NUMBER("vtid", pid_t, SPOOR_FIELD_SIGNED),
	[VPID] = NUMBER("vpid", pid_t, SPOOR_FIELD_SIGNED),
	[VPPID] = NUMBER("vppid", pid_t, SPOOR_FIELD_SIGNED),
	[PROCNAME] = { "procname", "char", SPOOR_FIELD_ARRAY | SPOOR_FIELD_TEXT, 1, TASK_COMM_LEN },
	[PRIO] = NUMBER("prio", s16, SPOOR_FIELD_SIGNED),
	[NICE] = NUMBER("nice", s8, SPOOR_FIELD_SIGNED),
	[UID] = NUMBER("uid", uid_t, 0),
	[GID] = NUMBER("gid", gid_t, 0),
	[CGROUP_ID] = NUMBER("cgroup_id", u64, 0),
	[NS_CGROUP] = NUMBER("cgroup_ns", u32, 0),
	[NS_IPC] = NUMBER("ipc_ns", u32, 0),
	[NS_MNT] = NUMBER("mnt_ns", u32, 0),
	[NS_NET] = NUMBER("net_ns", u32, 0),
	[NS_PID] = NUMBER("pid_ns", u32, 0),
	[NS_TIME] = NUMBER("time_ns", u32, 0),
	[NS_USER] = NUMBER("user_ns", u32, 0),
	[NS_UTS] = NUMBER("uts_ns", u32, 0),
	[CPU] = NUMBER("cpu", u16, 0),
	[IRQ_CONTEXT] = NUMBER("irq_context", u8, 0),
	[IRQS_OFF] = NUMBER("irqs_off", u8, 0),
	[PREEMPT_COUNT] = NUMBER("preempt_count", u8, 0),
	[STACK] = NUMBER("stack", void *, SPOOR_FIELD_DYNAMIC),
};

/* Return: the context field with this index, or NULL. */
const struct spoor_field *spoor_context_field(u32 index)
{
	return index < NR_FIELDS ? &context_fields[index] : NULL;
}

static struct task_struct *parent(void)
{
	return pid_alive(current) ? rcu_dereference_sched(current->real_parent) : NULL;
}

static struct pid_namespace *pid_namespace(void)
{
	return ns_of_pid(READ_ONCE(current->thread_pid));
}

static pid_t virtual_number(struct pid *pid)
{
	struct pid_namespace *ns = pid_namespace();

	return ns ? pid_nr_ns(pid, ns) : 0;
}

static u64 current_cgroup_id(void)
{
#ifdef CONFIG_CGROUPS
	return cgroup_id(rcu_dereference_sched(current->cgroups)->dfl_cgrp);
#else
	return 0;
#endif
}

#define inode_of(namespace)                        \
	({                                         \
		typeof(namespace) ns_ = namespace; \
		ns_ ? ns_->ns.inum : 0;            \
	})

static u32 proxied_namespace(u32 index)
{
	struct nsproxy *proxy = current->nsproxy;

	if (!proxy)
		return 0;
	switch (index) {
#ifdef CONFIG_CGROUPS
	case NS_CGROUP:
		return inode_of(proxy->cgroup_ns);
#endif
	case NS_IPC:
		return inode_of(proxy->ipc_ns);
	case NS_MNT:
		/* Its type is private. It begins with the common part, unless it is shuffled. */
		if (IS_ENABLED(CONFIG_RANDSTRUCT) || !proxy->mnt_ns)
			return 0;
		return ((struct ns_common *)proxy->mnt_ns)->inum;
	case NS_NET:
		return inode_of(proxy->net_ns);
	case NS_TIME:
		return inode_of(proxy->time_ns);
	case NS_UTS:
		return inode_of(proxy->uts_ns);
	default:
		return 0;
	}
}

/**
 * spoor_context_number() - from a probe
 * @index: of a context field that is a number
 *
 * Return: its value, widened by its signedness.
 */
u64 spoor_context_number(u32 index)
{
	struct task_struct *task;

	switch (index) {
	case TID:
		return current->pid;
	case PID:
		return current->tgid;
	case PPID:
		task = parent();
		return task ? task->tgid : 0;
	case VTID:
		return virtual_number(task_pid(current));
	case VPID:
		return virtual_number(task_tgid(current));
	case VPPID:
		task = parent();
		return task ? virtual_number(task_tgid(task)) : 0;
	case PRIO:
		return current->prio;
	case NICE:
		return task_nice(current);
	case UID:
		return __kuid_val(current_uid());
	case GID:
		return __kgid_val(current_gid());
	case CGROUP_ID:
		return current_cgroup_id();
	case NS_PID:
		return inode_of(pid_namespace());
	case NS_USER:
		return current_user_ns()->ns.inum;
	case CPU:
		return smp_processor_id();
	case IRQ_CONTEXT:
		/* With PREEMPT_RT, the preempt count knows nothing of softirqs. */
		return interrupt_context_level() ?: !!in_serving_softirq();
	case IRQS_OFF:
		return !!irqs_disabled();
	case PREEMPT_COUNT:
		/* Less the probe's own. */
		return (preempt_count() & PREEMPT_MASK) - IS_ENABLED(CONFIG_PREEMPT_COUNT);
	default:
		return proxied_namespace(index);
	}
}

static __always_inline void *put_number(void *to, u64 number, u32 size)
{
	u32 word = number;
	u16 half = number;

	if (size == sizeof(word))
		memcpy(to, &word, sizeof(word));
	else if (size == sizeof(number))
		memcpy(to, &number, sizeof(number));
	else if (size == sizeof(half))
		memcpy(to, &half, sizeof(half));
	else
		*(u8 *)to = number;
	return to + size;
}

static void *reserve(const struct spoor_context *context, struct ring *ring, u16 id, size_t size,
		     unsigned int depth)
{
	void *to;

	size += context->fixed_size + depth * sizeof(long);
	if (id < SPOOR_ID_EXTENDED)
		to = ring_reserve(ring, id, size);
	else
		to = ring_reserve_extended(ring, id, size);
	if (!to)
		return NULL;

	for (unsigned int i = 0; i < context->nr_fields; i++) {
		u32 index = context->indexes[i];

		if (index == COUNTER)
			to = put_number(to, spoor_counter_read(context->counters[i]), sizeof(u64));
		else if (index == STACK)
			to = put_number(to, depth, sizeof(u16));
		else if (index == PROCNAME)
			to = memcpy(to, current->comm, TASK_COMM_LEN) + TASK_COMM_LEN;
		else
			to = put_number(to, spoor_context_number(index),
					context_fields[index].size);
	}
	return to;
}

/* More than the frames of any probe, the bridge's through the kernel included. */
#define OWN_FRAMES 12

static noinline void *reserve_with_stack(const struct spoor_context *context, struct ring *ring,
					 u16 id, size_t size)
{
	unsigned long stack[OWN_FRAMES + SPOOR_MAX_STACK_DEPTH];
	unsigned int depth = 0, first = 0;
	void *to;

#ifdef CONFIG_STACKTRACE
	depth = stack_trace_save(stack, ARRAY_SIZE(stack), 0);
#endif
	for (unsigned int i = 0; i < min_t(unsigned int, depth, OWN_FRAMES); i++)
		if (within_module(stack[i], THIS_MODULE))
			first = i + 1;
	depth = min_t(unsigned int, depth - first, SPOOR_MAX_STACK_DEPTH);

	to = reserve(context, ring, id, size, depth);
	return to ? memcpy(to, stack + first, depth * sizeof(long)) + depth * sizeof(long) : NULL;
}

/**
 * spoor_context_reserve() - ring_reserve() for any id, with the context written
 * @context: the channel's
 * @ring: this CPU's
 * @id: the event's
 * @size: of its fields
 *
 * Return: where they go, or NULL.
 */
void *spoor_context_reserve(const struct spoor_context *context, struct ring *ring, u16 id,
			    size_t size)
{
	if (context->has_stack)
		return reserve_with_stack(context, ring, id, size);
	return reserve(context, ring, id, size, 0);
}

/* Return: whether the inline path can write it. */
bool spoor_context_is_plain(const struct spoor_context *context)
{
	return !context->nr_fields || (context->nr_fields == 1 && context->indexes[0] == TID);
}

static int add_field(struct spoor_context *context, const struct spoor_add_context *request)
{
	if (request->perf_type || request->perf_config)
		return -EINVAL;
	if (request->index >= NR_FIELDS)
		return -ENOENT;
	if (memchr(context->indexes, request->index, context->nr_fields))
		return -EEXIST;

	context->indexes[context->nr_fields++] = request->index;
	context->fixed_size += spoor_field_size(&context_fields[request->index]);
	context->has_stack |= request->index == STACK;
	return 0;
}

static int add_counter(struct spoor_context *context, const struct spoor_add_context *request,
		       const struct cpumask *cpus)
{
	struct spoor_counter *counter;

	if (request->index)
		return -EINVAL;
	counter = spoor_counter_create(request->perf_type, request->perf_config, cpus);
	if (IS_ERR(counter))
		return PTR_ERR(counter);

	/* Pairs with spoor_context_cpu_coming(), which may have just missed it. */
	smp_store_release(&context->counters[context->nr_fields], counter);
	spoor_counter_renew(counter);
	context->indexes[context->nr_fields++] = COUNTER;
	context->fixed_size += sizeof(u64);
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
	if (context->nr_fields == SPOOR_MAX_CONTEXTS)
		return -ENOSPC;
	if (request->flags & SPOOR_CONTEXT_PERF)
		return add_counter(context, request, cpus);
	return add_field(context, request);
}

/* From the hotplug callback, without the session's lock. */
void spoor_context_cpu_coming(struct spoor_context *context)
{
	for (unsigned int i = 0; i < SPOOR_MAX_CONTEXTS; i++) {
		/* Pairs with add_counter(). */
		struct spoor_counter *counter = smp_load_acquire(&context->counters[i]);

		if (counter)
			spoor_counter_renew(counter);
	}
}

void spoor_context_free(struct spoor_context *context)
{
	for (unsigned int i = 0; i < context->nr_fields; i++)
		if (context->counters[i])
			spoor_counter_free(context->counters[i]);
}
