/* SPDX-License-Identifier: GPL-2.0 */
/* Where events come from. */
#ifndef SPOOR_PROBES_H
#define SPOOR_PROBES_H

#include "module/event.h"

extern const struct spoor_probe spoor_tracepoint_probe;
extern const struct spoor_probe spoor_syscall_probe;
extern const struct spoor_probe spoor_compat_syscall_probe;
extern const struct spoor_probe spoor_kprobe_probe;
extern const struct spoor_probe spoor_mark_probe;

#endif
