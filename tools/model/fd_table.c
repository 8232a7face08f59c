// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <stdlib.h>

#include "tools/model/fd_table.h"

#define MIN_SLOTS 4

struct fd_table *fd_table_new(int64_t born)
{
	struct fd_table *table = xcalloc(1, sizeof(*table));

	table->references = 1;
	table->born = born;
	table->range_first = UINT_MAX;
	return table;
}

static void release(const struct fd_table *table, const struct descriptor *slot)
{
	struct file_end *end = slot->file ? slot->file->end : NULL;

	for (unsigned int i = 0; end && i < end->nr_holders; i++) {
		struct end_holder *holder = &end->holders[i];

		if (holder->table == table && holder->fd == slot->fd) {
			memmove(holder, holder + 1, (--end->nr_holders - i) * sizeof(*holder));
			break;
		}
	}
	file_put(slot->file);
}

void fd_table_free(struct fd_table *table)
{
	for_each_descriptor(each, table)
		release(table, each);
	free(table->slots);
	free(table);
}

static void grow(struct fd_table *table)
{
	struct fd_table old = *table;

	table->size = old.size ? 4 * old.size : MIN_SLOTS;
	table->slots = xcalloc(table->size, sizeof(*table->slots));
	for_each_descriptor(each, &old)
		if (each->used)
			*fd_table_slot(table, each->fd) = *each;
	free(old.slots);
}

void fd_table_set(struct fd_table *table, int fd, const struct file *file, bool close_on_exec,
		  int64_t since)
{
	struct descriptor *slot = fd_table_find(table, fd);
	struct file *kept = file_get(file);

	if (slot) {
		release(table, slot);
	} else {
		if (4 * ++table->count > 3 * table->size)
			grow(table);
		slot = fd_table_slot(table, fd);
	}
	*slot = (struct descriptor){ fd, true, close_on_exec, kept, since };
	if (kept && kept->end && kept->end->nr_holders < MAX_END_HOLDERS)
		kept->end->holders[kept->end->nr_holders++] = (struct end_holder){ table, fd };
}
