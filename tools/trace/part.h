/* SPDX-License-Identifier: GPL-2.0 */
/* One trace directory as a reader finds it, and what a reader says when it cannot go on. */
#ifndef SPOOR_TRACE_PART_H
#define SPOOR_TRACE_PART_H

#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/types.h>

#include "tools/common/table.h"
#include "tools/trace/files.h"
#include "tools/trace/packet.h"

/* A stream's file. A recorder may be appending to it, so a reader stops at @size. */
struct part_stream {
	char *path;
	off_t size; /* of the packets whose headers were checked; 0 only in a pipe */
	int fd;	    /* in a pipe, its temporary file or -1 */
	/* In a pipe, the header of the packet before its first, or zeroes. */
	struct spoor_packet before;
};

/* A time whose packets were overwritten. */
struct cut {
	uint64_t from, to; /* the first is 0 if that was before the file's first packet */
};

/* What the heads of a file's packets show. */
struct part_file {
	uint64_t begin, end; /* both are 0 if it is empty */
	uint64_t next_record;
	struct cut *cuts;
	size_t nr_cuts;
};

/* A directory with a metadata file. Only in spoor's own traces is more known than the path. */
struct part {
	char *path;
	bool spoor;
	bool live;	     /* a recorder or a receiver was writing to it */
	bool after_gap;	     /* the one before it in its series is missing */
	uint64_t begin, end; /* by its own clock; with nothing but the state, @end is 0 */
	uint64_t state_time; /* when the recorder began to read its state, or 0 */
	uint64_t records;
	int64_t epoch_offset; /* from its clock to the Epoch */
	struct part_stream *streams;
	size_t nr_streams;
	struct table files; /* struct part_file, by name; the empty ones too */
	uint64_t trace_begin, trace_end, recording_end; /* as its metadata says, or 0 */

	bool piped;		/* it comes from a spool, and its paths are only for messages */
	bool read_again;	/* by a second decoder, which must leave its packets in place */
	bool growing;		/* the spool may add packets and streams */
	uint64_t arrived_until; /* then no earlier record was still to come when it was opened */
	int metadata_fd, symbols_fd;	 /* in a pipe; the second may be -1 */
	const struct mappings *mappings; /* in a pipe */
	const struct table *shared;	 /* in a pipe: each shared file's descriptor, by its name */
};

static inline bool is_state_file(const struct part_stream *stream)
{
	return !strcmp(basename(stream->path), STATE_FILE);
}

/* The time that a part covers. If its metadata states a window, that includes the idle ends. */
static inline uint64_t part_from(const struct part *part)
{
	return part->end ? MIN(part->begin, part->trace_begin ?: UINT64_MAX) : part->trace_begin;
}

/* Is 0 if nothing shows that time. */
static inline uint64_t part_until(const struct part *part)
{
	if (part->recording_end && part->recording_end == part->trace_end)
		return part->recording_end;
	return MAX(part->trace_end, part->end);
}

/* Each of these notes what has been found of a part. */
struct part_file *part_add_file(struct part *part, const char *name);
void part_add_packet(struct part *part, const char *name, const struct spoor_packet *head);
void part_skim_times(struct part *part, FILE *metadata);

/* Opens one of its hidden files, or gives -1. In a pipe, descriptors share their position. */
int part_open_file(const struct part *part, const char *name);

/* Frees its path, and the lists of its streams and files. */
void part_clear(struct part *part);

/**
 * part_check() - check the header of every packet in a trace, or end the program
 * @part: is filled in
 * @path: the trace's directory
 *
 * Return: false, after a message, if the trace was removed meanwhile.
 */
bool part_check(struct part *part, const char *path);

/*
 * Whether the trace has been removed, as by --keep, which a message then says. The metadata goes
 * first, so if this is false after the streams were opened, none of them was missing.
 */
bool part_is_gone(const struct part *part);
void tell_of_removal(const char *path);

/*
 * Ends the program for a fault that packet_fault() or the walk in records.c has found in one of
 * spoor's traces. "spoor repair" goes by the same two, so it is advised.
 */
__attribute__((noreturn)) void die_in_packet(const struct part *part, const char *file,
					     off_t offset, const char *fault);

/* The same for metadata, which nothing can mend. */
__attribute__((noreturn)) void die_in_metadata(const char *file, const char *fault);
/* Ends the program with the cause in errno. */
__attribute__((noreturn)) void die_unreadable(const char *path);

#endif
