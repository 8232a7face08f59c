/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A table of descriptors, as threads share it. A working directory is shared and copied by the same
 * rules, so it is kept as descriptor 0 of a table of its own.
 */
#ifndef SPOOR_MODEL_FD_TABLE_H
#define SPOOR_MODEL_FD_TABLE_H

#include "tools/model/file.h"

struct descriptor {
	int fd;
	bool used; /* the slot is taken, though the descriptor may be closed */
	bool close_on_exec;
	struct file *file; /* NULL if it is closed, or its file is not known */
	int64_t since;	   /* its latest change */
};

struct fd_table {
	unsigned int references;
	int pid;	   /* of the process that it belongs to, or 0 */
	bool loose;	   /* it is not known which other threads have the same table */
	bool apart;	   /* it is loose, and not the table of its thread's process */
	bool ended;	   /* its process is exiting */
	bool has_io_uring; /* which may close its descriptors unseen */
	int64_t born;	   /* the fork or exec that made it, or else ALWAYS */

	/* When close_range() last ran, and the lowest descriptor that it has ever covered */
	int64_t range_changed;
	unsigned int range_first;

	struct descriptor *slots;
	unsigned int size, count;
};

#define for_each_descriptor(each, table)                  \
	for (struct descriptor * (each) = (table)->slots; \
	     (each) && (each) < (table)->slots + (table)->size; (each)++)

/* Returns the slot that has the descriptor or would take it. The table has at least one slot. */
static inline struct descriptor *fd_table_slot(const struct fd_table *table, int fd)
{
	unsigned int index = (uint32_t)fd * 0x9e3779b1ULL >> 16;

	for (;; index++) {
		struct descriptor *slot = &table->slots[index & (table->size - 1)];

		if (!slot->used || slot->fd == fd)
			return slot;
	}
}

/* Returns NULL for one that has never changed. */
static inline struct descriptor *fd_table_find(const struct fd_table *table, int fd)
{
	struct descriptor *slot = table->size ? fd_table_slot(table, fd) : NULL;

	return slot && slot->used ? slot : NULL;
}

/* An empty table, with one reference. */
struct fd_table *fd_table_new(int64_t born);
void fd_table_free(struct fd_table *table);

/* Takes a reference of its own to @file, which may be NULL. */
void fd_table_set(struct fd_table *table, int fd, const struct file *file, bool close_on_exec,
		  int64_t since);

#endif
