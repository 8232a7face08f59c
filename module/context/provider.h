/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_CONTEXT_PROVIDER_H
#define SPOOR_CONTEXT_PROVIDER_H

#include "abi/spoor_ioctl.h"

struct spoor_event;

/* User space knows these by their indexes, so new ones go at the end. */
enum spoor_context_index {
	CONTEXT_TID,
	CONTEXT_PID,
	CONTEXT_PPID,
	CONTEXT_VTID,
	CONTEXT_VPID,
	CONTEXT_VPPID,
	CONTEXT_PROCNAME,
	CONTEXT_PRIO,
	CONTEXT_NICE,
	/* Those above are written inline, without their providers' functions. */
	NR_COMMON_CONTEXTS,
	CONTEXT_UID = NR_COMMON_CONTEXTS,
	CONTEXT_GID,
	CONTEXT_CGROUP_ID,
	CONTEXT_CGROUP_NS,
	CONTEXT_IPC_NS,
	CONTEXT_MNT_NS,
	CONTEXT_NET_NS,
	CONTEXT_PID_NS,
	CONTEXT_TIME_NS,
	CONTEXT_USER_NS,
	CONTEXT_UTS_NS,
	CONTEXT_CPU,
	CONTEXT_IRQ_CONTEXT,
	CONTEXT_IRQS_OFF,
	CONTEXT_PREEMPT_COUNT,
	CONTEXT_STACK,
	CONTEXT_USER_STACK,
	NR_CONTEXTS
};

/**
 * struct spoor_provider - a context field, and how a probe gets its value
 * @field: its description
 * @number: for a number: gives it, widened by its signedness
 * @room: for a stack: the bytes that its capture needs
 * @unavailable: this kernel does not tell, so the field is refused
 */
struct spoor_provider {
	struct spoor_field field;
	u64 (*number)(const struct spoor_event *event);
	unsigned int room;
	bool unavailable;
};

const struct spoor_provider *spoor_provider(u32 index);

#endif
