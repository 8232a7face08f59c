/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_BRIDGE_H
#define SPOOR_BRIDGE_H

#include <linux/trace_events.h>

#include "module/event.h"

struct spoor_bridge;

/*
 * Kbuild decides: the bridge needs BPF on tracepoints, relies on the calling convention, and makes
 * a call that CFI forbids.
 */
#ifdef HAVE_BRIDGE
#define SPOOR_BRIDGE_FEATURE SPOOR_FEATURE_BRIDGE

int spoor_bridge_check(struct trace_event_call *call);
struct spoor_bridge *spoor_bridge_create(const struct spoor_source *source,
					 struct trace_event_call *call);
void spoor_bridge_free(struct spoor_bridge *bridge);

/* To be registered on the tracepoint, with the bridge as its data. */
#ifdef CONFIG_X86_64
void spoor_bridge_forward(struct spoor_bridge *bridge, long a, long b, long c, long d, long e);
#elif defined(CONFIG_X86_32)
void spoor_bridge_forward(struct spoor_bridge *bridge, long a, long b);
#elif defined(CONFIG_PPC64)
void spoor_bridge_forward(struct spoor_bridge *bridge, long a, long b, long c, long d, long e,
			  long f, long g);
#else
void spoor_bridge_forward(struct spoor_bridge *bridge, long a, long b, long c, long d, long e,
			  long f, long g, long h, long i, long j, long k, long l);
#endif
#else
#define SPOOR_BRIDGE_FEATURE 0
#define spoor_bridge_forward NULL

static inline int spoor_bridge_check(struct trace_event_call *call)
{
	return -EOPNOTSUPP;
}

static inline struct spoor_bridge *spoor_bridge_create(const struct spoor_source *source,
						       struct trace_event_call *call)
{
	return ERR_PTR(-EOPNOTSUPP);
}

static inline void spoor_bridge_free(struct spoor_bridge *bridge)
{
}
#endif

#endif
