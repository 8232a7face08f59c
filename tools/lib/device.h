/* SPDX-License-Identifier: GPL-2.0 */
/* Opening /dev/spoor for a person: when that fails, the cause and the remedy. */
#ifndef SPOOR_LIB_DEVICE_H
#define SPOOR_LIB_DEVICE_H

#include "tools/common/message.h"
#include "tools/lib/spoor.h"

/* Loads the installed module if need be, and checks its ABI. Returns the descriptor or -1. */
int spoor_device_open(struct spoor_info *info, struct spoor_error *error);

#endif
