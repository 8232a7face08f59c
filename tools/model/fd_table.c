// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <stdlib.h>

#include "tools/model/fd_table.h"

#define MIN_PLACES 4

struct fd_table *fd_table_new(int64_t born)
{
	struct fd_table *table = xcalloc(1, sizeof(*table));

	table->references = 1;
	table->born = born;
	table->swept_from = UINT_MAX;
	return table;
}

static void release(const struct fd_table *table, const struct descriptor *place)
{
	struct file_end *end = place->file ? place->file->end : NULL;

	for (unsigned int i = 0; end && i < end->nr_holders; i++) {
		struct end_holder *holder = &end->holders[i];

		if (holder->table == table && holder->fd == place->fd) {
			memmove(holder, holder + 1, (--end->nr_holders - i) * sizeof(*holder));
			break;
		}
	}
	file_put(place->file);
}

void fd_table_free(struct fd_table *table)
{
	for_each_descriptor(each, table)
		release(table, each);
	free(table->places);
	free(table);
}

static void grow(struct fd_table *table)
{
	struct fd_table old = *table;

	table->size = old.size ? 4 * old.size : MIN_PLACES;
	table->places = xcalloc(table->size, sizeof(*table->places));
	for_each_descriptor(each, &old)
		if (each->used)
			*fd_table_place(table, each->fd) = *each;
	free(old.places);
}

void fd_table_set(struct fd_table *table, int fd, const struct file *file, bool close_on_exec,
		  int64_t since)
{
	struct descriptor *place = fd_table_find(table, fd);
	struct file *kept = file_get(file);

	if (place) {
		release(table, place);
	} else {
		if (4 * ++table->count > 3 * table->size)
			grow(table);
		place = fd_table_place(table, fd);
	}
	*place = (struct descriptor){ fd, true, close_on_exec, kept, since };
	if (kept && kept->end && kept->end->nr_holders < MAX_END_HOLDERS)
		kept->end->holders[kept->end->nr_holders++] = (struct end_holder){ table, fd };
}
