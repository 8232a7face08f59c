// SPDX-License-Identifier: GPL-2.0
/* The memory of a sub-buffer, or of what a dump needs beside: zeroed, near its CPU, and charged to the caller. */
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>
#include <linux/vmstat.h>

#include "module/event.h"
#include "module/limits.h"
#include "subbuf.h"

/* Reclaim, but fail rather than call the OOM killer. */
#define SUBBUF_GFP (GFP_KERNEL_ACCOUNT | __GFP_RETRY_MAYFAIL | __GFP_NOWARN | __GFP_ZERO)

/* The pages of all sub-buffers. */
static atomic_long_t nr_mapped;

/* A 32-bit kernel has little room for mappings, and cannot even load a module without some. */
static bool can_map(u64 pages)
{
	return IS_ENABLED(CONFIG_64BIT) ||
	       pages + atomic_long_read(&nr_mapped) <= PFN_DOWN(VMALLOC_END - VMALLOC_START) / 2;
}

/* Pages that the kernel counts as available, yet does not give for its own use. */
static u64 unusable_pages(void)
{
	u64 pages = global_zone_page_state(NR_FREE_CMA_PAGES);
#ifdef CONFIG_HIGHMEM
	struct zone *high = &NODE_DATA(0)->node_zones[ZONE_HIGHMEM];

	pages += zone_page_state(high, NR_FREE_PAGES) + zone_page_state(high, NR_ZONE_ACTIVE_FILE) +
		 zone_page_state(high, NR_ZONE_INACTIVE_FILE);
#endif
	return pages;
}

/* Return: whether we can take so much, and not leave the next comer to the OOM killer. */
bool spoor_memory_suffices(u64 bytes)
{
	u64 pages = bytes >> PAGE_SHIFT;
	u64 reserve = min_t(u64, max_t(u64, bytes, SPOOR_LEAST_RESERVE) >> PAGE_SHIFT,
			    totalram_pages() / SPOOR_RESERVE_PARTS);

	return can_map(pages) && pages + unusable_pages() + reserve < si_mem_available();
}

/* Pages that a pipe or a socket still holds live on until it lets go. */
void spoor_subbuf_free(struct spoor_subbuf *subbuf)
{
	if (!subbuf)
		return;
	vunmap(subbuf->data);
	atomic_long_sub(subbuf->nr_pages, &nr_mapped);
	for (unsigned int i = 0; i < subbuf->nr_pages; i++)
		put_page(subbuf->pages[i]);
	kvfree(subbuf);
	cond_resched();
}

/* Return: a sub-buffer of @size bytes for @cpu, or NULL. */
struct spoor_subbuf *spoor_subbuf_alloc(size_t size, int cpu)
{
	unsigned int nr_pages = size >> PAGE_SHIFT;
	struct spoor_subbuf *subbuf;

	subbuf = kvmalloc(struct_size(subbuf, pages, nr_pages), SUBBUF_GFP);
	if (!subbuf)
		return NULL;

	while (subbuf->nr_pages < nr_pages && !fatal_signal_pending(current)) {
		struct page *page = alloc_pages_node(cpu_to_node(cpu), SUBBUF_GFP, 0);

		if (!page)
			break;
		subbuf->pages[subbuf->nr_pages++] = page;
		cond_resched();
	}
	atomic_long_add(subbuf->nr_pages, &nr_mapped);
	if (subbuf->nr_pages == nr_pages)
		subbuf->data = vmap(subbuf->pages, nr_pages, VM_MAP, PAGE_KERNEL);
	if (subbuf->data)
		return subbuf;
	spoor_subbuf_free(subbuf);
	return NULL;
}

/*
 * Return: whether anybody may still read it. The pipe's word is not enough: tee()
 * and sockets take references of their own, and keep them after it has let go.
 */
bool spoor_subbuf_is_lent(struct spoor_subbuf *subbuf)
{
	while (subbuf->nr_lent && page_count(subbuf->pages[subbuf->nr_lent - 1]) == 1)
		subbuf->nr_lent--;
	return subbuf->nr_lent;
}
