// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/common/private.h"

static bool id_from_environment(const char *variable, unsigned long *id)
{
	const char *text = getenv(variable);
	char *end;

	if (!text || !*text)
		return false;
	*id = strtoul(text, &end, 10);
	return !*end;
}

bool give_to_sudo_user(int fd)
{
	unsigned long uid, gid;

	return !geteuid() && id_from_environment("SUDO_UID", &uid) &&
	       id_from_environment("SUDO_GID", &gid) && !fchown(fd, uid, gid);
}

int create_private(int dir, const char *name)
{
	int fd = openat(dir, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0)
		return -errno;
	give_to_sudo_user(fd);
	return fd;
}

int create_directory(int dir, const char *name, mode_t mode)
{
	int fd;

	if (mkdirat(dir, name, mode))
		return -errno;
	fd = openat(dir, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW);
	if (fd < 0)
		return -errno;
	give_to_sudo_user(fd);
	return fd;
}
