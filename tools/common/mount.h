/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_COMMON_MOUNT_H
#define SPOOR_COMMON_MOUNT_H

/*
 * Opens the root of one of the kernel's own file systems, for openat(). If it is not mounted at
 * @path, this makes a mount that no other process sees. Returns -1 with errno on failure.
 */
int open_kernel_fs(const char *type, const char *path, unsigned int magic);

#endif
