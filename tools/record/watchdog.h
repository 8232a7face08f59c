/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_RECORD_WATCHDOG_H
#define SPOOR_RECORD_WATCHDOG_H

#include <signal.h>
#include <stdint.h>

int watchdog_start(int session, const sigset_t *stop_signals);
void watchdog_arm(uint64_t duration);
uint64_t watchdog_stop_time(void);

#endif
