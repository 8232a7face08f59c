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
#include "tools/trace/parser.h"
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

enum metadata {
	METADATA_UNKNOWN, /* cutting another layout's packets by ours would destroy them */
	METADATA_DAMAGED,
	METADATA_WHOLE,
};

static enum metadata parse_metadata(const struct damaged_file *file, struct schema *schema)
{
	struct spoor_error error;
	bool damaged = schema_read(schema, file->fd, &error);

	if (schema_number(schema, "spoor_format") > NEWEST_FORMAT) {
		leave_alone(file->result,
			    xasprintf("%s is in a newer format; repair it with a newer spoor",
				      file->path));
		return METADATA_UNKNOWN;
	}
	if (!damaged)
		return METADATA_WHOLE;
	leave_alone(file->result, xasprintf("%s is damaged, and cannot be repaired: %s\n"
					    "Only the headers of that trace's packets are checked.",
					    file->path, error.text));
	return METADATA_DAMAGED;
}

static enum metadata read_metadata(int dir, const char *path, struct schema *schema,
				   struct repair_result *result)
{
	struct damaged_file file = { .dir = dir, .name = METADATA_FILE, .result = result };
	enum metadata metadata = METADATA_UNKNOWN;
	char start[METADATA_START_SIZE];
	ssize_t size;

	if (leave_alone(result, advise_unpacking_metadata(path)) || !open_for_repair(&file, path))
		return metadata;
	size = pread(file.fd, start, sizeof(start), 0);
	if (size > 0 && is_own_metadata(start, size))
		metadata = parse_metadata(&file, schema);
	else
		leave_alone(
			result,
			xasprintf("%s is damaged or is not spoor's, so that trace is left alone",
				  file.path));
	close_repaired(&file);
	return metadata;
}

static void repair_file(int dir, const char *trace, const char *name, const struct schema *schema,
			struct repair_result *result)
{
	struct damaged_file file = { .dir = dir, .name = name, .schema = schema, .result = result };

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

static void repair_files(int dir, const char *path, const struct schema *schema,
			 struct repair_result *result)
{
	char **names = list_names(dir, ".");

	result->traces++;
	if (!names)
		repair_fail(result, "list", path);
	for (char **name = names; name && *name; name++)
		repair_file(dir, path, *name, schema, result);
	free_names(names);
}

static bool repair_trace(int dir, const char *path, struct repair_result *result)
{
	struct schema schema = {};
	enum metadata metadata = read_metadata(dir, path, &schema, result);

	if (metadata != METADATA_UNKNOWN)
		repair_files(dir, path, metadata == METADATA_WHOLE ? &schema : NULL, result);
	schema_clear(&schema);
	return metadata != METADATA_UNKNOWN;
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
