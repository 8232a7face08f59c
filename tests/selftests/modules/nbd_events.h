/* SPDX-License-Identifier: GPL-2.0 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM nbd

#if !defined(SPOOR_NBD_EVENTS_H) || defined(TRACE_HEADER_MULTI_READ)
#define SPOOR_NBD_EVENTS_H

#include <linux/tracepoint.h>

/* clang-format off */

DECLARE_EVENT_CLASS(nbd_transport_event,
		    TP_PROTO(u64 first, u64 second),
		    TP_ARGS(first, second),
		    TP_STRUCT__entry(__field(struct request *, req) __field(u64, handle)),
		    TP_fast_assign(__entry->req = NULL; __entry->handle = first;),
		    TP_printk("%llu", __entry->handle));

DEFINE_EVENT(nbd_transport_event, nbd_header_sent,
	     TP_PROTO(u64 first, u64 second),
	     TP_ARGS(first, second));

/* clang-format on */

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE nbd_events
#include <trace/define_trace.h>
