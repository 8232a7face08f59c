// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <unistd.h>

#include "tools/decode/trace.h"

struct trace *trace_open(const struct part *part, const struct decoder *decoder)
{
	struct trace *trace = decoder->open(part);

	trace->decoder = decoder;
	trace->symbols.part = part;
	trace_advance(trace);
	trace->architecture = schema_text(&trace->schema, "architecture");
	trace->abi = dictionary_abi(trace->architecture);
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
	mappings_clear(&trace->mappings);
	schema_clear(&trace->schema);
	trace->decoder->close(trace);
}

const struct mappings *trace_mappings(struct trace *trace)
{
	int fd;

	if (trace->part->piped)
		return trace->part->mappings;
	if (trace->has_mappings)
		return &trace->mappings;
	trace->has_mappings = true;
	fd = part_open_file(trace->part, MAPPINGS_FILE);
	if (fd >= 0) {
		mappings_load(&trace->mappings, fd);
		close(fd);
	}
	return &trace->mappings;
}

struct kind *trace_add_kind(struct trace *trace, const struct event_class *class)
{
	trace->kinds = xgrow(trace->kinds, trace->nr_kinds, sizeof(void *));
	trace->kinds[trace->nr_kinds] = kind_new(trace, class);
	return trace->kinds[trace->nr_kinds++];
}
