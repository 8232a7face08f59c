// SPDX-License-Identifier: GPL-2.0
/* Leaves a child behind whose pages pass for a session's tables, but for their addresses. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "abi/spoor_dump.h"

#define NR_PAGES 4096
#define GUESS	 (100 << 20)

int main(void)
{
	size_t size = getpagesize();
	char *pages = mmap(NULL, NR_PAGES * size, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pages == MAP_FAILED) {
		perror("lookalike");
		return 1;
	}
	for (size_t i = 0; i < NR_PAGES; i++)
		*(struct spoor_dump_tag *)(pages + i * size) = (struct spoor_dump_tag){
			.magic = SPOOR_DUMP_MAGIC,
			.self = GUESS + i * size,
			.session = GUESS + i / 2 * 2 * size,
			.page_size = size,
			.type = i % 2 ? SPOOR_DUMP_RING : SPOOR_DUMP_SESSION,
			.serial = i % 2 + 1,
			.nr_words = SPOOR_DUMP_SLOTS,
		};
	if (!fork())
		pause();
	return 0;
}
