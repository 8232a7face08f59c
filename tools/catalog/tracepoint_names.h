/* SPDX-License-Identifier: GPL-2.0 */
/* What is known of tracepoints' fields beyond their print formats. */
#ifndef SPOOR_CATALOG_TRACEPOINT_NAMES_H
#define SPOOR_CATALOG_TRACEPOINT_NAMES_H

#include "tools/trace/style.h"

/* Improves on the @styles that the print format of @source has given. */
void spoor_style_tracepoint(const struct spoor_source *source, const struct spoor_event *event,
			    struct spoor_style *styles);

#endif
