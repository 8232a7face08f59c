/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SELFTESTS_CLOCKSOURCE_H
#define SELFTESTS_CLOCKSOURCE_H

#include "util.h"

char *clocksource_get(void);
bool clocksource_set(const char *name);

#endif
