/* SPDX-License-Identifier: GPL-2.0 */
/* The recorder as a service of systemd. */
#ifndef SPOOR_RECORD_SERVICE_H
#define SPOOR_RECORD_SERVICE_H

void service_notify_ready(void);

#endif
