/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_WARNINGS_H
#define SPOOR_WARNINGS_H

#include <linux/types.h>

bool spoor_warnings_are_fatal(void);

/* The caller serialises these two. In between, probes may read the flag. */
int spoor_warnings_watch(void);
void spoor_warnings_unwatch(void);

extern bool spoor_warnings_became_fatal;

#endif
