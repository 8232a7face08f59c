/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_CATALOG_KPROBE_H
#define SPOOR_CATALOG_KPROBE_H

#include "tools/catalog/probe_ops.h"

/* The switch that turns all kprobes off, and the command that turns them on again. */
#define DEBUGFS		"/sys/kernel/debug"
#define KPROBES_ENABLED "kprobes/enabled"
#define ARM_KPROBES	"echo 1 >" DEBUGFS "/" KPROBES_ENABLED

extern const struct probe_ops kprobe_ops;

#endif
