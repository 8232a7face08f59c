/* SPDX-License-Identifier: GPL-2.0 */
/* A little of everything that a machine does: files on ext4, loopback TCP, fork and exec. */
#ifndef SELFTESTS_BUSY_H
#define SELFTESTS_BUSY_H

#include <netinet/in.h>

const char *busy_mount(void);
void busy_round(const char *dir);
int loopback_socket(int type, struct sockaddr_in *address);
void tcp_pair(int ends[2]);

#endif
