/* SPDX-License-Identifier: GPL-2.0 */
/* The physical memory of a machine that has stopped. Nothing in it is trusted. */
#ifndef SPOOR_RECOVER_MEMORY_H
#define SPOOR_RECOVER_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The smallest page of any kernel. */
#define FRAME_SIZE 4096

/**
 * struct memory - where it is read from
 * @name: for messages
 * @read: copy bytes from an address; false if any of them is not there
 * @next_frame: raise an address to the next multiple of FRAME_SIZE that may be there; false at the end
 */
struct memory {
	const char *name;
	bool (*read)(struct memory *memory, uint64_t address, void *data, size_t size);
	bool (*next_frame)(struct memory *memory, uint64_t *address);
};

/* kdump.c. A file that is no dump ends the program with a message. */
struct memory *kdump_memory_open(const char *path);
void kdump_memory_close(struct memory *memory);

#endif
