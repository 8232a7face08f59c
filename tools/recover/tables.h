/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the tables of abi/spoor_dump.h in a memory, and reads their words. */
#ifndef SPOOR_RECOVER_TABLES_H
#define SPOOR_RECOVER_TABLES_H

#include <sys/types.h>

#include "abi/spoor_dump.h"
#include "tools/recover/memory.h"

/* One page of a table, with its tag in this machine's byte order. */
struct table_page {
	struct spoor_dump_tag tag;
	bool swapped;
};

/* Those pages of one table that were found, in their order. There is at least one. */
struct dump_table {
	struct memory *memory;
	const struct table_page *pages;
	size_t nr_pages;
};

/* A session that was running. Its other tables are in the order in which they were made. */
struct dump_session {
	struct dump_table own, *tables;
	size_t nr_tables;
};

/**
 * struct dump_scan - what a memory holds
 * @sessions: those that were running
 * @nr_sessions: how many
 * @nr_unreadable: frames that the dump lists and cannot give
 * @nr_misplaced: tags with a wrong address: copies, or the failed guesses of a forger
 * @has_other_version: some page has the tag of another version
 * @pages: of all tables
 * @nr_pages: how many
 */
struct dump_scan {
	struct dump_session *sessions;
	size_t nr_sessions;
	uint64_t nr_unreadable, nr_misplaced;
	bool has_other_version;
	struct table_page *pages;
	size_t nr_pages;
};

void dump_scan(struct dump_scan *scan, struct memory *memory);
void dump_scan_clear(struct dump_scan *scan);

/* These three return false if the word or the bytes are not there. */
bool table_word(const struct dump_table *table, uint64_t index, uint64_t *word);
/* Reads the 64-bit number whose address is the word @index. */
bool table_follow(const struct dump_table *table, uint64_t index, uint64_t *number);
/* Reads @size bytes at the address that is the word @index. */
bool table_read(const struct dump_table *table, uint64_t index, void *data, size_t size);

/**
 * table_copy() - write to a file from the pages that a table lists
 * @table: the table
 * @index: of the word with the first page's address
 * @size: in bytes
 * @fd: the file
 * @offset: in it
 *
 * Return: 0, 1 if a page is not there, or a negative errno.
 */
int table_copy(const struct dump_table *table, uint64_t index, uint64_t size, int fd, off_t offset);

#endif
