// SPDX-License-Identifier: GPL-2.0
/* The tracepoints that were compiled from the kernel's headers. Kbuild lists those. */
#include <linux/module.h>

#include "compiled.h"

#define LIST(header) spoor_lookup_##header,

/* The last name only ends the list. */
spoor_lookup_t SPOOR_HEADERS(LIST) spoor_lookup_end;

static spoor_lookup_t *const lookups[] = { SPOOR_HEADERS(LIST) NULL };

static bool same_field(const struct trace_event_fields *a, const struct trace_event_fields *b)
{
	return !strcmp(a->name, b->name) && !strcmp(a->type, b->type) && a->size == b->size &&
	       a->is_signed == b->is_signed;
}

static bool same_fields(const struct trace_event_fields *a, const struct trace_event_fields *b)
{
	for (; a->type && b->type; a++, b++)
		if (!same_field(a, b))
			return false;
	return !a->type && !b->type;
}

/* A class's name survives only in the symbol of its probe, where a compiler may add a suffix. */
static bool is_of_class(const struct trace_event_call *call, const char *class)
{
	char symbol[2 * SPOOR_NAME_SIZE];
	size_t prefix;

	snprintf(symbol, sizeof(symbol), "%ps", call->class->probe);
	symbol[strcspn(symbol, ". ")] = '\0';
	prefix = str_has_prefix(symbol, "trace_event_raw_event_");
	return prefix && !strcmp(symbol + prefix, class);
}

/*
 * Any module may choose an event's names and fields, and give it other arguments,
 * which our probe would then follow as pointers. Only the kernel's own module was
 * built from the header that we read. One from outside the tree is tainted, and so
 * is one that was forced in, or that lacks a signature which the kernel checks for.
 */
static bool is_from_our_header(const struct trace_event_call *call,
			       const struct spoor_compiled *ours)
{
	const struct module *module = call->module;

	if (!module)
		return true;
	if (strcmp(module->name, call->class->system) && strcmp(module->name, ours->module))
		return false;
	return !module->taints && is_of_class(call, ours->class);
}

/**
 * spoor_compiled_find() - look for our own form of a tracepoint
 * @call: the running kernel's
 *
 * Return: ours, if it is the same event; else one without a probe.
 */
struct spoor_compiled spoor_compiled_find(struct trace_event_call *call)
{
	for (size_t i = 0; lookups[i]; i++) {
		struct spoor_compiled ours = lookups[i](call->class->system,
							trace_event_name(call));

		if (ours.probe && is_from_our_header(call, &ours) &&
		    same_fields(ours.fields, call->class->fields_array))
			return ours;
	}
	return (struct spoor_compiled){};
}
