/* SPDX-License-Identifier: GPL-2.0 */
/* The functions of -k and -u, for a recording as a whole. */
#ifndef SPOOR_RECORD_FUNCTIONS_H
#define SPOOR_RECORD_FUNCTIONS_H

#include "tools/record/channel.h"

void functions_find(const struct session *session);
void functions_warn_of_missing_types(const struct session *session);
void functions_report_replaced(const struct channels *channels);

#endif
