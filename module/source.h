/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_SOURCE_H
#define SPOOR_SOURCE_H

#include "event.h"

struct spoor_source *spoor_source_find(u32 probe_id, const char name[SPOOR_NAME_SIZE], u64 params,
				       u32 params_size, u32 flags);
void spoor_source_free(struct spoor_source *source);

int spoor_source_add(struct spoor_channel *channel, const struct spoor_add_event *request);
int spoor_source_enable(struct spoor_channel *channel, u32 id, bool enable);

void spoor_sources_refresh(struct spoor_channel *channel);
bool spoor_sources_detach(struct spoor_channel *channel);
void spoor_sources_free(struct spoor_channel *channel);

#endif
