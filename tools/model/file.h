/* SPDX-License-Identifier: GPL-2.0 */
/* An open file, which any number of descriptors in any number of processes may refer to. */
#ifndef SPOOR_MODEL_FILE_H
#define SPOOR_MODEL_FILE_H

#include "tools/decode/event.h"

enum file_type {
	FILE_PATH,
	FILE_SOCKET,
	FILE_PIPE,
	FILE_OTHER,
};

/* Its texts may hold any byte, and may be replaced at any event; a socket's are when it connects. */
struct file {
	enum file_type type;
	char *name; /* as print shows it between < and > */
	char *peer; /* a socket's protocol and remote end, or NULL */
	unsigned int references;
};

/* The file behind a descriptor of the event's thread, or NULL. It lasts as long as the event. */
const struct file *file_of(const struct event *event, int fd);

#endif
