/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_MEMORY_H
#define SPOOR_MEMORY_H

#include <linux/atomic.h>
#include <linux/gfp.h>

/* Zeroed and charged to the caller. It reclaims, but fails rather than call the OOM killer. */
#define SPOOR_GFP (GFP_KERNEL_ACCOUNT | __GFP_RETRY_MAYFAIL | __GFP_NOWARN | __GFP_ZERO)

/* The pages of all sub-buffers, which take room in the vmalloc area. */
extern atomic_long_t spoor_mapped_pages;

bool spoor_memory_suffices(u64 bytes);
void *spoor_vzalloc(size_t size);
unsigned long *spoor_alloc_pid_bitmap(void);

#endif
