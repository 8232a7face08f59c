/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_RECORD_CONSUMER_H
#define SPOOR_RECORD_CONSUMER_H

#include "tools/record/stream.h"

struct consumers;

struct consumers *consumers_start(const struct stream_set *streams, unsigned int max_threads,
				  bool splice);
void consumers_catch_up(struct consumers *all, uint64_t time);
void consumers_pause(struct consumers *all);
void consumers_resume(struct consumers *all);
void consumers_stop(struct consumers *all);

#endif
