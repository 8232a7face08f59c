/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_RECORD_CONTEXT_H
#define SPOOR_RECORD_CONTEXT_H

#include "tools/record/channel.h"

void contexts_add(struct channel *channel);

#endif
