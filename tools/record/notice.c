// SPDX-License-Identifier: GPL-2.0
/* Both sides of a recorder's notice. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/common/message.h"
#include "tools/record/notice.h"

#define NOTICE_LINK "/memfd:" NOTICE_NAME " (deleted)"

static void *map(int fd, int protection)
{
	void *notice = mmap(NULL, sizeof(struct notice), protection, MAP_SHARED, fd, 0);

	return notice == MAP_FAILED ? NULL : notice;
}

/**
 * notice_post() - put up a blank notice, for as long as this process lives
 *
 * Return: the notice, or NULL with errno.
 */
struct notice *notice_post(void)
{
	int fd = memfd_create(NOTICE_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);

	if (fd < 0 || ftruncate(fd, sizeof(struct notice)) || fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK))
		return NULL;
	return map(fd, PROT_READ | PROT_WRITE);
}

static const struct notice *try_descriptor(int dir, const char *name)
{
	const struct notice *notice = NULL;
	char link[sizeof(NOTICE_LINK) + 1] = "";
	struct stat status;
	int fd;

	if (readlinkat(dir, name, link, sizeof(link) - 1) < 0 || strcmp(link, NOTICE_LINK))
		return NULL;
	fd = openat(dir, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		return NULL;
	/* What an older recorder's notice lacks lies within its last page, and reads as zero. */
	if (!fstat(fd, &status) && status.st_size >= (off_t)offsetof(struct notice, empty))
		notice = map(fd, PROT_READ);
	close(fd);
	return notice;
}

/**
 * notice_find() - read a process's notice, which outlives that process
 * @pid: the process
 *
 * Return: the notice, or NULL with errno: ENOENT if there is no such process,
 * ENOMSG if it is no recorder.
 */
const struct notice *notice_find(int pid)
{
	const struct notice *notice = NULL;
	struct dirent *entry;
	char path[32];
	DIR *dir;

	snprintf(path, sizeof(path), "/proc/%d/fd", pid);
	dir = opendir(path);
	if (!dir)
		return NULL;
	while (!notice && (entry = readdir(dir)))
		notice = try_descriptor(dirfd(dir), entry->d_name);
	closedir(dir);
	errno = ENOMSG;
	return notice;
}

/**
 * notice_set_written() - tell that a snapshot is finished
 * @notice: the recorder's own
 * @number: the snapshot's
 * @empty: it holds no events
 */
void notice_set_written(struct notice *notice, uint32_t number, bool empty)
{
	if (empty)
		notice->empty[number % NOTICE_HISTORY] = number;
	notice->written = number;
}

/**
 * notice_is_empty() - ask about a snapshot that has just been written
 * @notice: its recorder's
 * @number: the snapshot's
 *
 * Return: true if it holds no events.
 */
bool notice_is_empty(const struct notice *notice, uint32_t number)
{
	return notice->empty[number % NOTICE_HISTORY] == number;
}

/**
 * notice_tell_empty() - warn of a snapshot without events, in the same words on both sides
 * @name: the snapshot's
 * @number: its place in the series
 */
void notice_tell_empty(const char *name, uint32_t number)
{
	message("%s holds no events: none was recorded since %s", name,
		number > 1 ? "the snapshot before it" : "the start");
}
