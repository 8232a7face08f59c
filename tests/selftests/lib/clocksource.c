// SPDX-License-Identifier: GPL-2.0
#include "clocksource.h"

#define CLOCKSOURCE "/sys/devices/system/clocksource/clocksource0"

char *clocksource_get(void)
{
	char *text = read_file(CLOCKSOURCE "/current_clocksource", NULL);

	return next_line(&text);
}

/* Returns false if the machine has none of that name. An empty one gives the kernel its choice. */
bool clocksource_set(const char *name)
{
	write_file(CLOCKSOURCE "/current_clocksource", "%s\n", name);
	return !strcmp(clocksource_get(), name);
}
