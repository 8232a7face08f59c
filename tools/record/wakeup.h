/* SPDX-License-Identifier: GPL-2.0 */
/* Other threads wake the main one through an eventfd, which it polls. */
#ifndef SPOOR_RECORD_WAKEUP_H
#define SPOOR_RECORD_WAKEUP_H

int wakeup_init(void);
int wakeup_fd(void);
void wakeup_clear(void);
void wake_main_thread(void);

#endif
