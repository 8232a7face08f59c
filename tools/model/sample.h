/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_MODEL_SAMPLE_H
#define SPOOR_MODEL_SAMPLE_H

#include "tools/model/thread.h"
#include "tools/decode/event.h"

/* The name of a sample's thread, even where the thread is unknown. It lasts to the next call. */
static inline const char *sample_name(const struct event *event)
{
	static char name[KERNEL_NAME_SIZE];
	struct text text = event_text(event, KEY(comm));

	*(char *)mempcpy(name, text.bytes, text.length < sizeof(name) ? text.length : 0) = 0;
	return name;
}

#endif
