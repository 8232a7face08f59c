/* SPDX-License-Identifier: GPL-2.0 */
/* The names of system calls' constants, and of the kernel functions that serve the calls. */
#ifndef SPOOR_CATALOG_SYSCALL_NAMES_H
#define SPOOR_CATALOG_SYSCALL_NAMES_H

#include "tools/trace/style.h"

/* Improves on the @styles of those fields of @event that are known by their names. */
void spoor_style_by_names(const struct spoor_source *source, const struct spoor_event *event,
			  struct spoor_style *styles);
/* The first table that has @constant, with its kind in *@naming; or NULL. */
const struct spoor_name *spoor_table_with(const char *constant, enum spoor_naming *naming);
bool spoor_find_errno(const char *name, uint64_t *value);
bool spoor_find_constant(const char *name, uint64_t *value);

/* The system call that a kernel function serves: "stat" for "newstat", and mostly its namesake. */
const char *spoor_syscall_of_function(const char *function);

#endif
