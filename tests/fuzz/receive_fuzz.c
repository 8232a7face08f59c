// SPDX-License-Identifier: GPL-2.0
/* Whatever the input, "spoor receive" writes only traces, of whole packets, in its directory. */
#include <string.h>

#include "tests/fuzz/files.h"
#include "tools/trace/output.h"
#include "tools/trace/receiver.h"

static int check_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	const char *name = path + place->base;

	if (place->level == 1)
		MUST(!strcmp(name, "input") || !strcmp(name, "output"));
	if (place->level <= 1)
		return 0;

	if (type == FTW_D)
		MUST(place->level == 2 &&
		     (!strncmp(name, "chunk-", 6) || !strncmp(name, "snapshot-", 9)));
	else if (strcmp(name, METADATA_FILE) && strcmp(name, STATE_FILE) &&
		 strcmp(name, MAPPINGS_FILE) && !is_shared_name(name))
		check_packets(path);
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *dir = make_tree();
	char *input = xasprintf("%s/input", dir), *output = xasprintf("%s/output", dir);
	int fd;

	write_file(input, data, size);
	fd = open(input, O_RDONLY);
	receive_frames(fd, output);
	MUST(!nftw(dir, check_entry, 8, FTW_PHYS));

	/* The next descriptor is the lowest free one, so a leak shows. */
	MUST(dup(fd) == fd + 1 && !close(fd + 1) && !close(fd));
	free(input);
	free(output);
	remove_tree(dir);
	return 0;
}
