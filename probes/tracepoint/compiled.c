// SPDX-License-Identifier: GPL-2.0
/* The tracepoints that were compiled from the kernel's headers. Kbuild lists those. */
#include "compiled.h"

#define LIST(header) spoor_lookup_##header,

/* The last name only ends the list. */
spoor_lookup_t SPOOR_HEADERS(LIST) spoor_lookup_end;

static spoor_lookup_t *const lookups[] = { SPOOR_HEADERS(LIST) NULL };

static bool same_fields(const struct trace_event_fields *a, const struct trace_event_fields *b)
{
	for (; a->type && b->type; a++, b++)
		if (a->size != b->size || strcmp(a->name, b->name))
			return false;
	return !a->type && !b->type;
}

/**
 * spoor_compiled_find() - look for our own form of a tracepoint
 * @call: the running kernel's
 *
 * Return: ours, if its fields are the same; else one without a probe.
 */
struct spoor_compiled spoor_compiled_find(struct trace_event_call *call)
{
	/* Any module may choose these names, and give them other arguments. */
	for (size_t i = 0; lookups[i] && !call->module; i++) {
		struct spoor_compiled ours = lookups[i](call->class->system,
							trace_event_name(call));

		if (ours.probe && same_fields(ours.fields, call->class->fields_array))
			return ours;
	}
	return (struct spoor_compiled){};
}
