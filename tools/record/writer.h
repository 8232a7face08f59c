/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_RECORD_WRITER_H
#define SPOOR_RECORD_WRITER_H

#include <stdatomic.h>

#include "tools/trace/output.h"

/**
 * struct writer - where a set of streams puts its packets; every consumer thread uses it
 * @output: the directory or the pipe
 * @dir: the trace that is being written there
 * @reopen_files: a stream's file is closed after each drain, to spare descriptors
 * @size_limit: of a chunk's packets, or 0 for none
 * @size: of the packets in this chunk, if there is a limit
 * @full: a packet has not fitted, so the main thread must begin the next chunk
 */
struct writer {
	struct trace_output *output;
	struct trace_dir dir;
	bool reopen_files;
	uint64_t size_limit;
	atomic_ullong size;
	atomic_bool full;
};

bool writer_check(const struct writer *writer, int err);
bool writer_reserve(struct writer *writer, uint64_t size);
void writer_ask_for_chunk(struct writer *writer);
bool writer_append(struct writer *writer, struct stream_file *file, const struct payload *payload,
		   struct mover *mover);
void writer_link(const struct writer *writer, const char *name);

#endif
