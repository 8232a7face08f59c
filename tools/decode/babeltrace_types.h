/* SPDX-License-Identifier: GPL-2.0 */
/* From libbabeltrace2's classes and fields to the reader's own types and values. */
#ifndef SPOOR_DECODE_BABELTRACE_TYPES_H
#define SPOOR_DECODE_BABELTRACE_TYPES_H

#include <babeltrace2/babeltrace.h>
#include <obstack.h>
#include <stdlib.h>

#include "tools/decode/event.h"

#define obstack_chunk_alloc malloc
#define obstack_chunk_free  free

void convert_environment(struct schema *schema, const bt_trace *trace);
const struct event_class *convert_class(struct schema *schema, const bt_event_class *from);

/* Fills in the scopes of @event, with memory from @values. Texts stay in @record. */
void convert_record(struct obstack *values, struct event *event, const struct event_class *class,
		    const bt_event *record);

/* Returns NO_CPU if the packet names none. */
int convert_cpu(const bt_packet *packet);

#endif
