// SPDX-License-Identifier: GPL-2.0
/*
 * Goes through a recording's directories for "spoor repair". A file is touched only if the
 * metadata beside it is spoor's and the file is one of its streams. No link is followed, since
 * root may be at work in a directory that a user owns.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "tools/common/message.h"
#include "tools/trace/advice.h"
#include "tools/trace/files.h"
#include "tools/trace/repair_stream.h"

/* Says and frees @advice, if there is any. Return: whether there was. */
static bool leave_alone(struct repair_result *result, char *advice)
{
	bool given = advice;

	if (given)
		message("%s", advice);
	result->failed |= given;
	free(advice);
	return given;
}

static bool open_for_repair(struct damaged_file *file, const char *trace)
{
	if (fstatat(file->dir, file->name, &file->status, AT_SYMLINK_NOFOLLOW))
		return false;
	if (S_ISLNK(file->status.st_mode))
		message("%s/%s is a symbolic link, and is not looked at", trace, file->name);
	if (!S_ISREG(file->status.st_mode))
		return false;
	file->path = xasprintf("%s/%s", trace, file->name);
	file->fd = openat(file->dir, file->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	if (file->fd >= 0)
		return true;
	repair_fail(file->result, "read", file->path);
	free(file->path);
	return false;
}

static void close_repaired(struct damaged_file *file)
{
	close(file->fd);
	free(file->path);
}

/* Cutting another tracer's packets by our layout would destroy them. */
static bool is_own_trace(int dir, const char *path, struct repair_result *result)
{
	struct damaged_file file = { .dir = dir, .name = METADATA_FILE, .result = result };
	char start[METADATA_START_SIZE];
	ssize_t size;
	bool own;

	if (leave_alone(result, advise_unpacking_metadata(path)) || !open_for_repair(&file, path))
		return false;
	size = read(file.fd, start, sizeof(start));
	own = size > 0 && is_own_metadata(start, size);
	if (!own)
		leave_alone(
			result,
			xasprintf("%s is damaged or is not spoor's, so that trace is left alone",
				  file.path));
	close_repaired(&file);
	return own;
}

static void repair_file(int dir, const char *trace, const char *name, struct repair_result *result)
{
	struct damaged_file file = { .dir = dir, .name = name, .result = result };

	if (*name == '.' || !strcmp(name, METADATA_FILE) || !open_for_repair(&file, trace))
		return;
	if (file.status.st_size && !leave_alone(result, advise_unpacking(trace, name))) {
		if (is_stream_file(dir, name, file.fd))
			repair_stream(&file);
		else
			leave_alone(result, advise_on_stray(trace, name));
	}
	close_repaired(&file);
}

static bool repair_trace(int dir, const char *path, struct repair_result *result)
{
	char **names;

	if (!is_own_trace(dir, path, result))
		return false;
	result->traces++;
	names = list_names(dir, ".");
	if (!names)
		repair_fail(result, "list", path);
	for (char **name = names; name && *name; name++)
		repair_file(dir, path, *name, result);
	free_names(names);
	return true;
}

/* Return: the directory, locked, or -1 after a message. */
static int open_idle(int parent, const char *name, const char *path, struct repair_result *result)
{
	int dir = openat(parent, name,
			 O_RDONLY | O_DIRECTORY | O_CLOEXEC |
				 (parent == AT_FDCWD ? 0 : O_NOFOLLOW));

	if (dir < 0) {
		repair_fail(result, "open", path);
	} else if (flock(dir, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK) {
		leave_alone(result, xasprintf("spoor is still writing to %s; stop it first", path));
		close(dir);
		dir = -1;
	}
	return dir;
}

static void reveal_snapshot(int top, const char *top_path, const char *name,
			    struct repair_result *result)
{
	char *path = xasprintf("%s/%s", top_path, name + 1);

	if (renameat(top, name, top, name + 1)) {
		repair_fail(result, "give an unfinished snapshot the name", path);
	} else {
		message("%s: was unfinished, and holds what was written", path);
		result->changes++;
	}
	free(path);
}

/* A chunk or a snapshot. Without its metadata nothing shows that it is ours. */
static void repair_part(int top, const char *top_path, const char *name,
			struct repair_result *result)
{
	char *path = xasprintf("%s/%s", top_path, name);
	int dir = open_idle(top, name, path, result);

	if (dir >= 0) {
		if (repair_trace(dir, path, result) && is_unfinished_snapshot(name))
			reveal_snapshot(top, top_path, name, result);
		else if (faccessat(dir, METADATA_FILE, F_OK, 0))
			message("%s has no metadata, and is left alone", path);
		close(dir);
	}
	free(path);
}

static bool is_part(int top, const char *name)
{
	struct stat status;

	return (parse_trace_dir_name(name, NULL) != TRACE_WHOLE || is_unfinished_snapshot(name)) &&
	       !fstatat(top, name, &status, AT_SYMLINK_NOFOLLOW) && S_ISDIR(status.st_mode);
}

void repair_directory(const char *path, struct repair_result *result)
{
	int dir = open_idle(AT_FDCWD, path, path, result);
	char **names;

	if (dir < 0)
		return;
	repair_trace(dir, path, result);
	names = list_names(dir, ".");
	if (!names)
		repair_fail(result, "list", path);
	for (char **name = names; name && *name; name++)
		if (is_part(dir, *name))
			repair_part(dir, path, *name, result);
	free_names(names);
	close(dir);
}
