/* SPDX-License-Identifier: GPL-2.0 */
/* A workload that visits many of the kernel's subsystems briefly, where busy.h keeps a few busy. */
#ifndef SELFTESTS_CHORES_H
#define SELFTESTS_CHORES_H

void chores_load_modules(void);
void chores_round(const char *dir);

#endif
