/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_CATALOG_SYSCALL_H
#define SPOOR_CATALOG_SYSCALL_H

#include "tools/catalog/probe_ops.h"

extern const struct probe_ops syscall_ops;

#endif
