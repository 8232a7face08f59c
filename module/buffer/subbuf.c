// SPDX-License-Identifier: GPL-2.0
/* Single pages that are mapped in a row, for a ring's sub-buffer or for a dump's table or file. */
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "module/memory.h"
#include "subbuf.h"

/* Pages that a pipe or a socket still holds live on until it lets go. */
void spoor_subbuf_free(struct spoor_subbuf *subbuf)
{
	if (!subbuf)
		return;
	vunmap(subbuf->data);
	atomic_long_sub(subbuf->nr_pages, &spoor_mapped_pages);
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

	subbuf = kvmalloc(struct_size(subbuf, pages, nr_pages), SPOOR_GFP);
	if (!subbuf)
		return NULL;

	while (subbuf->nr_pages < nr_pages && !fatal_signal_pending(current)) {
		struct page *page = alloc_pages_node(cpu_to_node(cpu), SPOOR_GFP, 0);

		if (!page)
			break;
		subbuf->pages[subbuf->nr_pages++] = page;
		cond_resched();
	}
	atomic_long_add(subbuf->nr_pages, &spoor_mapped_pages);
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
