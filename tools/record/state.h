/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_RECORD_STATE_H
#define SPOOR_RECORD_STATE_H

#include "tools/record/session.h"

/**
 * struct state_dump - the state stream, as it was last captured
 * @data: its packets
 * @size: in bytes
 * @expires: until this time, a chunk that was cut by size may use it again
 */
struct state_dump {
	char *data;
	size_t size;
	uint64_t expires;
};

void state_declare(const struct session *session);
void state_capture(struct state_dump *dump, const struct session *session);

#endif
