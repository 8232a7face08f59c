/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_RECORD_EXCLUSION_H
#define SPOOR_RECORD_EXCLUSION_H

#include "tools/record/session.h"

void exclude_own_output(const struct session *session, pid_t viewer);

#endif
