/* SPDX-License-Identifier: GPL-2.0 */
/* Opening /dev/spoor for a person: when that fails, the cause and the remedy. */
#ifndef SPOOR_CATALOG_DEVICE_H
#define SPOOR_CATALOG_DEVICE_H

#include "tools/common/message.h"
#include "tools/libspoor/spoor.h"

/* Loads the installed module if need be, and checks its ABI. Returns the descriptor or -1. */
int spoor_device_open(struct spoor_info *info, struct spoor_error *error);

bool spoor_module_is_loaded(void);

/* The word in brackets in /sys/kernel/security/lockdown, or "unknown". */
const char *spoor_lockdown(void);

/* Puts one field of modinfo(8) in @value, and says whether there is one. */
bool spoor_modinfo(const char *module, const char *field, char *value, size_t size);

/* Returns -1 for anything to be seen that keeps @module, "spoor" or a file, from loading. */
int spoor_check_module(const char *module, struct spoor_error *error);

#endif
