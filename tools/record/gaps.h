/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_RECORD_GAPS_H
#define SPOOR_RECORD_GAPS_H

#include "tools/record/stream.h"

void gaps_warn_of_offline_cpus(const struct session *session);
void gaps_check_empty_channels(const struct session *session, const struct channels *channels,
			       const struct stream_set *streams);

#endif
