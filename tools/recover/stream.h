/* SPDX-License-Identifier: GPL-2.0 */
/* Writes a ring's packets as a stream file, with none that the readers' own code would refuse. */
#ifndef SPOOR_RECOVER_STREAM_H
#define SPOOR_RECOVER_STREAM_H

#include "tools/recover/ring.h"
#include "tools/trace/schema.h"

/**
 * struct recovered_stream - what has become of a ring
 * @begin: of the window in which the file has every event, or counts it as lost
 * @end: of that window. The caller sets both to those of the recording.
 * @records: in the file
 * @nr_damaged: packets that were left out
 */
struct recovered_stream {
	uint64_t begin, end;
	uint64_t records;
	uint64_t nr_damaged;
};

/* @fd is an empty file, open for reading too. Return: 0 or a negative errno. */
int recover_stream(struct recovered_stream *stream, const struct dump_ring *ring,
		   const struct schema *schema, int fd);

#endif
