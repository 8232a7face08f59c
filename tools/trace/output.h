/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where traces go: into a directory, or down a pipe as frames, which "spoor
 * receive" turns back into the same calls on a directory. Every operation
 * happens whole or not at all, so a trace can be read after any failure.
 */
#ifndef SPOOR_TRACE_OUTPUT_H
#define SPOOR_TRACE_OUTPUT_H

#include <stdint.h>

#include "tools/trace/files.h"
#include "tools/trace/mover.h"

/**
 * struct trace_dir - one CTF directory
 * @kind: which series it belongs to
 * @number: its place there, from 1
 * @open: between begin and finish; kept by the caller
 * @fd: the directory, if there is one
 */
struct trace_dir {
	enum trace_kind kind;
	uint32_t number;
	bool open;
	int fd;
};

static inline const char *trace_name(const struct trace_dir *trace, char name[TRACE_NAME_SIZE])
{
	return trace_dir_name(trace->kind, trace->number, name);
}

/**
 * struct stream_file - a file of packets in a trace
 * @name: in the trace's directory
 * @fd: -1 until the next packet opens it
 * @size: of its whole packets, while it is open
 */
struct stream_file {
	char name[FILE_NAME_SIZE];
	int fd;
	off_t size;
};

/**
 * struct trace_output - a destination; calls return 0 or a negative errno
 * @name: for messages
 * @begin: start a trace
 * @put: give a trace a whole file, or replace it
 * @append: add a packet to a file, or with no bytes create it. Any thread may call this.
 * @share: give the recording a whole file for its traces to share, or replace it
 * @link: give a trace the shared file of that name, as it is now
 * @pass_time: say that all records before a time have been appended; may be NULL
 * @finish: end a trace; one that never got its metadata is removed
 * @remove: delete a finished trace
 * @close: end the output, and free it
 */
struct trace_output {
	const char *name;
	int (*begin)(struct trace_output *output, struct trace_dir *trace);
	int (*put)(struct trace_output *output, const struct trace_dir *trace, const char *name,
		   const struct payload *payload, struct mover *mover);
	int (*append)(struct trace_output *output, const struct trace_dir *trace,
		      struct stream_file *file, const struct payload *payload, struct mover *mover);
	int (*share)(struct trace_output *output, const char *name, const struct payload *payload,
		     struct mover *mover);
	int (*link)(struct trace_output *output, const struct trace_dir *trace, const char *name);
	int (*pass_time)(struct trace_output *output, uint64_t time);
	int (*finish)(struct trace_output *output, struct trace_dir *trace);
	int (*remove)(struct trace_output *output, const struct trace_dir *trace);
	int (*close)(struct trace_output *output);
};

/* directory.c */
struct trace_output *directory_open(const char *path);
int stream_file_close(struct stream_file *file);

/* frame.c */
struct trace_output *frames_open(int fd, const char *name);

/* tee.c */
struct trace_output *tee_open(struct trace_output *viewer, struct trace_output *kept);

#endif
