/* SPDX-License-Identifier: GPL-2.0 */
/* What a machine and a call keep for descriptors.c and file_calls.c. */
#ifndef SPOOR_MODEL_FILE_MODEL_H
#define SPOOR_MODEL_FILE_MODEL_H

#include "tools/common/table.h"
#include "tools/common/util.h"

#define NR_CHANGE_TIMES	  1024
#define NR_FILE_ARGUMENTS 3

/* What threads may share. */
enum table_kind {
	TABLE_FILES,
	TABLE_DIRECTORY,
	NR_TABLE_KINDS
};

/* All of a machine's tables of one kind. */
struct fd_tables {
	struct table by_pid; /* struct fd_table *, with no reference */
	/* The latest change, by the descriptor's low bits, in tables that may stand for others too */
	int64_t loose_changes[NR_CHANGE_TIMES];
	int64_t old_changes[NR_CHANGE_TIMES]; /* in those and all that were there before */
};

/* A descriptor from the state, which waits for the time from which it holds. */
struct listed_file {
	enum table_kind kind;
	int pid, fd;
	bool close_on_exec;
	bool unchanged; /* the state before had the same */
	struct file *file;
	int64_t since; /* it holds unless the descriptor has changed after this */
	int64_t due;
};

struct file_model {
	bool followed; /* every event that can make a name stale was to be recorded */
	/* Each set of channels that record one of those events */
	uint64_t *guards;
	size_t nr_guards;
	int64_t lost; /* the latest change by an unknown thread */
	enum {
		BIRTHS_BY_RESULT,
		BIRTHS_BY_FORK,
		BIRTHS_BY_NEW_TASK,
	} births;
	struct fd_tables tables[NR_TABLE_KINDS];

	/* The tables of the latest thread that began an exec and leads no process, and its process */
	struct fd_table *executing[NR_TABLE_KINDS];
	int executing_pid;

	struct listed_file *listed; /* the one that is due next is the last */
	size_t nr_listed;

	/* The threads that are making one which has not been seen: how many, and the sum of their ids */
	unsigned int nr_cloning, cloning;
	bool sees_opens;     /* the usual calls that make descriptors were to be recorded */
	bool sees_clones;    /* every call that makes a thread was to be recorded */
	bool has_namespaces; /* some thread may have children in another PID namespace */
	uint64_t nr_pairs;   /* pipes and pairs of sockets, which are numbered */
};

/* What a call's entry leaves for its exit. */
struct call_files {
	struct file *directory; /* that its path is relative to, or NULL */
	struct file *closed;	/* that it has taken from @closed_fd, or NULL */
	int closed_fd;
	bool closed_on_exec;
	int cloner; /* the id with which it is counted in nr_cloning, or 0 */
	bool passes_files;
	bool returns_fd;		      /* though its result has no such role */
	char *text;			      /* an address or a name, or NULL */
	int64_t arguments[NR_FILE_ARGUMENTS]; /* as its rule lists them; -1 if unknown */
};

#endif
