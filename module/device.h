/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_DEVICE_H
#define SPOOR_DEVICE_H

#include "event.h"

#define SPOOR_NR_PROBES (SPOOR_PROBE_MARK + 1)

/* In main.c */
extern const struct spoor_probe *const spoor_probes[SPOOR_NR_PROBES];
extern const char spoor_release[];

int spoor_device_init(void);
void spoor_device_exit(void);

#endif
