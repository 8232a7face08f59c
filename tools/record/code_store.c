// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "tools/record/code_store.h"
#include "tools/record/failure.h"
#include "tools/record/progress.h"

#define MAX_STORE_SIZE (1 << 30)

/**
 * code_store_put() - add a file or replace it, unless the store is full
 * @store: the store
 * @id: of the code that it names
 * @fd: its content, which nobody else can change
 * @size: in bytes
 */
void code_store_put(struct code_store *store, const char *id, int fd, off_t size)
{
	const uint64_t *old = table_find(&store->sizes, id, strlen(id));
	uint64_t total = store->total - (old ? *old : 0) + size;
	struct payload payload = { .source = fd, .rest = size };
	struct trace_output *output = store->output;
	char name[FILE_NAME_SIZE];

	if (total > MAX_STORE_SIZE) {
		progress_clear();
		if (!store->full)
			message("the recording holds the symbols of as many programs as fit in %d MiB; frames in others will have only their binary and offset",
				MAX_STORE_SIZE >> 20);
		store->full = true;
		return;
	}
	lseek(fd, 0, SEEK_SET);
	if (recording_failed() ||
	    !check_output(output->name,
			  output->share(output, code_file_name(id, name), &payload, store->mover)))
		return;
	store->total = total;
	*(uint64_t *)table_get(&store->sizes, id, strlen(id), sizeof(*old)) = size;
}

/**
 * code_store_link() - give a trace a file, if the store has it
 * @store: the store
 * @id: of the code that it names
 * @writer: whose trace is open
 */
void code_store_link(const struct code_store *store, const char *id, const struct writer *writer)
{
	char name[FILE_NAME_SIZE];

	if (table_find(&store->sizes, id, strlen(id)))
		writer_link(writer, code_file_name(id, name));
}
