/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which code each process had at which address, and when. The recorder keeps this history and logs
 * each change to a trace's MAPPINGS_FILE, from which a reader builds it again.
 */
#ifndef SPOOR_TRACE_MAPPINGS_H
#define SPOOR_TRACE_MAPPINGS_H

#include <stdio.h>
#include <sys/types.h>

#include "tools/common/table.h"
#include "tools/trace/files.h"

#define MAX_MAPPINGS 4096 /* in one address space */
#define STILL_THERE  UINT64_MAX

#define UNKNOWN_CODE_ID "-"
#define JIT_ID_PREFIX	"jit-"
#define VDSO_PATH	"[vdso]"

/* A binary, or a process's generated code. The trace may have a file that is named after @id. */
struct code_file {
	char id[CODE_ID_SIZE];
	const char *path;
	uint64_t used_until; /* the end of the last address space that had it */
	void *user;	     /* is freed with it */
};

struct mapping {
	uint64_t time; /* from which it hides those before it */
	uint64_t start, end, offset;
	struct code_file *file;
};

/* A process's memory from a fork or an exec on. */
struct address_space {
	int pid;
	int local_pid; /* in the recorder's namespace; only the recorder sets it */
	bool has_gone; /* the recorder has seen that the process has exited */
	uint64_t begin, end;
	struct mapping *mappings;
	size_t nr_mappings;
	struct address_space *earlier; /* with the same pid */
	struct address_space *next;    /* in the order in which they were made */
};

/* All zeroes is an empty history. Times are those of the records. */
struct mappings {
	struct table by_pid; /* the latest struct address_space * */
	struct address_space *first, *last;
	struct table files; /* struct code_file */
	size_t size;	    /* counts the address spaces and their mappings */
	FILE *log;	    /* takes every change; or NULL */
	off_t loaded;	    /* how much of a file has been read */
};

#define for_each_space(each, history) \
	for (struct address_space * (each) = (history)->first; (each); (each) = (each)->next)

struct code_file *mappings_file(struct mappings *history, const char *id, const char *path);

/* The new address space is a copy of @parent, or empty if that is NULL. */
struct address_space *mappings_begin(struct mappings *history, uint64_t time, int pid,
				     const struct address_space *parent);
void mappings_add(struct mappings *history, struct address_space *space, struct mapping mapping);
/* The process has gone, or its mappings are no longer known. */
void mappings_end(struct mappings *history, struct address_space *space, uint64_t time);

/* These give NULL for what is not known. STILL_THERE - 1 asks for the present. */
struct address_space *mappings_space(const struct mappings *history, int pid, uint64_t time);
const struct mapping *space_find(const struct address_space *space, uint64_t address,
				 uint64_t time);

/* Forgets the oldest of the address spaces that ended @before, until the size is within @size. */
void mappings_prune(struct mappings *history, size_t size, uint64_t before);
/* Writes the address spaces that had not ended by @since, as the start of a log. */
void mappings_dump(const struct mappings *history, uint64_t since, FILE *out);

/* A line may say that the log is complete up to a time. Reading gives 0 unless it is the last. */
void mappings_log_horizon(FILE *log, uint64_t time);
uint64_t mappings_read_horizon(int fd, off_t size);

/* Takes in the whole lines of a log that have not been read yet, and passes over damaged ones. */
void mappings_load(struct mappings *history, int fd);
void mappings_clear(struct mappings *history);

#endif
