/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_RECORD_BINARIES_H
#define SPOOR_RECORD_BINARIES_H

#include "tools/record/code_store.h"
#include "tools/record/mmap_events.h"

#define MAX_OPEN_BINARIES 64

struct open_binary {
	int fd;
	char id[CODE_ID_SIZE];
	char *path;
};

/**
 * struct binaries - the files that processes have mapped
 * @store: takes the copies
 * @ids: the id of each file that has been looked into, by what stat() says of it
 * @seen: the ids of those that have been opened
 * @open: those that are yet to be copied
 * @nr_open: how many
 * @vdso_id: that of this process's vDSO, or ""
 */
struct binaries {
	struct code_store *store;
	struct table ids;
	struct table seen;
	struct open_binary open[MAX_OPEN_BINARIES];
	size_t nr_open;
	char vdso_id[CODE_ID_SIZE];
};

void binaries_init(struct binaries *binaries, struct code_store *store);
void binaries_identify(struct binaries *binaries, const struct mmap_event *mapping,
		       char id[CODE_ID_SIZE]);
bool binaries_copy_one(struct binaries *binaries);

#endif
