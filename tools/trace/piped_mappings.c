// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/common/util.h"
#include "tools/trace/piped_mappings.h"

#define LEAST_TO_PRUNE 256

struct piped_mappings *piped_mappings_get(struct piped_mappings *mappings)
{
	if (!mappings) {
		mappings = xcalloc(1, sizeof(*mappings));
		mappings->fd = -1;
	}
	mappings->users++;
	return mappings;
}

void piped_mappings_put(struct piped_mappings *mappings)
{
	if (--mappings->users)
		return;
	if (mappings->fd >= 0)
		close(mappings->fd);
	mappings_clear(&mappings->history);
	free(mappings);
}

void piped_mappings_update(struct piped_mappings *mappings, uint64_t past)
{
	struct mappings *history = &mappings->history;

	mappings_load(history, mappings->fd);
	fallocate(mappings->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, history->loaded);
	if (history->size < 2 * mappings->kept + LEAST_TO_PRUNE)
		return;
	mappings_prune(history, 0, past);
	mappings->kept = history->size;
}
