/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_SWITCHES_H
#define SPOOR_SWITCHES_H

#include <linux/types.h>

/* The caller serialises these, and holds the switches while it has a kprobe registered. */
int spoor_switches_hold(void);
void spoor_switches_release(void);
bool spoor_kprobes_armed(void);

#endif
