/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_BRIDGE_H
#define SPOOR_BRIDGE_H

#include <linux/trace_events.h>

#include "module/event.h"

/* The forwarder calls a probe through a pointer of another type, which CFI forbids. */
#define SPOOR_HAVE_BRIDGE (!IS_ENABLED(CONFIG_CFI_CLANG) && !IS_ENABLED(CONFIG_CFI))

struct spoor_bridge;

struct spoor_bridge *spoor_bridge_create(const struct spoor_source *source,
					 struct trace_event_call *call);
void spoor_bridge_free(struct spoor_bridge *bridge);
void spoor_bridge_exit(void);

/* To be registered on the tracepoint, with the bridge as its data. */
void spoor_bridge_forward(struct spoor_bridge *bridge, long a, long b, long c, long d, long e,
			  long f, long g, long h, long i, long j, long k, long l);

#endif
