// SPDX-License-Identifier: GPL-2.0
/*
 * One bad packet hides a whole trace from Babeltrace. So a stream is reduced to its valid packets,
 * those behind the damage included. Whatever else could be data is first copied to a dot file,
 * which readers pass over.
 */
#include <byteswap.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "tools/common/message.h"
#include "tools/common/private.h"
#include "tools/trace/output.h"
#include "tools/trace/records.h"
#include "tools/trace/repair_stream.h"

#define SECTOR	    512
#define BLOCK	    4096
#define HEADER_SIZE ((off_t)sizeof(struct spoor_packet))

struct found_packet {
	off_t begin, end;
	struct spoor_packet head;
};

/**
 * struct scan - what a file holds
 * @file: the file
 * @zeros: where the zeros at its end begin
 * @packets: those that are valid
 * @nr_packets: how many
 * @error: the errno of a read that failed; nothing is changed then
 */
struct scan {
	struct damaged_file *file;
	off_t zeros;
	struct found_packet *packets;
	size_t nr_packets;
	int error;
};

void repair_fail(struct repair_result *result, const char *action, const char *path)
{
	message("cannot %s %s: %m", action, path);
	result->failed = true;
}

static bool read_at(struct scan *scan, void *data, size_t size, off_t offset)
{
	ssize_t got = pread(scan->file->fd, data, size, offset);

	if (got != (ssize_t)size)
		scan->error = got < 0 ? errno : EIO;
	return !scan->error;
}

static off_t start_of_zeros(struct scan *scan)
{
	char block[BLOCK];

	for (off_t end = scan->file->status.st_size; end;) {
		size_t size = MIN(end, BLOCK);

		end -= size;
		if (!read_at(scan, block, size, end))
			break;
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
static bool is_unwritten(const struct scan *scan, off_t packet_end)
{
	off_t sector = roundup(scan->zeros, SECTOR);

	return packet_end > sector &&
	       (packet_end < scan->file->status.st_size || packet_end - sector >= BLOCK);
}

static bool starts_like_packet(const void *bytes, size_t size)
{
	const uint32_t magics[] = { SPOOR_PACKET_MAGIC, bswap_32(SPOOR_PACKET_MAGIC) };

	size = MIN(size, sizeof(*magics));
	return !memcmp(bytes, &magics[0], size) || !memcmp(bytes, &magics[1], size);
}

/* Return: the first offset, from @from on, at which a packet might begin. */
static off_t next_magic(struct scan *scan, off_t from)
{
	char block[BLOCK];

	while (from < scan->zeros) {
		size_t size = MIN(scan->zeros - from, BLOCK);

		if (!read_at(scan, block, size, from))
			break;
		for (size_t i = 0; i < size; i++)
			if (starts_like_packet(block + i, size - i))
				return from + i;
		from += size;
	}
	return scan->zeros;
}

static bool records_decode(struct scan *scan, off_t offset)
{
	const struct damaged_file *file = scan->file;
	struct records records = { .schema = file->schema, .fd = file->fd };
	bool valid = records_check_packet(&records, offset, file->status.st_size, NULL);

	records_clear(&records);
	scan->error = records.error;
	return valid;
}

static bool read_packet(struct scan *scan, off_t offset, struct found_packet *packet)
{
	off_t room = scan->file->status.st_size - offset;

	if (room < HEADER_SIZE || !read_at(scan, &packet->head, HEADER_SIZE, offset))
		return false;
	packet_load(&packet->head, &packet->head);
	if (packet_fault(&packet->head, NULL, room))
		return false;
	packet->begin = offset;
	packet->end = offset + packet_bytes(&packet->head);
	return !is_unwritten(scan, packet->end) &&
	       (!scan->file->schema || records_decode(scan, offset));
}

static void find_packets(struct scan *scan)
{
	struct found_packet packet;

	for (off_t offset = 0; offset < scan->zeros && !scan->error;) {
		if (read_packet(scan, offset, &packet)) {
			*APPEND(scan->packets, scan->nr_packets) = packet;
			offset = packet.end;
		} else {
			offset = next_magic(scan, offset + 1);
		}
	}
}

static bool may_follow(const struct found_packet *later, const struct found_packet *earlier)
{
	return !packet_fault(&later->head, &earlier->head, UINT64_MAX);
}

/*
 * When two neighbours contradict each other, the next packet decides. Otherwise one time or count
 * that is too high would condemn all that come after it.
 */
static void drop_contradictions(struct scan *scan)
{
	struct found_packet *packets = scan->packets;
	size_t kept = 0;

	for (size_t i = 0; i < scan->nr_packets; i++) {
		const struct found_packet *this = &packets[i];

		if (!kept || may_follow(this, &packets[kept - 1]))
			packets[kept++] = *this;
		else if (i + 1 < scan->nr_packets && !may_follow(this + 1, &packets[kept - 1]) &&
			 may_follow(this + 1, this) &&
			 (kept == 1 || may_follow(this, &packets[kept - 2])))
			packets[kept - 1] = *this;
	}
	scan->nr_packets = kept;
}

/* Zeros hold nothing, nor does the header of a packet whose records were never written. */
static bool end_holds_data(struct scan *scan, off_t from)
{
	off_t size = MIN(scan->file->status.st_size - from, HEADER_SIZE);
	struct spoor_packet head;

	if (from >= scan->zeros)
		return false;
	if (scan->zeros - from > HEADER_SIZE || !read_at(scan, &head, size, from) ||
	    !starts_like_packet(&head, size))
		return true;
	if (size < HEADER_SIZE)
		return false;
	packet_load(&head, &head);
	return packet_fault(&head, NULL, HEADER_SIZE) != packet_cut_short;
}

static int copy_range(const struct damaged_file *file, off_t from, off_t end, int to)
{
	struct payload payload = { .source = file->fd };
	struct mover mover;
	int err = mover_init(&mover, false);

	if (!err && lseek(file->fd, from, SEEK_SET) < 0)
		err = -errno;
	for (; !err && from < end; from += payload.rest) {
		payload.rest = MIN(end - from, INT_MAX);
		err = mover_move(&mover, &payload, to, NULL);
	}
	mover_destroy(&mover);
	return err;
}

/* Makes .FILE.TAG, with a number after it if an earlier repair has taken that name. */
static int create_beside(const struct damaged_file *file, const char *tag, char **name)
{
	int fd;

	*name = xasprintf(".%s.%s", file->name, tag);
	for (unsigned int i = 2; (fd = create_private(file->dir, *name)) == -EEXIST; i++) {
		free(*name);
		*name = xasprintf(".%s.%s.%u", file->name, tag, i);
	}
	/* Those who could read the stream can read this. Only root can give a file away. */
	if (fd >= 0 && !fchown(fd, file->status.st_uid, file->status.st_gid))
		fchmod(fd, file->status.st_mode & 0666);
	return fd;
}

/* The copy must be on the disk before the original goes. Return: @err, or an error from here. */
static int finish_beside(const struct damaged_file *file, const char *name, int fd, int err)
{
	if (!err && fsync(fd))
		err = -errno;
	if (close(fd) && !err)
		err = -errno;
	if (err)
		unlinkat(file->dir, name, 0);
	return err;
}

static bool set_aside(const struct damaged_file *file, off_t from, off_t end)
{
	char *tag = xasprintf("%lld", (long long)from), *name;
	int fd = create_beside(file, tag, &name);
	int err = fd < 0 ? fd : finish_beside(file, name, fd, copy_range(file, from, end, fd));

	errno = -err;
	if (err)
		repair_fail(file->result, "save the damaged part of", file->path);
	else
		message("%s: the %lld bytes from byte %s on are torn or damaged, and are saved in %s",
			file->path, (long long)(end - from), tag, name);
	free(name);
	free(tag);
	return !err;
}

static void shorten(const struct damaged_file *file, off_t size)
{
	int fd = openat(file->dir, file->name, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

	if (fd < 0 || ftruncate(fd, size)) {
		repair_fail(file->result, "cut", file->path);
	} else {
		message("%s: cut %lld bytes from its end, %lld remain", file->path,
			(long long)(file->status.st_size - size), (long long)size);
		file->result->changes++;
	}
	if (fd >= 0)
		close(fd);
}

static int copy_packets(const struct scan *scan, int to)
{
	int err = 0;

	for (size_t i = 0; !err && i < scan->nr_packets; i++)
		err = copy_range(scan->file, scan->packets[i].begin, scan->packets[i].end, to);
	return err;
}

static void rewrite(const struct scan *scan, off_t size)
{
	const struct damaged_file *file = scan->file;
	char *name;
	int fd = create_beside(file, "new", &name);
	int err = fd < 0 ? fd : finish_beside(file, name, fd, copy_packets(scan, fd));

	if (!err && renameat(file->dir, name, file->dir, file->name)) {
		err = -errno;
		unlinkat(file->dir, name, 0);
	}
	errno = -err;
	if (err) {
		repair_fail(file->result, "rewrite", file->path);
	} else {
		message("%s: took out %lld bytes, %lld remain; readers count the events in the gaps as overwritten",
			file->path, (long long)(file->status.st_size - size), (long long)size);
		file->result->changes++;
	}
	free(name);
}

static void keep_packets(struct scan *scan)
{
	const struct damaged_file *file = scan->file;
	off_t end = 0, kept = 0;

	for (size_t i = 0; i < scan->nr_packets; i++) {
		const struct found_packet *packet = &scan->packets[i];

		if (packet->begin > end && !set_aside(file, end, packet->begin))
			return;
		end = packet->end;
		kept += packet->end - packet->begin;
	}
	if (end_holds_data(scan, end) && !set_aside(file, end, file->status.st_size))
		return;
	if (kept < end)
		rewrite(scan, kept);
	else if (end < file->status.st_size)
		shorten(file, end);
}

void repair_stream(struct damaged_file *file)
{
	struct scan scan = { .file = file };

	scan.zeros = start_of_zeros(&scan);
	find_packets(&scan);
	drop_contradictions(&scan);
	errno = scan.error;
	if (scan.error)
		repair_fail(file->result, "read", file->path);
	else
		keep_packets(&scan);
	free(scan.packets);
}
