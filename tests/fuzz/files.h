/* SPDX-License-Identifier: GPL-2.0 */
/* For fuzz targets that work on files. */
#ifndef FUZZ_FILES_H
#define FUZZ_FILES_H

#include <fcntl.h>
#include <ftw.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/common/util.h"
#include "tools/trace/records.h"

#define MUST(truth) ((truth) ? (void)0 : abort())

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Returns a new directory's name, for remove_tree(). */
static inline char *make_tree(void)
{
	char *dir = xasprintf("%s/spoor-fuzz-XXXXXX", getenv("TMPDIR") ?: "/tmp");

	MUST(mkdtemp(dir));
	return dir;
}

static inline int remove_entry(const char *path, const struct stat *status, int type,
			       struct FTW *place)
{
	return remove(path);
}

static inline void remove_tree(char *dir)
{
	MUST(!nftw(dir, remove_entry, 8, FTW_DEPTH | FTW_PHYS));
	free(dir);
}

static inline void write_file(const char *path, const void *data, size_t size)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);

	MUST(fd >= 0 && write(fd, data, size) == (ssize_t)size && !close(fd));
}

/* Aborts unless the file is whole packets. Returns its size. */
static inline off_t check_packets(const char *path)
{
	int fd = open(path, O_RDONLY);
	off_t size = lseek(fd, 0, SEEK_END), at = 0;
	struct spoor_packet packet;

	MUST(fd >= 0);
	while (at < size) {
		MUST(pread(fd, &packet, sizeof(packet), at) == sizeof(packet));
		packet_load(&packet, &packet);
		MUST(!packet_fault(&packet, NULL, size - at));
		at += packet_bytes(&packet);
	}
	MUST(at == size && !close(fd));
	return size;
}

/* Walks the file as a reader does. Returns its size. */
static inline off_t check_records(const char *path, const struct schema *schema)
{
	struct records records = { .schema = schema, .fd = open(path, O_RDONLY) };
	off_t size = check_packets(path);

	while (records.packet_end < size)
		MUST(records_check_packet(&records, records.packet_end, size,
					  records.packet_end ? &records.head : NULL));
	records_clear(&records);
	MUST(!close(records.fd));
	return size;
}

#endif
