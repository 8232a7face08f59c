/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_RECORD_CATCH_UP_H
#define SPOOR_RECORD_CATCH_UP_H

#include "tools/record/stream.h"

void catch_up(const struct stream_set *streams, struct mover *mover, uint64_t time);

#endif
