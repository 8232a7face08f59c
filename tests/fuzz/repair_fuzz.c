// SPDX-License-Identifier: GPL-2.0
/* Whatever a stream holds, "spoor repair" leaves whole packets, or else changes nothing. */
#include <string.h>
#include <sys/stat.h>

#include "tests/fuzz/files.h"
#include "tools/trace/repair.h"

static const char metadata[] = "\ttracer_name = \"spoor\";\n"
			       "\tinteger { size = 32; align = 128; } cpu_id;\n"
			       "\tchannel_0 = \"c\";\n";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *dir = make_tree();
	char *described = xasprintf("%s/metadata", dir), *stream = xasprintf("%s/c_0", dir);
	struct repair_result result = {};
	struct stat status;

	write_file(described, metadata, strlen(metadata));
	write_file(stream, data, size);
	repair_directory(dir, &result);
	if (result.failed)
		MUST(!stat(stream, &status) && status.st_size == (off_t)size);
	else
		MUST(result.changes == (check_packets(stream) < (off_t)size));
	free(described);
	free(stream);
	remove_tree(dir);
	return 0;
}
