// SPDX-License-Identifier: GPL-2.0
#include "tools/trace/source.h"

int spoor_find_field(const struct spoor_event *event, const char *name)
{
	for (unsigned int i = 0; i < event->nr_fields; i++)
		if (!strcmp(event->fields[i].name, name))
			return i;
	return -1;
}
