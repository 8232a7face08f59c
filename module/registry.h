/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_REGISTRY_H
#define SPOOR_REGISTRY_H

#include "event.h"

#define SPOOR_NR_PROBES (SPOOR_PROBE_UPROBE + 1)

extern const struct spoor_probe *spoor_probes[SPOOR_NR_PROBES];

int spoor_probes_register(const struct spoor_probe *const probes[SPOOR_NR_PROBES]);
void spoor_probes_unregister(void);

#endif
