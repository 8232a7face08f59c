/* SPDX-License-Identifier: GPL-2.0 */
/* A program's functions and USDT probes. */
#ifndef SPOOR_CATALOG_UPROBE_H
#define SPOOR_CATALOG_UPROBE_H

#include "tools/catalog/probe_ops.h"

extern const struct probe_ops uprobe_ops;

#endif
