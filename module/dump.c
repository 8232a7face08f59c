// SPDX-License-Identifier: GPL-2.0
/*
 * The tables of abi/spoor_dump.h. They are kept right at all times, since a machine that
 * hangs runs nothing, and one that has a kdump kernel runs no notifier. No probe touches them.
 */
#include <linux/mm.h>
#include <linux/pvclock_gtod.h>
#include <linux/random.h>
#include <linux/timekeeper_internal.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

#include "dump.h"
#include "memory.h"

#define WORDS_IN_PAGE ((PAGE_SIZE - sizeof(struct spoor_dump_tag)) / sizeof(u64))

static u64 page_address_of(const struct spoor_subbuf *memory, unsigned int page)
{
	return PFN_PHYS(page_to_pfn(memory->pages[page]));
}

/* For memory from kvmalloc() or alloc_percpu(). */
static u64 address_of(const void *word)
{
	if (is_vmalloc_addr(word))
		return PFN_PHYS(vmalloc_to_pfn(word)) + offset_in_page(word);
	return __pa(word);
}

static struct spoor_dump_tag *tag_of(const struct spoor_subbuf *table, unsigned int page)
{
	return table->data + page * PAGE_SIZE;
}

static u64 *word_of(const struct spoor_subbuf *table, size_t index)
{
	return (u64 *)(tag_of(table, index / WORDS_IN_PAGE) + 1) + index % WORDS_IN_PAGE;
}

/* Return: a table that no reader finds yet, or NULL. */
static struct spoor_subbuf *alloc_table(struct spoor_dump *dump, enum spoor_dump_type type,
					size_t nr_words)
{
	size_t size = DIV_ROUND_UP(nr_words, WORDS_IN_PAGE) * PAGE_SIZE;
	struct spoor_subbuf *table = spoor_subbuf_alloc(size, raw_smp_processor_id());
	u64 serial = atomic64_inc_return(&dump->serial);

	for (unsigned int page = 0; table && page < table->nr_pages; page++)
		*tag_of(table, page) = (struct spoor_dump_tag){
			.self = page_address_of(table, page),
			.session = page_address_of(dump->table ?: table, 0),
			.cookie = dump->cookie,
			.page_size = PAGE_SIZE,
			.type = type,
			.serial = serial,
			.nr_words = nr_words,
			.first = page * WORDS_IN_PAGE,
		};
	return table;
}

/* A CPU that has stopped has done its stores in their order, so only the compiler needs telling. */
static void set_magic(struct spoor_subbuf *table, u64 magic)
{
	barrier();
	for (unsigned int page = 0; page < table->nr_pages; page++)
		WRITE_ONCE(tag_of(table, page)->magic, magic);
}

static void set_pages(struct spoor_subbuf *table, size_t first, const struct spoor_subbuf *memory)
{
	WRITE_ONCE(*word_of(table, first), 0);
	for (unsigned int page = memory->nr_pages; page--;)
		WRITE_ONCE(*word_of(table, first + page), page_address_of(memory, page));
}

/* Before the memory that it leads to is freed. */
void spoor_dump_free_table(struct spoor_subbuf *table)
{
	if (table)
		set_magic(table, 0);
	spoor_subbuf_free(table);
}

/* Before a ring gets another sub-buffer under this index. */
void spoor_dump_set_subbuf(struct spoor_subbuf *table, u32 index, const struct spoor_subbuf *subbuf)
{
	size_t first = SPOOR_DUMP_SLOTS + *word_of(table, SPOOR_DUMP_NR_SUBBUFS);

	set_pages(table, first + (size_t)index * subbuf->nr_pages, subbuf);
}

/**
 * spoor_dump_add_ring() - make the table of a ring that is about to get its memory
 * @dump: the session's
 * @ring: after ring_init()
 * @nr_subbufs: how many slots it will have
 * @slots: the array that ring_populate() will be given
 * @subbufs: one more than @nr_subbufs
 *
 * Return: the table, or NULL.
 */
struct spoor_subbuf *spoor_dump_add_ring(struct spoor_dump *dump, const struct ring *ring,
					 u32 nr_subbufs, const u64 *slots,
					 struct spoor_subbuf **subbufs)
{
	const u64 words[SPOOR_DUMP_SLOTS] = {
		[SPOOR_DUMP_STREAM_ID] = ring->stream_id,
		[SPOOR_DUMP_CPU] = ring->cpu,
		[SPOOR_DUMP_SUBBUF_SIZE] = ring->subbuf_size,
		[SPOOR_DUMP_NR_SUBBUFS] = nr_subbufs,
		[SPOOR_DUMP_HEAD] = address_of(&ring->head),
		[SPOOR_DUMP_INTERRUPTED] = address_of(&ring->interrupted),
		[SPOOR_DUMP_PRODUCED] = address_of(&ring->produced),
		[SPOOR_DUMP_DROPPED] = address_of(&ring->dropped),
		[SPOOR_DUMP_LAST] = address_of(&ring->last),
		[SPOOR_DUMP_NEST] = address_of(&ring->nest),
	};
	size_t nr_pages = (size_t)(nr_subbufs + 1) * subbufs[0]->nr_pages;
	struct spoor_subbuf *table;

	table = alloc_table(dump, SPOOR_DUMP_RING, SPOOR_DUMP_SLOTS + nr_subbufs + nr_pages);
	if (!table)
		return NULL;
	memcpy(word_of(table, 0), words, sizeof(words));
	for (u32 i = 0; i < nr_subbufs; i++)
		*word_of(table, SPOOR_DUMP_SLOTS + i) = address_of(&slots[i]);
	for (u32 i = 0; i <= nr_subbufs; i++) {
		spoor_dump_set_subbuf(table, i, subbufs[i]);
		cond_resched();
	}
	set_magic(table, SPOOR_DUMP_MAGIC);
	return table;
}

static void free_attached(struct spoor_attached *attached)
{
	spoor_dump_free_table(attached->table);
	spoor_subbuf_free(attached->content);
}

static int copy_attachment(struct spoor_dump *dump, struct spoor_attached *copy,
			   const struct spoor_attach *request)
{
	if (!spoor_memory_suffices(request->length))
		return -ENOMEM;
	copy->content = spoor_subbuf_alloc(PAGE_ALIGN(request->length), raw_smp_processor_id());
	if (!copy->content)
		return -ENOMEM;
	if (copy_from_user(copy->content->data, u64_to_user_ptr(request->data), request->length))
		return -EFAULT;
	copy->table = alloc_table(dump, SPOOR_DUMP_ATTACHMENT,
				  SPOOR_DUMP_PAGES + copy->content->nr_pages);
	if (!copy->table)
		return -ENOMEM;

	*word_of(copy->table, SPOOR_DUMP_KIND) = request->kind;
	*word_of(copy->table, SPOOR_DUMP_LENGTH) = request->length;
	set_pages(copy->table, SPOOR_DUMP_PAGES, copy->content);
	set_magic(copy->table, SPOOR_DUMP_MAGIC);
	return 0;
}

/* SPOOR_ATTACH, under the session's lock. The old copy goes only once the new one is whole. */
int spoor_dump_attach(struct spoor_dump *dump, const struct spoor_attach *request)
{
	struct spoor_attached copy = {};
	int err;

	if (request->kind >= SPOOR_NR_ATTACHMENTS)
		return -EINVAL;
	if (request->length > SPOOR_MAX_ATTACHMENT)
		return -E2BIG;
	err = request->length ? copy_attachment(dump, &copy, request) : 0;
	if (!err)
		swap(copy, dump->attachments[request->kind]);
	free_attached(&copy);
	return err;
}

static int on_clock_update(struct notifier_block *block, unsigned long was_set, void *data)
{
	struct spoor_dump *dump = container_of(block, struct spoor_dump, clock);
	const struct timekeeper *timekeeper = data;

	WRITE_ONCE(*word_of(dump->table, SPOOR_DUMP_CLOCK_OFFSET),
		   ktime_to_ns(timekeeper->offs_real));
	return NOTIFY_OK;
}

/* As the session starts. Registering cannot fail, and calls on_clock_update() at once. */
void spoor_dump_show(struct spoor_dump *dump)
{
	dump->clock.notifier_call = on_clock_update;
	pvclock_gtod_register_notifier(&dump->clock);
	set_magic(dump->table, SPOOR_DUMP_MAGIC);
}

/* As it stops, if it has started. */
void spoor_dump_hide(struct spoor_dump *dump)
{
	set_magic(dump->table, 0);
	pvclock_gtod_unregister_notifier(&dump->clock);
}

/* Return: 0 or -ENOMEM. */
int spoor_dump_init(struct spoor_dump *dump)
{
	dump->cookie = get_random_u64();
	dump->table = alloc_table(dump, SPOOR_DUMP_SESSION, SPOOR_DUMP_SESSION_WORDS);
	return dump->table ? 0 : -ENOMEM;
}

void spoor_dump_free(struct spoor_dump *dump)
{
	for (int kind = 0; kind < SPOOR_NR_ATTACHMENTS; kind++)
		free_attached(&dump->attachments[kind]);
	spoor_dump_free_table(dump->table);
}
