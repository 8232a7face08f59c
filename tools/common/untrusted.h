/* SPDX-License-Identifier: GPL-2.0 */
/* Opening what another user may have replaced by a link, a FIFO or a device. Each gives -1 for those. */
#ifndef SPOOR_COMMON_UNTRUSTED_H
#define SPOOR_COMMON_UNTRUSTED_H

/* Gives an O_PATH descriptor. It follows no link, and takes @root for the root directory. */
int find_in_root(int root, const char *path);
/* The same, but it follows links within @root. */
int follow_in_root(int root, const char *path);

/* Opens for reading what an O_PATH descriptor stands for, and closes that. It may be -1. */
int reopen_regular(int path_fd);

/* The same for a path, whose links are followed. */
int open_regular(const char *path);

#endif
