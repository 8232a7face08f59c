/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How a recording fails. Until tracing starts, a failure ends the program. After that, any thread
 * may report one, and the main thread then stops tracing and finishes what has been written.
 */
#ifndef SPOOR_RECORD_FAILURE_H
#define SPOOR_RECORD_FAILURE_H

#include "tools/common/message.h"

const char *remedy_for(int err);
_Noreturn void die_of(const char *action, int err);

__printf(1, 2) void fail_recording(const char *format, ...);
bool check_output(const char *name, int err);
bool recording_failed(void);
const char *failure_cause(void);

#endif
