// SPDX-License-Identifier: GPL-2.0
#include "tools/print/selection.h"

static bool takes_kind(const struct selection *selection, const struct kind *kind)
{
	return rules_take(&selection->events, kind->system, kind->name,
			  selection->state || !is_state(kind));
}

bool selection_takes(const struct selection *selection, const struct event *event)
{
	struct kind *kind = event->kind;

	if (selection->cpus.count && !numbers_contain(&selection->cpus, event->cpu))
		return false;
	/* Nobody knows what was lost, so it may have been wanted. */
	if (event->type != EVENT_RECORD)
		return true;

	if (kind->verdict == UNDECIDED)
		kind->verdict = takes_kind(selection, kind) ? SELECTED : REJECTED;
	if (kind->verdict == REJECTED)
		return false;
	if (selection->failed &&
	    (kind->role != ROLE_CALL_EXIT || !is_error(event_number(event, KEY(ret)))))
		return false;
	return choice_takes(&selection->threads, event->thread) ||
	       choice_takes(&selection->threads, event->target);
}
