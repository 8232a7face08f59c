/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_RECORD_USER_CODE_H
#define SPOOR_RECORD_USER_CODE_H

#include "tools/common/format.h"
#include "tools/record/binaries.h"
#include "tools/record/jit_maps.h"
#include "tools/record/series.h"

/* The most descriptors that it opens while tracing runs, beside one for each CPU that comes. */
#define USER_CODE_FILES (MAX_OPEN_BINARIES + MAX_JIT_MAPS + 4)

/**
 * struct user_code - all that a reader needs, beside the records, to unwind and name user stacks
 * @session: of the recording; NULL unless it has user stacks
 * @command: the process that is followed from its exec on, or 0
 * @events: the changes to processes' mappings
 * @history: the mappings of the processes in scope
 * @log: the changes that the continuous trace lacks
 * @needs_rescan: some changes are missing, so the history must begin again from /proc
 * @store: the copies of @binaries and @jit_maps
 * @binaries: the files that are mapped
 * @jit_maps: the names of generated code
 */
struct user_code {
	const struct session *session;
	pid_t command;
	struct mmap_events events;
	struct mappings history;
	struct scratch log;
	bool needs_rescan;
	struct code_store store;
	struct binaries binaries;
	struct jit_maps jit_maps;
};

/* Without user_code_init(), the other five do nothing. */
void user_code_init(struct user_code *code, const struct session *session, pid_t command);
void user_code_start(struct user_code *code, struct trace_output *output, struct mover *mover);
void user_code_update(struct user_code *code, struct series *continuous);
void user_code_sweep(struct user_code *code, struct series *continuous);
void user_code_begin_trace(struct user_code *code, struct series *series);
void user_code_finish_trace(struct user_code *code, struct series *series);

/* Return: the text of a .mappings for the time from @since on, until the next call. */
const char *user_code_dump(struct user_code *code, uint64_t since, size_t *size);

static inline int user_code_fd(const struct user_code *code)
{
	return code->session ? code->events.epoll : -1;
}

#endif
