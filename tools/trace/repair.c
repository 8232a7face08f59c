// SPDX-License-Identifier: GPL-2.0
/*
 * Makes traces readable again after their writer was killed or lost its power.
 * One torn packet hides a whole trace from Babeltrace, so each stream is cut
 * back to its last whole packet. Bytes that may hold more than a torn packet
 * are first saved in a dot file, which readers pass over.
 */
#include <byteswap.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/common/private.h"
#include "tools/common/message.h"
#include "tools/trace/repair.h"
#include "tools/trace/output.h"
#include "tools/trace/packet.h"

#define SECTOR 512
#define BLOCK  4096

/* A file of a trace, open for reading. */
struct damaged_file {
	int dir;
	const char *name;
	char *path;
	int fd;
	struct stat status;
	struct repair_result *result;
};

static void fail(struct repair_result *result, const char *action, const char *path)
{
	message("cannot %s %s: %m", action, path);
	result->failed = true;
}

static void shorten(struct damaged_file *file, off_t size)
{
	int fd = openat(file->dir, file->name, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

	if (fd < 0 || ftruncate(fd, size)) {
		fail(file->result, "cut", file->path);
	} else {
		message("%s: cut %lld bytes from its end, %lld remain", file->path,
			(long long)(file->status.st_size - size), (long long)size);
		file->result->changes++;
	}
	if (fd >= 0)
		close(fd);
}

static int copy_tail(struct damaged_file *file, off_t from, int to)
{
	struct payload payload = { .source = file->fd };
	struct mover mover;
	int err = mover_init(&mover, false);

	if (!err && lseek(file->fd, from, SEEK_SET) < 0)
		err = -errno;
	for (off_t left = file->status.st_size - from; !err && left; left -= payload.rest) {
		payload.rest = MIN(left, INT_MAX);
		err = mover_move(&mover, &payload, to, NULL);
	}
	mover_destroy(&mover);
	return err;
}

static bool save_tail(struct damaged_file *file, off_t from)
{
	char *name = xasprintf(".%s.%lld", file->name, (long long)from);
	int fd = create_private(file->dir, name);
	int err = fd;

	if (fd >= 0) {
		err = copy_tail(file, from, fd);
		if (close(fd) && !err)
			err = -errno;
		if (err)
			unlinkat(file->dir, name, 0);
	}
	errno = -err;
	if (err)
		fail(file->result, "save the damaged part of", file->path);
	else
		message("%s: damaged at byte %lld; all from there on is saved in %s", file->path,
			(long long)from, name);
	free(name);
	return !err;
}

/* Return: where the zeros at the end of the file begin, or -1. */
static off_t start_of_zeros(const struct damaged_file *file)
{
	char block[BLOCK];

	for (off_t end = file->status.st_size; end;) {
		ssize_t size = MIN(end, BLOCK);

		end -= size;
		if (pread(file->fd, block, size, end) != size)
			return -1;
		while (size && !block[size - 1])
			size--;
		if (size)
			return end + size;
	}
	return 0;
}

/*
 * After a power cut, sectors that never reached the disk read as zeros. A record
 * may end in zeros too, but hardly in a block of them, and none follow a packet.
 */
static bool is_unwritten(const struct damaged_file *file, off_t packet_end, off_t zeros)
{
	off_t sector = roundup(zeros, SECTOR);

	return packet_end > sector &&
	       (packet_end < file->status.st_size || packet_end - sector >= BLOCK);
}

static void repair_stream(struct damaged_file *file)
{
	off_t size = file->status.st_size, zeros = start_of_zeros(file), whole = 0;
	struct spoor_packet packet, previous;

	if (zeros < 0) {
		fail(file->result, "read", file->path);
		return;
	}
	while (whole < zeros && size - whole >= (off_t)sizeof(packet)) {
		const char *fault;

		if (pread(file->fd, &packet, sizeof(packet), whole) != sizeof(packet)) {
			fail(file->result, "read", file->path);
			return;
		}
		packet_load(&packet, &packet);
		fault = packet_fault(&packet, whole ? &previous : NULL, size - whole);
		if (fault == packet_cut_short || (fault && zeros - whole <= (off_t)sizeof(packet)))
			break;
		if (fault || is_unwritten(file, whole + packet_bytes(&packet), zeros)) {
			if (!save_tail(file, whole))
				return;
			break;
		}
		whole += packet_bytes(&packet);
		previous = packet;
	}
	if (whole < size)
		shorten(file, whole);
}

/* Return: whether it starts with as much of a packet's magic number as it has room for. */
static bool is_stream(const struct damaged_file *file)
{
	const uint32_t starts[] = { SPOOR_PACKET_MAGIC, bswap_32(SPOOR_PACKET_MAGIC), 0 };
	uint32_t start;
	ssize_t size = pread(file->fd, &start, sizeof(start), 0);

	for (size_t i = 0; size >= 0 && i < ARRAY_SIZE(starts); i++)
		if (!memcmp(&start, &starts[i], size))
			return true;
	return false;
}

static bool open_for_repair(struct damaged_file *file, const char *path)
{
	if (fstatat(file->dir, file->name, &file->status, AT_SYMLINK_NOFOLLOW) ||
	    !S_ISREG(file->status.st_mode))
		return false;
	file->path = xasprintf("%s/%s", path, file->name);
	file->fd = openat(file->dir, file->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	if (file->fd >= 0)
		return true;
	fail(file->result, "read", file->path);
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

	if (!open_for_repair(&file, path))
		return false;
	size = read(file.fd, start, sizeof(start));
	own = size > 0 && is_own_metadata(start, size);
	if (!own) {
		message("%s is not the metadata of a spoor trace, so that trace is left alone",
			file.path);
		result->failed = true;
	}
	close_repaired(&file);
	return own;
}

static void repair_file(int dir, const char *path, const char *name, struct repair_result *result)
{
	struct damaged_file file = { .dir = dir, .name = name, .result = result };

	if (!strcmp(name, UNFINISHED_FILE) && !unlinkat(dir, name, 0))
		result->changes++;
	if (*name == '.' || !strcmp(name, METADATA_FILE) || !open_for_repair(&file, path))
		return;
	if (is_stream(&file)) {
		repair_stream(&file);
	} else {
		message("%s is no stream, and stops readers; move it out of the trace", file.path);
		result->failed = true;
	}
	close_repaired(&file);
}

static bool is_part(const char *name)
{
	return *name == '.' ? parse_trace_dir_name(name + 1, NULL) == TRACE_SNAPSHOT :
			      parse_trace_dir_name(name, NULL) != TRACE_WHOLE;
}

static DIR *open_idle(int dir, const char *name, const char *path, struct repair_result *result)
{
	DIR *listing = open_listing(dir, name, dir == AT_FDCWD ? 0 : O_NOFOLLOW);

	if (!listing) {
		fail(result, "open", path);
	} else if (flock(dirfd(listing), LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK) {
		message("spoor is still writing to %s; stop it first", path);
		result->failed = true;
		closedir(listing);
		listing = NULL;
	}
	return listing;
}

static bool repair_trace(DIR *listing, const char *path, struct repair_result *result)
{
	struct dirent *entry;

	if (!is_own_trace(dirfd(listing), path, result))
		return false;
	result->traces++;
	while ((entry = readdir(listing)))
		repair_file(dirfd(listing), path, entry->d_name, result);
	return true;
}

/* A chunk or a snapshot. One whose writer died before its metadata holds nothing. */
static void repair_part(int top, const char *top_path, const char *name,
			struct repair_result *result)
{
	char *path = xasprintf("%s/%s", top_path, name);
	DIR *listing = open_idle(top, name, path, result);

	if (listing && faccessat(dirfd(listing), METADATA_FILE, F_OK, 0)) {
		unlinkat(dirfd(listing), UNFINISHED_FILE, 0);
		result->changes += !unlinkat(top, name, AT_REMOVEDIR);
	} else if (listing && repair_trace(listing, path, result) && *name == '.') {
		if (renameat(top, name, top, name + 1)) {
			fail(result, "rename", path);
		} else {
			message("%s/%s: was unfinished, and holds what was written", top_path,
				name + 1);
			result->changes++;
		}
	}
	if (listing)
		closedir(listing);
	free(path);
}

static int select_part(const struct dirent *entry)
{
	return (entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN) && is_part(entry->d_name);
}

/**
 * repair_directory() - repair a trace, and the chunks and snapshots in its directory
 * @path: the directory
 * @result: zeroed; what was done
 */
void repair_directory(const char *path, struct repair_result *result)
{
	DIR *listing = open_idle(AT_FDCWD, path, path, result);
	struct dirent **parts = NULL;
	int nr_parts;

	if (!listing)
		return;
	repair_trace(listing, path, result);

	nr_parts = scandirat(dirfd(listing), ".", &parts, select_part, versionsort);
	if (nr_parts < 0)
		fail(result, "list", path);
	for (int i = 0; i < nr_parts; i++) {
		repair_part(dirfd(listing), path, parts[i]->d_name, result);
		free(parts[i]);
	}
	free(parts);
	closedir(listing);
}
