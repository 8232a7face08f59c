// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tools/common/untrusted.h"

static int resolve(int root, const char *path, unsigned int flags)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT | flags };

	return syscall(SYS_openat2, root, path, &how, sizeof(how));
}

int find_in_root(int root, const char *path)
{
	return resolve(root, path, RESOLVE_NO_SYMLINKS);
}

int follow_in_root(int root, const char *path)
{
	return resolve(root, path, RESOLVE_NO_MAGICLINKS);
}

int reopen_regular(int path_fd)
{
	struct stat status;
	char link[32];
	int fd = -1;

	if (path_fd < 0)
		return -1;
	snprintf(link, sizeof(link), "/proc/self/fd/%d", path_fd);
	/* The file's owner may hold a lease on it, which is not to be waited for. */
	if (!fstat(path_fd, &status) && S_ISREG(status.st_mode))
		fd = open(link, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	close(path_fd);
	return fd;
}

int open_regular(const char *path)
{
	return reopen_regular(open(path, O_PATH | O_CLOEXEC));
}
