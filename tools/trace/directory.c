// SPDX-License-Identifier: GPL-2.0
/*
 * The output that is a directory. Root writes here while a user may own it, so
 * all below the top is reached by descriptor and no link is followed.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/common/private.h"
#include "tools/common/message.h"
#include "tools/trace/output.h"

#define OPEN_DIRECTORY (O_RDONLY | O_DIRECTORY | O_CLOEXEC)

struct directory {
	struct trace_output output;
	int fd;
	bool created;
};

static struct directory *directory_of(struct trace_output *output)
{
	return (struct directory *)output;
}

static int remove_with_files(int dir, const char *name)
{
	DIR *listing = open_listing(dir, name, O_NOFOLLOW);
	const char *file;

	if (!listing)
		return -errno;
	/* A reader that still finds the metadata then knows that it has seen every stream. */
	unlinkat(dirfd(listing), METADATA_FILE, 0);
	while ((file = next_entry(listing)))
		unlinkat(dirfd(listing), file, 0);
	closedir(listing);
	return unlinkat(dir, name, AT_REMOVEDIR) ? -errno : 0;
}

static const char *working_name(const struct trace_dir *trace, char name[TRACE_NAME_SIZE + 1])
{
	name[0] = '.';
	trace_name(trace, name + 1);
	return trace->kind == TRACE_SNAPSHOT ? name : name + 1;
}

static int directory_begin(struct trace_output *output, struct trace_dir *trace)
{
	int top = directory_of(output)->fd;
	char name[TRACE_NAME_SIZE + 1];

	if (trace->kind == TRACE_WHOLE) {
		trace->fd = top;
		return 0;
	}
	trace->fd = create_directory(top, working_name(trace, name), 0700);
	if (trace->fd < 0)
		return trace->fd;
	flock(trace->fd, LOCK_EX | LOCK_NB);
	return 0;
}

static int directory_put(struct trace_output *output, const struct trace_dir *trace,
			 const char *name, const struct payload *payload, struct mover *mover)
{
	int fd = create_private(trace->fd, UNFINISHED_FILE);
	int err;

	if (fd < 0)
		return fd;
	err = mover_move(mover, payload, fd, NULL);
	if (close(fd) && !err)
		err = -errno;
	if (!err && renameat(trace->fd, UNFINISHED_FILE, trace->fd, name))
		err = -errno;
	if (err)
		unlinkat(trace->fd, UNFINISHED_FILE, 0);
	return err;
}

static int directory_share(struct trace_output *output, const char *name,
			   const struct payload *payload, struct mover *mover)
{
	return directory_put(output, &(struct trace_dir){ .fd = directory_of(output)->fd }, name,
			     payload, mover);
}

/* A link only lets the trace be moved away alone. Without one, readers look in the directory above. */
static int directory_link(struct trace_output *output, const struct trace_dir *trace,
			  const char *name)
{
	if (trace->kind == TRACE_WHOLE)
		return 0;
	unlinkat(trace->fd, name, 0);
	linkat(directory_of(output)->fd, name, trace->fd, name, 0);
	return 0;
}

static int stream_file_open(struct stream_file *file, int dir)
{
	int fd = openat(dir, file->name, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	struct stat status;

	if (fd < 0)
		fd = errno == ENOENT ? create_private(dir, file->name) : -errno;
	if (fd < 0)
		return fd;
	if (fstat(fd, &status) || !S_ISREG(status.st_mode) || status.st_nlink > 1) {
		close(fd);
		return -EEXIST;
	}
	file->fd = fd;
	file->size = status.st_size;
	return 0;
}

/**
 * stream_file_close() - give back a file's descriptor, if it has one
 * @file: the file, which another packet would open again
 *
 * Return: 0, or the negative errno of a write that failed late.
 */
int stream_file_close(struct stream_file *file)
{
	int fd = file->fd;

	file->fd = -1;
	return fd >= 0 && close(fd) ? -errno : 0;
}

static int directory_append(struct trace_output *output, const struct trace_dir *trace,
			    struct stream_file *file, const struct payload *payload,
			    struct mover *mover)
{
	int err = file->fd < 0 ? stream_file_open(file, trace->fd) : 0;
	off_t end = file->size;

	if (err)
		return err;
	err = mover_move(mover, payload, file->fd, &end);
	if (!err)
		file->size = end;
	else if (ftruncate(file->fd, file->size))
		message("cannot cut the torn end of %s: %m; run \"spoor repair\" on %s", file->name,
			output->name);
	return err;
}

static int directory_finish(struct trace_output *output, struct trace_dir *trace)
{
	char name[TRACE_NAME_SIZE + 1];
	const char *working = working_name(trace, name);
	int top = directory_of(output)->fd;
	int err = 0;

	if (trace->kind == TRACE_WHOLE)
		return 0;
	if (faccessat(trace->fd, METADATA_FILE, F_OK, 0))
		remove_with_files(top, working);
	else if (trace->kind == TRACE_SNAPSHOT && renameat(top, working, top, working + 1))
		err = -errno;
	close(trace->fd);
	return err;
}

static int directory_remove(struct trace_output *output, const struct trace_dir *trace)
{
	char name[TRACE_NAME_SIZE];
	int err = remove_with_files(directory_of(output)->fd, trace_name(trace, name));

	/* Its owner may have moved it away, or put something of theirs in it. */
	return err == -ENOENT || err == -ENOTEMPTY ? 0 : err;
}

static int directory_close(struct trace_output *output)
{
	struct directory *directory = directory_of(output);

	/* This succeeds only if nothing was ever written. */
	if (directory->created)
		rmdir(output->name);
	close(directory->fd);
	free(directory);
	return 0;
}

/* A parent that cannot be made shows as an error of the directory itself. */
static void create_parents(const char *path)
{
	char *parent = strdup(path);

	for (char *at = parent; at && *at && (at = strchr(at + 1, '/'));) {
		int fd;

		if (!at[strspn(at, "/")])
			break;
		*at = '\0';
		fd = create_directory(AT_FDCWD, parent, 0777);
		if (fd >= 0)
			close(fd);
		*at = '/';
	}
	free(parent);
}

static bool holds_files(int fd)
{
	DIR *listing = open_listing(fd, ".", 0);
	const char *name;

	if (!listing)
		return true;
	do
		name = next_entry(listing);
	while (name && !strcmp(name, "lost+found"));
	closedir(listing);
	return name;
}

/* The lock keeps a second writer out, and "spoor repair" off a live trace. Readers look for it. */
static bool claim(int fd, const char *path)
{
	if (flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		message("another spoor is writing to %s; name a new or empty directory", path);
	else if (holds_files(fd))
		message("%s is not empty; name a new or empty directory, or remove its files",
			path);
	else
		return true;
	return false;
}

/**
 * directory_open() - make a directory, or take over an empty one, as an output
 * @path: its name, which must outlive the output
 *
 * Return: the output, or NULL after a message.
 */
struct trace_output *directory_open(const char *path)
{
	struct directory *directory;
	bool created;
	int fd;

	create_parents(path);
	fd = create_directory(AT_FDCWD, path, 0700);
	created = fd >= 0;
	if (fd == -EEXIST)
		fd = open(path, OPEN_DIRECTORY);
	else if (fd < 0)
		errno = -fd;
	if (fd < 0) {
		message("cannot use %s for the trace: %m; name a new or empty directory", path);
		return NULL;
	}
	if (!claim(fd, path)) {
		close(fd);
		return NULL;
	}

	directory = xcalloc(1, sizeof(*directory));
	directory->fd = fd;
	directory->created = created;
	directory->output = (struct trace_output){
		.name = path,
		.begin = directory_begin,
		.put = directory_put,
		.append = directory_append,
		.share = directory_share,
		.link = directory_link,
		.finish = directory_finish,
		.remove = directory_remove,
		.close = directory_close,
	};
	return &directory->output;
}
