// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <linux/mount.h>
#include <stddef.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "tools/common/mount.h"

int open_kernel_fs(const char *type, const char *path, unsigned int magic)
{
	int fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC), context, saved;
	struct statfs fs;

	if (fd >= 0 && !fstatfs(fd, &fs) && (unsigned int)fs.f_type == magic)
		return fd;
	if (fd >= 0)
		close(fd);

	context = syscall(SYS_fsopen, type, FSOPEN_CLOEXEC);
	if (context < 0)
		return -1;
	fd = syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0);
	if (!fd)
		fd = syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, 0);
	saved = errno;
	close(context);
	errno = saved;
	return fd;
}
