/* SPDX-License-Identifier: GPL-2.0 */
/* What a tracepoint's print format tells about how to show its fields. */
#ifndef SPOOR_CATALOG_PRINTFMT_H
#define SPOOR_CATALOG_PRINTFMT_H

#include "tools/trace/style.h"

/* @tables is a tsearch() tree that owns the names; start it as NULL. */
void spoor_style_by_format(struct spoor_style *styles, const struct spoor_event *event,
			   const char *format, void **tables);
void spoor_free_tables(void *tables);

#endif
