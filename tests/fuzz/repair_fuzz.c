// SPDX-License-Identifier: GPL-2.0
/* Whatever a stream holds, "spoor repair" leaves packets that decode, or else changes nothing. */
#include <string.h>
#include <sys/stat.h>

#include "tests/fuzz/files.h"
#include "tools/trace/files.h"
#include "tools/trace/parser.h"
#include "tools/trace/repair.h"

#define METADATA "tests/fixtures/released/traces/contexts/metadata"

static char metadata[METADATA_START_SIZE];
static struct schema schema;

static void load_metadata(void)
{
	int fd = open(METADATA, O_RDONLY);
	struct spoor_error error;

	MUST(read(fd, metadata, sizeof(metadata) - 1) > 0 && !close(fd));
	MUST(!schema_parse(&schema, metadata, strlen(metadata), &error));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *dir = make_tree();
	char *described = xasprintf("%s/metadata", dir), *stream = xasprintf("%s/channel0_1", dir);
	struct repair_result result = {};
	struct stat status;

	if (!*metadata)
		load_metadata();
	write_file(described, metadata, strlen(metadata));
	write_file(stream, data, size);
	repair_directory(dir, &result);
	if (result.failed)
		MUST(!stat(stream, &status) && status.st_size == (off_t)size);
	else
		MUST(result.changes == (check_records(stream, &schema) < (off_t)size));
	free(described);
	free(stream);
	remove_tree(dir);
	return 0;
}
