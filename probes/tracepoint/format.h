/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_FORMAT_H
#define SPOOR_FORMAT_H

#include <linux/trace_events.h>

#include "module/event.h"

/* Where a tracepoint's field keeps its data, in the kernel's own record. */
enum spoor_data_location {
	SPOOR_IN_PLACE,
	SPOOR_FROM_RECORD, /* the field is a length and an offset from the record's start */
	SPOOR_FROM_FIELD,  /* likewise, from the field's end */
};

enum spoor_data_location spoor_format_location(const struct trace_event_fields *field);
u32 spoor_format_element_size(const struct trace_event_fields *field);
void spoor_format_describe(struct spoor_source *source, const char *event,
			   const struct trace_event_fields *fields);

#endif
