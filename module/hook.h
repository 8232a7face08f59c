/* SPDX-License-Identifier: GPL-2.0 */
/* The module's own use of tracepoints, by which it follows tasks. */
#ifndef SPOOR_HOOK_H
#define SPOOR_HOOK_H

#include <linux/types.h>

/* Of task_newtask. The type differs between kernels. We do not look at them, but CFI does. */
#ifdef HAVE_U64_CLONE_FLAGS
#define spoor_clone_flags u64
#else
#define spoor_clone_flags unsigned long
#endif

int spoor_hook_first(const char *name, void *hook, void *data);
void spoor_unhook(const char *name, void *hook, void *data);

#endif
