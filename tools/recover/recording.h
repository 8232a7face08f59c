/* SPDX-License-Identifier: GPL-2.0 */
/* One recording that was running, as its tables describe it. */
#ifndef SPOOR_RECOVER_RECORDING_H
#define SPOOR_RECOVER_RECORDING_H

#include "abi/spoor_ioctl.h"
#include "tools/common/message.h"
#include "tools/recover/ring.h"
#include "tools/trace/schema.h"

/**
 * struct dump_recording - a session whose metadata is whole
 * @attachments: the latest table of each kind, or NULL
 * @metadata: as it was attached, with a NUL after it
 * @schema: what that declares
 * @clock_offset: from the Epoch to the zero of the records' clock, as the machine stopped
 * @rings: those that could be read, by channel and CPU
 * @nr_rings: how many
 * @begin: when tracing began
 * @end: the time of the last record in any ring
 */
struct dump_recording {
	const struct dump_table *attachments[SPOOR_NR_ATTACHMENTS];
	char *metadata;
	struct schema schema;
	uint64_t clock_offset;
	struct dump_ring *rings;
	size_t nr_rings;
	uint64_t begin, end;
};

/* @recording is all zero, and needs clearing even after a failure. Return: 0 or -1. */
int dump_recording_read(struct dump_recording *recording, const struct dump_session *session,
			struct spoor_error *error);
void dump_recording_clear(struct dump_recording *recording);

#endif
