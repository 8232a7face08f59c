/* SPDX-License-Identifier: GPL-2.0 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM spoor_sample

#if !defined(SPOOR_TWIN_EVENTS_H) || defined(TRACE_HEADER_MULTI_READ)
#define SPOOR_TWIN_EVENTS_H

#include <linux/tracepoint.h>

/* clang-format off */

TRACE_EVENT(sample_count,
	    TP_PROTO(int twin),
	    TP_ARGS(twin),
	    TP_STRUCT__entry(__field(int, twin)),
	    TP_fast_assign(__entry->twin = twin;),
	    TP_printk("%d", __entry->twin));

/* clang-format on */

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE spoor_twin_events
#include <trace/define_trace.h>
