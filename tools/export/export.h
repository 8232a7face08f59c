/* SPDX-License-Identifier: GPL-2.0 */
/* "spoor export": one recording, converted for another viewer. */
#ifndef SPOOR_EXPORT_EXPORT_H
#define SPOOR_EXPORT_EXPORT_H

#include "tools/common/message.h"
#include "tools/decode/event.h"

/* @paths ends with NULL. Each returns the exit status. */
int export_perfetto(char *const paths[], const char *path);
int export_folded(char *const paths[], const char *path);
int export_pprof(char *const paths[], const char *path);
int export_lttng(char *const paths[], const char *output);

static inline void warn_if_missing(const struct event *event)
{
	if (event->type == EVENT_MISSING)
		message("the file '%s' is missing, so the export lacks its events", event->file);
}

#endif
