/* SPDX-License-Identifier: GPL-2.0 */
/* Which threads have which descriptors, and whether a descriptor's name can still be trusted. */
#ifndef SPOOR_MODEL_DESCRIPTORS_H
#define SPOOR_MODEL_DESCRIPTORS_H

#include "tools/model/fd_table.h"
#include "tools/model/machine.h"

/* As Linux numbers them, whatever the machine that reads. */
#define FLAG_CLOSE_ON_EXEC 02000000
#define FD_WORKING	   (-100)

#define IO_URING_NAME "anon_inode:[io_uring]"

/* Works out from the events that are declared whether descriptors can be followed. */
void descriptors_learn(struct machine *machine);
/* Follows machine_end_thread() for every thread. */
void descriptors_clear(struct machine *machine);

/* Since when no change to any descriptor can have been missed, or NEVER. */
int64_t descriptors_whole_since(const struct machine *machine);

/* Makes the table if the thread has none. */
struct fd_table *descriptors_table(struct machine *machine, struct thread *thread,
				   enum table_kind kind);

/* A descriptor of the event's thread whose file is known, or NULL. */
const struct descriptor *descriptors_find(const struct event *event, enum table_kind kind, int fd);

/* The directory that a path of the event is relative to, or NULL. */
const struct file *descriptors_directory(const struct event *event, const struct field *path);

/* The latest time at which a descriptor may have changed, by the events so far; or ALWAYS. */
int64_t descriptors_last_change(const struct machine *machine, const struct thread *thread,
				enum table_kind kind, int fd);

/* These change the descriptors of the event's thread. @file may be NULL, and stays the caller's. */
void descriptors_set(const struct event *event, enum table_kind kind, int fd,
		     const struct file *file, bool close_on_exec);
void descriptors_close_range(const struct event *event, unsigned int first, unsigned int last,
			     bool on_exec);
void descriptors_unshare(const struct event *event, enum table_kind kind);
void descriptors_begin_exec(const struct event *event);
void descriptors_exec(const struct event *event);

/* Gives a new thread its tables, by the flags of clone(). Nothing is known if those are negative. */
void descriptors_inherit(struct machine *machine, struct thread *parent, struct thread *child,
			 int64_t flags, int64_t time);

/* Takes in a thread of the state. */
void descriptors_state(const struct event *event);

/* Gives the processes those of the listed files that are due before @time. */
void descriptors_take_listed(struct machine *machine, int64_t time);
void descriptors_drop_listed(struct machine *machine);

/* Each of these releases what the one before it does, and more. */
void descriptors_end_clone(struct machine *machine, struct call *call);
void descriptors_end_call(struct machine *machine, struct call *call);
void descriptors_end_thread(struct machine *machine, struct thread *thread);

#endif
