/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_SUBBUF_H
#define SPOOR_SUBBUF_H

#include <linux/mm_types.h>

/**
 * struct spoor_subbuf - single pages, mapped in a row
 * @data: the mapping
 * @nr_pages: in it
 * @nr_lent: how many of the first pages a pipe may have been given
 * @pages: in the order of the mapping
 */
struct spoor_subbuf {
	void *data;
	unsigned int nr_pages;
	unsigned int nr_lent;
	struct page *pages[];
};

struct spoor_subbuf *spoor_subbuf_alloc(size_t size, int cpu);
void spoor_subbuf_free(struct spoor_subbuf *subbuf);
bool spoor_subbuf_is_lent(struct spoor_subbuf *subbuf);

#endif
