/* SPDX-License-Identifier: GPL-2.0 */
/* What a system call does to descriptors, and the steps that such rules share. */
#ifndef SPOOR_MODEL_FILE_RULE_H
#define SPOOR_MODEL_FILE_RULE_H

#include "tools/model/descriptors.h"
#include "tools/model/socket.h"

#define UNKNOWN	   (-1)
#define ON_EXEC	   FLAG_CLOSE_ON_EXEC
#define ALWAYS_SET UINT32_MAX

/* A table of these ends with an empty one. An exit is followed only if its entry is sure. */
struct file_rule {
	const char *calls;
	void (*leave)(const struct event *event, const struct call *call, int result);
	const char *arguments[NR_FILE_ARGUMENTS]; /* patterns for the entry's fields */
	uint32_t close_on_exec;			  /* that bit of the first argument */
	const char *name;			  /* of the files that it makes */
	void (*enter)(const struct event *event, struct call *call);
};

/* A rule, with the fields of one kind of event. */
struct file_binding {
	const struct file_rule *rule;
	const struct field *arguments[NR_FILE_ARGUMENTS];
	const struct field *text, *fds; /* the first text, and an array of descriptors */
	struct socket_fields socket;
};

static inline bool closes_on_exec(const struct event *event, const struct call *call)
{
	uint32_t bit = event->kind->file_binding->rule->close_on_exec;

	return bit == ALWAYS_SET || call->files.arguments[0] & bit;
}

/* Takes the reference to @file over, which may be NULL. */
static inline void install(const struct event *event, const struct call *call, int fd,
			   struct file *file)
{
	descriptors_set(event, TABLE_FILES, fd, file, closes_on_exec(event, call));
	file_put(file);
}

/* A name from a later state holds only from here on, even if the descriptor has none now. */
static inline void touch(const struct event *event, int fd, int close_on_exec)
{
	const struct descriptor *old = descriptors_find(event, TABLE_FILES, fd);

	descriptors_set(event, TABLE_FILES, fd, old ? old->file : NULL,
			close_on_exec == UNKNOWN ? old && old->close_on_exec : close_on_exec);
}

#endif
