// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdlib.h>

#include "tools/print/wanted.h"

/* Return: the recorder's note on the kind, or NULL. */
static const char *find_note(const struct kind *kind, const char *subject)
{
	char *key = xasprintf("%s_%" PRIu64 "_%" PRIu64, subject, kind->channel, kind->id);
	const struct schema *schema = &kind->trace->schema;
	const char *note = schema_has(schema, key) ? schema_text(schema, key) : NULL;

	free(key);
	return note;
}

static const struct wanted *find_wanted(const struct kind *kind)
{
	static const struct wanted all, undecided = { .undecided = true };
	static struct table by_filter;
	const char *filter = find_note(kind, "wanted");
	struct wanted *wanted;

	if (!filter)
		return find_note(kind, "undecided") ? &undecided : &all;
	wanted = table_get(&by_filter, filter, strlen(filter), sizeof(*wanted));
	wanted->none = !*filter;
	if (*filter && !wanted->condition.expr)
		condition_add(&wanted->condition, filter);
	return wanted;
}

const struct wanted *wanted_of(struct kind *kind)
{
	if (!kind->wanted)
		kind->wanted = find_wanted(kind);
	return kind->wanted;
}

static bool is_excluded_or_idle(const struct machine *machine, const struct thread *thread)
{
	return thread && (!thread->tid || is_excluded(machine, thread));
}

bool is_own_event(const struct event *event)
{
	const struct machine *machine = event->machine;
	const struct kind *kind = event->kind;
	int subject;

	if (!machine->excluded.count || kind->call)
		return false;
	if (kind->role == ROLE_SWITCH)
		return is_excluded_or_idle(machine, event->thread) &&
		       is_excluded_or_idle(machine, event->target);
	if (event->target)
		return is_excluded(machine, event->target);
	if (kind->role == ROLE_SAMPLE || kind->role == ROLE_WAIT)
		return is_excluded(machine, event->thread);
	/* Any other may be that of an interrupt, unless it names the thread. */
	subject = event_number(event, KEY(pid));
	return is_excluded_process(machine, subject) ||
	       is_excluded(machine, threads_find(&machine->threads, subject));
}
