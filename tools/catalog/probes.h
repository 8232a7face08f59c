/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_CATALOG_PROBES_H
#define SPOOR_CATALOG_PROBES_H

#include "tools/catalog/probe_ops.h"

#define NR_PROBES (SPOOR_PROBE_UPROBE + 1)

const struct probe_ops *probe_ops(enum spoor_probe_id probe);

#endif
