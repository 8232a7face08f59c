// SPDX-License-Identifier: GPL-2.0
/*
 * What can be said of any event: the task, the CPU's state, the stack. The
 * namespaces of an exiting task may be gone, and then read as zero.
 */
#include <linux/cgroup.h>
#include <linux/cred.h>
#include <linux/ipc_namespace.h>
#include <linux/nospec.h>
#include <linux/nsproxy.h>
#include <linux/time_namespace.h>
#include <linux/user_namespace.h>
#include <linux/utsname.h>
#include <net/net_namespace.h>

#include "module/event.h"
#include "provider.h"
#include "stack.h"
#include "task.h"

#define DEFINE_READER(name, value)                              \
	static u64 read_##name(const struct spoor_event *event) \
	{                                                       \
		return value;                                   \
	}

#define inode_of(namespace)                        \
	({                                         \
		typeof(namespace) ns_ = namespace; \
		ns_ ? ns_->ns.inum : 0;            \
	})
#define proxied(member) (current->nsproxy ? current->nsproxy->member : NULL)

DEFINE_READER(tid, current->pid)
DEFINE_READER(pid, current->tgid)
DEFINE_READER(ppid, spoor_ppid())
DEFINE_READER(vtid, spoor_vtid())
DEFINE_READER(vpid, spoor_vpid())
DEFINE_READER(vppid, spoor_vppid())
DEFINE_READER(prio, current->prio)
DEFINE_READER(nice, task_nice(current))
DEFINE_READER(uid, __kuid_val(current_uid()))
DEFINE_READER(gid, __kgid_val(current_gid()))
DEFINE_READER(ipc_ns, inode_of(proxied(ipc_ns)))
DEFINE_READER(net_ns, inode_of(proxied(net_ns)))
DEFINE_READER(pid_ns, inode_of(ns_of_pid(READ_ONCE(current->thread_pid))))
DEFINE_READER(time_ns, inode_of(proxied(time_ns)))
DEFINE_READER(user_ns, inode_of(current_user_ns()))
DEFINE_READER(uts_ns, inode_of(proxied(uts_ns)))
DEFINE_READER(cpu, smp_processor_id())
#ifdef CONFIG_CGROUPS
DEFINE_READER(cgroup_id, cgroup_id(rcu_dereference_sched(current->cgroups)->dfl_cgrp))
DEFINE_READER(cgroup_ns, inode_of(proxied(cgroup_ns)))
#else
#define read_cgroup_id NULL
#define read_cgroup_ns NULL
#endif

/* Its type is private. It begins with the common part, unless structures are shuffled. */
static u64 read_mnt_ns(const struct spoor_event *event)
{
	const struct ns_common *common = (const void *)proxied(mnt_ns);

	return common ? common->inum : 0;
}

static u64 read_irq_context(const struct spoor_event *event)
{
	/* On some machines, a breakpoint's handler runs as an NMI. */
	if (event->cpu_state_hidden && in_nmi())
		return SPOOR_CONTEXT_UNKNOWN;
	/* With PREEMPT_RT, the preempt count knows nothing of softirqs. */
	return interrupt_context_level() ?: !!in_serving_softirq();
}

static u64 read_irqs_off(const struct spoor_event *event)
{
	return event->cpu_state_hidden ? SPOOR_CONTEXT_UNKNOWN : !!irqs_disabled();
}

/* Every probe has turned preemption off once, and its tracepoint may have too. */
static u64 read_preempt_count(const struct spoor_event *event)
{
	if (!IS_ENABLED(CONFIG_PREEMPT_COUNT) || event->cpu_state_hidden)
		return SPOOR_CONTEXT_UNKNOWN;
	return (preempt_count() & PREEMPT_MASK) - 1 - event->preempt_offset;
}

/* clang-format off */
#define FIELD(name, type, flags) .field = { #name, #type, flags, sizeof(type), 1 }
#define SIGNED(name, type)	 FIELD(name, type, SPOOR_FIELD_SIGNED), .number = read_##name
#define UNSIGNED(name, type)	 FIELD(name, type, 0), .number = read_##name
#define NEEDS(option)		 .unavailable = !IS_ENABLED(CONFIG_##option)

static const struct spoor_provider providers[NR_CONTEXTS] = {
	[CONTEXT_TID]		= { SIGNED(tid, pid_t) },
	[CONTEXT_PID]		= { SIGNED(pid, pid_t) },
	[CONTEXT_PPID]		= { SIGNED(ppid, pid_t) },
	[CONTEXT_VTID]		= { SIGNED(vtid, pid_t) },
	[CONTEXT_VPID]		= { SIGNED(vpid, pid_t) },
	[CONTEXT_VPPID]		= { SIGNED(vppid, pid_t) },
	[CONTEXT_PROCNAME]	= { { "procname", "char", SPOOR_FIELD_ARRAY | SPOOR_FIELD_TEXT, 1,
				      TASK_COMM_LEN } },
	[CONTEXT_PRIO]		= { SIGNED(prio, s16) },
	[CONTEXT_NICE]		= { SIGNED(nice, s8) },
	[CONTEXT_UID]		= { UNSIGNED(uid, uid_t) },
	[CONTEXT_GID]		= { UNSIGNED(gid, gid_t) },
	[CONTEXT_CGROUP_ID]	= { UNSIGNED(cgroup_id, u64), NEEDS(CGROUPS) },
	[CONTEXT_CGROUP_NS]	= { UNSIGNED(cgroup_ns, u32), NEEDS(CGROUPS) },
	[CONTEXT_IPC_NS]	= { UNSIGNED(ipc_ns, u32) },
	[CONTEXT_MNT_NS]	= { UNSIGNED(mnt_ns, u32),
				    .unavailable = IS_ENABLED(CONFIG_RANDSTRUCT) },
	[CONTEXT_NET_NS]	= { UNSIGNED(net_ns, u32), NEEDS(NET) },
	[CONTEXT_PID_NS]	= { UNSIGNED(pid_ns, u32) },
	[CONTEXT_TIME_NS]	= { UNSIGNED(time_ns, u32), NEEDS(TIME_NS) },
	[CONTEXT_USER_NS]	= { UNSIGNED(user_ns, u32) },
	[CONTEXT_UTS_NS]	= { UNSIGNED(uts_ns, u32) },
	[CONTEXT_CPU]		= { UNSIGNED(cpu, u16) },
	[CONTEXT_IRQ_CONTEXT]	= { UNSIGNED(irq_context, u8) },
	[CONTEXT_IRQS_OFF]	= { UNSIGNED(irqs_off, u8) },
	[CONTEXT_PREEMPT_COUNT]	= { UNSIGNED(preempt_count, u8) },
	[CONTEXT_STACK]		= { FIELD(stack, void *, SPOOR_FIELD_DYNAMIC),
				    .room = SPOOR_STACK_ROOM, NEEDS(STACKTRACE) },
	[CONTEXT_USER_STACK]	= { FIELD(ustack, u64, SPOOR_FIELD_DYNAMIC),
				    .room = SPOOR_USER_STACK_ROOM },
};

/* clang-format on */

/* Return: the provider with this index, or NULL. */
const struct spoor_provider *spoor_provider(u32 index)
{
	return index < NR_CONTEXTS ? &providers[array_index_nospec(index, NR_CONTEXTS)] : NULL;
}
