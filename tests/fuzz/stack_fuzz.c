// SPDX-License-Identifier: GPL-2.0
/* The recorder takes any file for a binary, and a reader any text for a log of mappings. */
#include <sys/mman.h>

#include "tests/fuzz/files.h"
#include "tools/trace/elf_extract.h"
#include "tools/trace/mappings.h"

#define LIMIT (1 << 20)

static void check_log(int fd)
{
	struct mappings first = {}, second = {};
	int copy = memfd_create("dump", 0);
	FILE *dump = fdopen(copy, "w");

	mappings_load(&first, fd);
	mappings_dump(&first, 0, dump);
	MUST(!fflush(dump));
	mappings_load(&second, copy);
	MUST(second.by_pid.count == first.by_pid.count && second.size <= first.size);
	mappings_prune(&first, 0, STILL_THERE);
	for_each_space(space, &first)
		MUST(space->end == STILL_THERE);
	mappings_clear(&first);
	mappings_clear(&second);
	fclose(dump);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = memfd_create("input", 0), copy;
	char id[CODE_ID_SIZE];

	MUST(write(fd, data, size) == (ssize_t)size);
	MUST(!elf_read_build_id(fd, id) || is_build_id(id));
	copy = elf_extract(fd, LIMIT);
	if (copy >= 0) {
		MUST(lseek(copy, 0, SEEK_END) <= LIMIT + 2 * (off_t)size + 4096);
		close(copy);
	}
	check_log(fd);
	close(fd);
	return 0;
}
