/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_RECORD_STATE_H
#define SPOOR_RECORD_STATE_H

#include "tools/record/open_files.h"
#include "tools/record/session.h"

/**
 * struct state_dump - the state stream, as it was last captured
 * @data: its packets
 * @size: in bytes
 * @expires: until this time, a chunk that was cut by size may use it again
 * @for_descriptors: it has all that readers need to name descriptors
 * @files: what one capture leaves for the next
 */
struct state_dump {
	char *data;
	size_t size;
	uint64_t expires;
	bool for_descriptors;
	struct open_files files;
};

void state_declare(const struct session *session);
void state_capture(struct state_dump *dump, const struct session *session);

#endif
