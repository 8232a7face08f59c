/* SPDX-License-Identifier: GPL-2.0 */
/* "spoor export": one recording, converted for another viewer. */
#ifndef SPOOR_EXPORT_EXPORT_H
#define SPOOR_EXPORT_EXPORT_H

#include "tools/common/message.h"
#include "tools/decode/event.h"

struct export_request {
	char *const *paths; /* with NULL after the last */
	const char *output;
	bool waits; /* a profile is of those, and not of samples */
};

/* Each returns the exit status. */
int export_perfetto(const struct export_request *request);
int export_folded(const struct export_request *request);
int export_pprof(const struct export_request *request);
int export_lttng(const struct export_request *request);

static inline void warn_if_missing(const struct event *event)
{
	if (event->type == EVENT_MISSING)
		message("the file '%s' is missing, so the export lacks its events", event->file);
}

#endif
