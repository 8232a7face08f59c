/* SPDX-License-Identifier: GPL-2.0 */
/* What a tracepoint's print format tells about how to show its fields. */
#ifndef SPOOR_CATALOG_PRINTFMT_H
#define SPOOR_CATALOG_PRINTFMT_H

#include "tools/catalog/enumerators.h"
#include "tools/trace/style.h"

/* What the formats of all events share. */
struct format_names {
	void *tables; /* a tsearch() tree that owns the names; NULL at first */
	struct enumerators enumerators;
};

/* @format is what follows "print fmt: ". A field of SPOOR_NAMING_STRINGS is left without names. */
void spoor_style_by_format(struct spoor_style *styles, const struct spoor_event *event,
			   const char *system, const char *format, struct format_names *shared);
/* Those names, from the text of tracefs's printk_formats; or NULL if it lists none. */
const struct spoor_name *spoor_string_table(const char *list, struct format_names *shared);
void spoor_free_format_names(struct format_names *shared);

#endif
