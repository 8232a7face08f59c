/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_RECORD_SOURCES_H
#define SPOOR_RECORD_SOURCES_H

#include "tools/record/channel.h"
#include "tools/record/series.h"

void sources_add(struct channel *channel);
void sources_add_new_modules(const struct channels *channels, struct series *continuous);
void sources_report_lost(const struct channels *channels);

#endif
