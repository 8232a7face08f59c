// SPDX-License-Identifier: GPL-2.0
/* Large allocations, which must fail before they bring the machine near the OOM killer. */
#include <linux/mm.h>
#include <linux/threads.h>
#include <linux/vmalloc.h>
#include <linux/vmstat.h>

#include "limits.h"
#include "memory.h"

atomic_long_t spoor_mapped_pages;

/* A 32-bit kernel has little room for mappings, and cannot even load a module without some. */
static bool can_map(u64 pages)
{
	return IS_ENABLED(CONFIG_64BIT) || pages + atomic_long_read(&spoor_mapped_pages) <=
						   PFN_DOWN(VMALLOC_END - VMALLOC_START) / 2;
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

/* Return: whether taking @bytes would leave the reserve that limits.h describes. */
bool spoor_memory_suffices(u64 bytes)
{
	u64 pages = bytes >> PAGE_SHIFT;
	u64 reserve = min_t(u64, max_t(u64, bytes, SPOOR_LEAST_RESERVE) >> PAGE_SHIFT,
			    totalram_pages() / SPOOR_RESERVE_PARTS);

	return can_map(pages) && pages + unusable_pages() + reserve < si_mem_available();
}

/* Return: zeroed memory for vfree(), or NULL if it would not leave the reserve. */
void *spoor_vzalloc(size_t size)
{
	return spoor_memory_suffices(size) ? __vmalloc(size, SPOOR_GFP) : NULL;
}

/* Return: a clear bit for each possible pid, for vfree(); or NULL. */
unsigned long *spoor_alloc_pid_bitmap(void)
{
	return __vmalloc(PID_MAX_LIMIT / BITS_PER_BYTE, SPOOR_GFP);
}
