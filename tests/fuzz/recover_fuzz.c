// SPDX-License-Identifier: GPL-2.0
/* Whatever a memory holds, "spoor recover" writes only traces whose records all decode. */
#include <string.h>

#include "tests/fuzz/files.h"
#include "tools/recover/recover.h"
#include "tools/trace/files.h"
#include "tools/trace/parser.h"

static const uint8_t *image;
static size_t image_size;

static bool read_image(struct memory *memory, uint64_t address, void *data, size_t size)
{
	if (address > image_size || size > image_size - address)
		return false;
	memcpy(data, image + address, size);
	return true;
}

static bool next_frame(struct memory *memory, uint64_t *address)
{
	return *address < image_size;
}

static void check_trace(const char *trace, int metadata)
{
	char **names = list_names(AT_FDCWD, trace);
	struct schema schema = {};
	struct spoor_error error;
	/* It may have had one of the keys that recovery adds. */
	bool parses = !schema_read(&schema, metadata, &error);

	for (char **name = names; parses && *name; name++) {
		char *path = xasprintf("%s/%s", trace, *name);

		if (is_stream_name(*name))
			check_records(path, &schema);
		free(path);
	}
	schema_clear(&schema);
	free_names(names);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct memory memory = { "image", read_image, next_frame };
	char *dir = make_tree(), *path = xasprintf("%s/" METADATA_FILE, dir);
	int metadata;

	image = data;
	image_size = size;
	recover(&memory, dir);
	metadata = open(path, O_RDONLY);
	if (metadata >= 0) {
		check_trace(dir, metadata);
		close(metadata);
	}
	free(path);
	remove_tree(dir);
	return 0;
}
