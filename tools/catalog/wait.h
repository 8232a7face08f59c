/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_CATALOG_WAIT_H
#define SPOOR_CATALOG_WAIT_H

#include "tools/catalog/probe_ops.h"

extern const struct probe_ops wait_ops;

#endif
