// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/catalog/tracefs.h"
#include "tools/common/mount.h"

#define TRACEFS "/sys/kernel/tracing"

int tracefs_open(struct spoor_error *error)
{
	int fd = open_kernel_fs("tracefs", TRACEFS, TRACEFS_MAGIC);

	if (fd < 0)
		return spoor_fail(error,
				  "cannot reach tracefs, which names the kernel's events: %m\n"
				  "Mount it: mount -t tracefs nodev " TRACEFS);
	return fd;
}

char *tracefs_read(int tracefs, const char *path)
{
	int fd = openat(tracefs, path, O_RDONLY | O_CLOEXEC);
	size_t size = 0, capacity = 0;
	char *text = NULL;
	ssize_t got;

	if (fd < 0)
		return NULL;
	do {
		if (capacity - size < 4096) {
			capacity = 2 * capacity + 8192;
			text = xreallocarray(text, capacity, 1);
		}
		got = TEMP_FAILURE_RETRY(read(fd, text + size, capacity - size - 1));
		size += got > 0 ? got : 0;
	} while (got > 0);
	close(fd);
	text[size] = '\0';
	if (!got)
		return text;
	free(text);
	return NULL;
}
