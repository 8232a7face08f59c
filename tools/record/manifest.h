/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_RECORD_MANIFEST_H
#define SPOOR_RECORD_MANIFEST_H

#include "tools/record/stream.h"

/**
 * struct manifest - what one trace is meant to hold
 * @session: of the recording
 * @streams: those that are written to the trace
 * @is_snapshot: its beginning is known only once its packets have been read
 * @cause: of a snapshot that a trigger has asked for; else zero
 * @metadata: the trace's own, which takes the notes
 * @begin: of the trace's window
 * @end: of that window; until the trace is cut, of the window before it
 */
struct manifest {
	const struct session *session;
	const struct stream_set *streams;
	bool is_snapshot;
	struct spoor_trigger_cause cause;
	struct spoor_metadata *metadata;
	uint64_t begin;
	uint64_t end;
};

void manifest_begin(struct manifest *manifest, const bool *online);
void manifest_end(struct manifest *manifest);

#endif
