// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdlib.h>

#include "tools/decode/trace.h"

struct trace *trace_open(const struct part *part, const struct decoder *decoder)
{
	struct trace *trace = decoder->open(part);

	trace->decoder = decoder;
	trace->symbols.part = part;
	trace_advance(trace);
	trace->abi = dictionary_abi(schema_text(&trace->schema, "architecture"));
	return trace;
}

static void release_names(void *names)
{
	names_clear(names);
}

void trace_close(struct trace *trace)
{
	while (trace->nr_kinds)
		kind_free(trace->kinds[--trace->nr_kinds]);
	free(trace->kinds);
	table_clear(&trace->tables, release_names);
	symbols_clear(&trace->symbols);
	schema_clear(&trace->schema);
	trace->decoder->close(trace);
}

struct kind *trace_add_kind(struct trace *trace, const struct event_class *class)
{
	trace->kinds = xgrow(trace->kinds, trace->nr_kinds, sizeof(void *));
	trace->kinds[trace->nr_kinds] = kind_new(trace, class);
	return trace->kinds[trace->nr_kinds++];
}

static void list_event(const struct schema *schema, struct table *names,
		       const struct event_class *class)
{
	struct declared *declared = table_get(names, class->name, strlen(class->name),
					      sizeof(*declared));
	const char *system;
	char key[64];

	if (declared->system) {
		declared->repeated |= declared->channel != class->channel;
		return;
	}
	snprintf(key, sizeof(key), "event_%" PRIu64 "_%" PRIu64, class->channel, class->id);
	system = strstr(schema_text(schema, key), "system=");
	system = system ? system + strlen("system=") : "";
	declared->system = xstrndup(system, strcspn(system, " "));
	declared->channel = class->channel;
}

void trace_list_events(const struct trace *trace, struct table *names)
{
	for (size_t i = 0; i < trace->schema.nr_classes; i++)
		list_event(&trace->schema, names, trace->schema.classes[i]);
}
