/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_RECORD_PROGRESS_H
#define SPOOR_RECORD_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

bool progress_can_show(void);
void progress_show(uint64_t elapsed, uint64_t events, uint64_t dropped);
void progress_clear(void);

#endif
