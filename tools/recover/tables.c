// SPDX-License-Identifier: GPL-2.0
#include <byteswap.h>
#include <stdlib.h>
#include <sys/param.h>

#include "tools/common/util.h"
#include "tools/recover/tables.h"
#include "tools/trace/mover.h"

#define MAX_PAGE_SIZE (256 << 10)
#define VERSION_BITS  8

static uint64_t words_in_page(const struct spoor_dump_tag *tag)
{
	return (tag->page_size - sizeof(*tag)) / sizeof(uint64_t);
}

static bool is_magic(uint64_t word)
{
	return word >> VERSION_BITS == SPOOR_DUMP_MAGIC >> VERSION_BITS;
}

static void look_at_frame(struct dump_scan *scan, struct memory *memory, uint64_t address)
{
	uint64_t words[sizeof(struct spoor_dump_tag) / sizeof(uint64_t)];
	struct table_page page;
	const struct spoor_dump_tag *tag = &page.tag;

	if (!memory->read(memory, address, words, sizeof(words))) {
		scan->nr_unreadable++;
		return;
	}
	page.swapped = is_magic(bswap_64(words[0]));
	for (size_t i = 0; page.swapped && i < ARRAY_SIZE(words); i++)
		words[i] = bswap_64(words[i]);
	memcpy(&page.tag, words, sizeof(words));
	if (!is_magic(tag->magic))
		return;
	if (tag->self != address)
		scan->nr_misplaced++;
	else if (tag->magic != SPOOR_DUMP_MAGIC)
		scan->has_other_version = true;
	else if (tag->page_size >= FRAME_SIZE && tag->page_size <= MAX_PAGE_SIZE &&
		 powerof2(tag->page_size) && address % tag->page_size == 0)
		*APPEND(scan->pages, scan->nr_pages) = page;
}

/* What tells sessions apart, then tables, then pages. */
enum level {
	BY_SESSION = 4,
	BY_TABLE = 7,
	BY_PAGE
};

static int compare(const struct table_page *a, const struct table_page *b, enum level level)
{
	const struct table_page *pages[] = { a, b };
	uint64_t keys[2][BY_PAGE];

	for (int i = 0; i < 2; i++) {
		const struct spoor_dump_tag *tag = &pages[i]->tag;
		const uint64_t key[BY_PAGE] = { tag->session,	   tag->cookie, tag->page_size,
						pages[i]->swapped, tag->serial, tag->type,
						tag->nr_words,	   tag->first };

		memcpy(keys[i], key, sizeof(key));
	}
	for (unsigned int i = 0; i < level; i++)
		if (keys[0][i] != keys[1][i])
			return keys[0][i] < keys[1][i] ? -1 : 1;
	return 0;
}

static int by_page(const void *a, const void *b)
{
	return compare(a, b, BY_PAGE);
}

static size_t count_alike(const struct table_page *first, const struct table_page *end,
			  enum level level)
{
	size_t count = 1;

	while (first + count < end && !compare(first, first + count, level))
		count++;
	return count;
}

/* The session's own table was made first. Without it the others are what an ended one left. */
static void add_session(struct dump_scan *scan, struct memory *memory,
			const struct table_page *page, const struct table_page *end)
{
	struct dump_session *session;

	if (page->tag.type != SPOOR_DUMP_SESSION || page->tag.session != page->tag.self)
		return;
	session = APPEND(scan->sessions, scan->nr_sessions);
	*session = (struct dump_session){ .own = { memory, page++, 1 } };
	while (page < end) {
		size_t count = count_alike(page, end, BY_TABLE);

		*APPEND(session->tables, session->nr_tables) = (struct dump_table){ memory, page,
										    count };
		page += count;
	}
}

/* Looks at the start of every frame. @scan is all zero. */
void dump_scan(struct dump_scan *scan, struct memory *memory)
{
	for (uint64_t address = 0; memory->next_frame(memory, &address); address += FRAME_SIZE)
		look_at_frame(scan, memory, address);
	if (!scan->nr_pages)
		return;
	qsort(scan->pages, scan->nr_pages, sizeof(*scan->pages), by_page);
	for (size_t i = 0, count; i < scan->nr_pages; i += count) {
		count = count_alike(scan->pages + i, scan->pages + scan->nr_pages, BY_SESSION);
		add_session(scan, memory, scan->pages + i, scan->pages + i + count);
	}
}

void dump_scan_clear(struct dump_scan *scan)
{
	while (scan->nr_sessions)
		free(scan->sessions[--scan->nr_sessions].tables);
	free(scan->sessions);
	free(scan->pages);
}

static bool read_number(const struct dump_table *table, uint64_t address, uint64_t *number)
{
	if (!table->memory->read(table->memory, address, number, sizeof(*number)))
		return false;
	if (table->pages->swapped)
		*number = bswap_64(*number);
	return true;
}

bool table_word(const struct dump_table *table, uint64_t index, uint64_t *word)
{
	uint64_t place = index % words_in_page(&table->pages->tag);
	struct table_page wanted = *table->pages;
	const struct table_page *page;

	wanted.tag.first = index - place;
	page = bsearch(&wanted, table->pages, table->nr_pages, sizeof(*page), by_page);
	return page && index < page->tag.nr_words &&
	       read_number(table, page->tag.self + sizeof(page->tag) + place * sizeof(*word), word);
}

bool table_follow(const struct dump_table *table, uint64_t index, uint64_t *number)
{
	uint64_t address;

	return table_word(table, index, &address) && address && read_number(table, address, number);
}

bool table_read(const struct dump_table *table, uint64_t index, void *data, size_t size)
{
	uint64_t address;

	return table_word(table, index, &address) && address &&
	       table->memory->read(table->memory, address, data, size);
}

int table_copy(const struct dump_table *table, uint64_t index, uint64_t size, int fd, off_t offset)
{
	uint64_t page_size = table->pages->tag.page_size;
	char *page = xreallocarray(NULL, page_size, 1);
	int ret = 0;

	for (uint64_t done = 0; !ret && done < size; done += page_size) {
		size_t part = MIN(size - done, page_size);

		ret = table_read(table, index++, page, part) ?
			      write_fully(fd, page, part, &offset) :
			      1;
	}
	free(page);
	return ret;
}
