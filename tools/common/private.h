/* SPDX-License-Identifier: GPL-2.0 */
/* Traces hold secrets, so they and what is made of them are for one user: under sudo, its caller. */
#ifndef SPOOR_COMMON_PRIVATE_H
#define SPOOR_COMMON_PRIVATE_H

#include <stdbool.h>
#include <sys/types.h>

/* Returns whether it was done. Some file systems have no owners, which is no error. */
bool give_to_sudo_user(int fd);

/*
 * These make a new file or directory, named as for openat().
 * They return a descriptor, or -errno with errno set.
 */
int create_private(int dir, const char *name);
int create_directory(int dir, const char *name, mode_t mode);

#endif
