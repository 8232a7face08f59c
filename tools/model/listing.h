/* SPDX-License-Identifier: GPL-2.0 */
/* The descriptors and working directories that a part's state lists. */
#ifndef SPOOR_MODEL_LISTING_H
#define SPOOR_MODEL_LISTING_H

#include "tools/model/machine.h"

/* Leaves them with @machine, each with the time from which it holds. Call it before the part's events. */
void listing_read(struct machine *machine, const struct part *part);

#endif
