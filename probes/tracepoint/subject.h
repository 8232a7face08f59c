/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_SUBJECT_H
#define SPOOR_SUBJECT_H

#include <linux/trace_events.h>

int spoor_subject_argument(struct trace_event_call *call);

#endif
