// SPDX-License-Identifier: GPL-2.0
/* The recorder writes this status, and "spoor snapshot" reads it. */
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
#include "tools/record/snapshot_status.h"

#define SNAPSHOT_STATUS_LINK "/memfd:" SNAPSHOT_STATUS_NAME " (deleted)"

static void *map(int fd, int protection)
{
	void *status = mmap(NULL, sizeof(struct snapshot_status), protection, MAP_SHARED, fd, 0);

	return status == MAP_FAILED ? NULL : status;
}

/**
 * snapshot_status_create() - share a blank status, for as long as this process lives
 *
 * Return: the status, or NULL with errno.
 */
struct snapshot_status *snapshot_status_create(void)
{
	int fd = memfd_create(SNAPSHOT_STATUS_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);

	if (fd < 0 || ftruncate(fd, sizeof(struct snapshot_status)) ||
	    fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK))
		return NULL;
	return map(fd, PROT_READ | PROT_WRITE);
}

static const struct snapshot_status *try_descriptor(int dir, const char *name)
{
	const struct snapshot_status *status = NULL;
	char link[sizeof(SNAPSHOT_STATUS_LINK) + 1] = "";
	struct stat file;
	int fd;

	if (readlinkat(dir, name, link, sizeof(link) - 1) < 0 || strcmp(link, SNAPSHOT_STATUS_LINK))
		return NULL;
	fd = openat(dir, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		return NULL;
	/* What an older recorder's status lacks lies within its last page, and reads as zero. */
	if (!fstat(fd, &file) && file.st_size >= (off_t)offsetof(struct snapshot_status, empty))
		status = map(fd, PROT_READ);
	close(fd);
	return status;
}

/**
 * snapshot_status_find() - read a process's status, which outlives that process
 * @pid: the process
 *
 * Return: the status, or NULL with errno: ENOENT if there is no such process,
 * ENOMSG if it is no recorder.
 */
const struct snapshot_status *snapshot_status_find(int pid)
{
	const struct snapshot_status *status = NULL;
	struct dirent *entry;
	char path[32];
	DIR *dir;

	snprintf(path, sizeof(path), "/proc/%d/fd", pid);
	dir = opendir(path);
	if (!dir)
		return NULL;
	while (!status && (entry = readdir(dir)))
		status = try_descriptor(dirfd(dir), entry->d_name);
	closedir(dir);
	errno = ENOMSG;
	return status;
}

/**
 * snapshot_status_set_written() - tell that a snapshot is finished
 * @status: the recorder's own
 * @number: the snapshot's
 * @empty: it holds no events
 */
void snapshot_status_set_written(struct snapshot_status *status, uint32_t number, bool empty)
{
	if (empty)
		status->empty[number % SNAPSHOT_STATUS_HISTORY] = number;
	status->written = number;
}

/**
 * snapshot_status_is_empty() - ask about a snapshot that has just been written
 * @status: its recorder's
 * @number: the snapshot's
 *
 * Return: true if it holds no events.
 */
bool snapshot_status_is_empty(const struct snapshot_status *status, uint32_t number)
{
	return status->empty[number % SNAPSHOT_STATUS_HISTORY] == number;
}

/**
 * warn_of_empty_snapshot() - warn of a snapshot without events, in the same words on both sides
 * @name: the snapshot's
 * @number: its place in the series
 */
void warn_of_empty_snapshot(const char *name, uint32_t number)
{
	message("%s holds no events: none was recorded since %s", name,
		number > 1 ? "the snapshot before it" : "the start");
}
