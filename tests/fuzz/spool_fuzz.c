// SPDX-License-Identifier: GPL-2.0
/* Whatever follows the greeting, a reader of the spool comes to its end, and nothing is left. */
#include <sys/mman.h>
#include <sys/stat.h>

#include "tests/fuzz/files.h"
#include "tools/trace/frame.h"
#include "tools/trace/spool.h"

static void check_part(const struct part *part)
{
	struct stat status;

	MUST(!fstat(part->metadata_fd, &status));
	for (size_t i = 0; i < part->nr_streams; i++) {
		const struct part_stream *stream = &part->streams[i];

		MUST(!stream->size ||
		     (!fstat(stream->fd, &status) && status.st_size >= stream->size));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = memfd_create("input", 0);
	const struct part *part;
	struct spool *spool;

	MUST(write(fd, FRAME_GREETING, FRAME_GREETING_SIZE) == FRAME_GREETING_SIZE);
	MUST(write(fd, data, size) == (ssize_t)size && !lseek(fd, 0, SEEK_SET));
	spool = spool_open(fd, false);
	while (spool_horizon(spool) != UINT64_MAX) {
		part = spool_take(spool, UINT64_MAX);
		if (!part) {
			spool_read(spool);
			continue;
		}
		check_part(part);
		if (!part->growing)
			spool_release(spool, part);
	}
	spool_close(spool);

	/* The next descriptor is the lowest free one, so a leak shows. */
	MUST(dup(fd) == fd + 1 && !close(fd + 1) && !close(fd));
	return 0;
}
