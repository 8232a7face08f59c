/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_RECORD_LOOP_H
#define SPOOR_RECORD_LOOP_H

#include <signal.h>

#include "tools/record/recorder.h"

void stop_signals(sigset_t *signals);
int signals_take(void);
bool loop_run(struct recorder *recorder, int signals);

#endif
