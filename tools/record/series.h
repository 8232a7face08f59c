/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_RECORD_SERIES_H
#define SPOOR_RECORD_SERIES_H

#include "tools/record/manifest.h"
#include "tools/record/stream.h"

/**
 * struct series - traces of one kind, one after another: chunks, snapshots, or one whole trace
 * @session: of the recording
 * @mover: the main thread's
 * @streams: those that are written to these traces
 * @writer: has the current trace
 * @manifest: what the current trace is meant to hold
 * @clock_offset: dates the current trace
 * @metadata_size: how much of its metadata has been written
 */
struct series {
	const struct session *session;
	struct mover *mover;
	struct stream_set streams;
	struct writer writer;
	struct manifest manifest;
	uint64_t clock_offset;
	size_t metadata_size;
};

void series_init(struct series *series, enum trace_kind kind, const struct session *session,
		 struct mover *mover);
void series_add_stream(struct series *series, struct stream *stream);

void series_begin_trace(struct series *series);
void series_put_file(struct series *series, const char *name, const void *data, size_t size);
void series_append_file(struct series *series, const char *name, const void *data, size_t size);
uint64_t series_earliest(const struct series *series);
void series_put_metadata(struct series *series);
void series_drain_to_now(struct series *series);
bool series_drain_to_end(struct series *series);
void series_finish_trace(struct series *series);
void series_remove_oldest(struct series *series);
void series_report_clock_step(const struct series *series, int64_t step);

#endif
