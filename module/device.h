/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_DEVICE_H
#define SPOOR_DEVICE_H

int spoor_device_init(void);
void spoor_device_exit(void);

#endif
