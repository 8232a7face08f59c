/* SPDX-License-Identifier: GPL-2.0 */
/* What the files and directories of a recording are called, and how to tell that they are ours. */
#ifndef SPOOR_TRACE_FILES_H
#define SPOOR_TRACE_FILES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define METADATA_FILE "metadata"
#define STATE_FILE    "state"
#define SYMBOLS_FILE  ".symbols"
#define MAPPINGS_FILE ".mappings"
/* A whole file is written under this name, and then takes its own. */
#define UNFINISHED_FILE ".unfinished"

#define FILE_NAME_SIZE	80
#define TRACE_NAME_SIZE 24

#define MAX_BUILD_ID_SIZE 32
#define CODE_ID_SIZE	  (2 * MAX_BUILD_ID_SIZE + 1)

/* These numbers travel in frames. */
enum trace_kind {
	TRACE_WHOLE, /* the output directory itself */
	TRACE_CHUNK,
	TRACE_SNAPSHOT, /* hidden behind a dot until it is finished */
	NR_TRACE_KINDS
};

/* Spells the directory of a chunk or a snapshot into @name, and returns @name. */
const char *trace_dir_name(enum trace_kind kind, uint32_t number, char name[TRACE_NAME_SIZE]);
/* The reverse. Any other name gives TRACE_WHOLE. @number may be NULL. */
enum trace_kind parse_trace_dir_name(const char *name, uint64_t *number);

/* Whether the name is that of a snapshot behind its dot. */
bool is_unfinished_snapshot(const char *name);

/* Spells the file of one CPU's ring of a channel into @name. */
void stream_file_name(const char *channel, unsigned int cpu, char name[FILE_NAME_SIZE]);
/* Whether the name is that of a ring's file, or of the state. */
bool is_stream_name(const char *name);
/* Whether the name is one visible component of a path, which needs no quoting. */
bool is_plain_name(const char *name);

/* Code is known by an id, which is its build id if it has one. The file that names it is shared. */
void spell_build_id(char id[CODE_ID_SIZE], const void *bytes, size_t size);
bool is_code_id(const char *id);
bool is_build_id(const char *id);
const char *code_file_name(const char *id, char name[FILE_NAME_SIZE]);
/* Whether all of a recording's traces may share one file of this name. */
bool is_shared_name(const char *name);

/**
 * is_stream_file() - tell a stream in one of spoor's traces from a file that somebody put there
 * @dir: the trace's directory
 * @name: of the file in it
 * @fd: the file, open for reading
 *
 * Return: true if it has a stream's name, and either begins as a packet does or belongs to a
 * channel that the metadata declares.
 */
bool is_stream_file(int dir, const char *name, int fd);

/* Whether a recorder, a receiver or a repair holds the lock of the directory. */
bool is_being_written(const char *path);

/* The names in a directory, numbers in their order, with NULL after the last. NULL with errno. */
char **list_names(int dir, const char *path);
void free_names(char **names);

/* This much of the start of a metadata file is enough for is_own_metadata(). */
#define METADATA_START_SIZE 16384

/* Whether spoor wrote the metadata that begins so, and the streams therefore hold its packets. */
bool is_own_metadata(const char *text, size_t length);

#endif
