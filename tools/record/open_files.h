/* SPDX-License-Identifier: GPL-2.0 */
/* What the state says of descriptors besides their links in /proc, so that readers can follow them. */
#ifndef SPOOR_RECORD_OPEN_FILES_H
#define SPOOR_RECORD_OPEN_FILES_H

#include <sys/types.h>

#include "tools/common/table.h"
#include "tools/common/util.h"

#define PROTOCOL_SIZE 32
#define END_SIZE      112

/* Each text is empty if it is not known. */
struct socket_ends {
	char protocol[PROTOCOL_SIZE];
	char local[END_SIZE], peer[END_SIZE];
};

/* All zeroes before the first capture. */
struct open_files {
	struct table earlier, present; /* the identities of what two captures found */
	struct table sockets;	       /* struct socket_ends, by inode */
	struct table socket_lists;     /* those of /proc/PID/net that have been read */
};

/* In these, @process is the directory of @pid in /proc, and @link is "cwd" or "fd/N" within it. */

/* The flags of open(), or -1. */
int open_file_flags(int process, int fd);

/* Whether the capture before this one found the same file there. */
bool open_file_is_unchanged(struct open_files *files, pid_t pid, const char *link,
			    const char *target);

/* Returns NULL if the link leads to no socket, or to one that this capture has had. */
const struct socket_ends *open_file_socket(struct open_files *files, int process, pid_t pid,
					   const char *link, const char *target);

void open_files_end_capture(struct open_files *files);

/* Those of CLONE_FILES and CLONE_FS that a thread does not share with its process. */
int unshared_by_thread(pid_t pid, pid_t tid);

#endif
