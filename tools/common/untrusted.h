/* SPDX-License-Identifier: GPL-2.0 */
/* Opening what another user may have replaced by a link, a FIFO or a device. Failure gives -1. */
#ifndef SPOOR_COMMON_UNTRUSTED_H
#define SPOOR_COMMON_UNTRUSTED_H

/* Gives an O_PATH descriptor. It follows no link, and takes @root for the root directory. */
int find_in_root(int root, const char *path);
/* The same, but it follows links within @root. */
int follow_in_root(int root, const char *path);

/* Opens the file of an O_PATH descriptor for reading, if it is regular. Closes @path_fd, which may be -1. */
int reopen_regular(int path_fd);

/* The same for a path, whose links are followed. */
int open_regular(const char *path);

#endif
