/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_CATALOG_TRACEFS_H
#define SPOOR_CATALOG_TRACEFS_H

#include "tools/common/message.h"

/* Returns the directory of tracefs, which need not be mounted, or -1. */
int tracefs_open(struct spoor_error *error);

/* Returns a whole file for free(), or NULL with errno. */
char *tracefs_read(int tracefs, const char *path);

#endif
