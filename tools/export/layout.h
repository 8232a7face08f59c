/* SPDX-License-Identifier: GPL-2.0 */
/* Events in the names and values of LTTng's kernel tracer, 2.13. */
#ifndef SPOOR_EXPORT_LAYOUT_H
#define SPOOR_EXPORT_LAYOUT_H

#include "tools/export/bytes.h"
#include "tools/model/machine.h"

/*
 * One walk over an event gives both its bytes and, when they are wanted, the declarations that
 * describe them; so the two cannot part.
 */
struct layout {
	struct bytes *bytes;
	FILE *declarations; /* or NULL */
};

#define LAYOUT_NAME_SIZE 256

/* Gives the event's name there. Some events also have an older one; else that is "". */
void layout_names(const struct kind *kind, char name[LAYOUT_NAME_SIZE],
		  char older_name[LAYOUT_NAME_SIZE]);

/* Tells apart events of one kind that need different declarations. */
uint64_t layout_variant(const struct event *event);

/* What every event has. LAYOUT_COMMON declares it. */
#define LAYOUT_COMMON "s32 _tid; string _procname;"
void layout_common(struct bytes *bytes, const struct thread *thread);

void layout_context(const struct layout *layout, const struct event *event);
void layout_fields(const struct layout *layout, const struct event *event);

#endif
