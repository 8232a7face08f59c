/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_TRACE_MOVER_H
#define SPOOR_TRACE_MOVER_H

#include <stdbool.h>
#include <sys/types.h>

/**
 * struct payload - bytes to be written: some in memory, then some still to be read
 * @head: those in memory
 * @head_size: how many
 * @source: where the rest come from
 * @rest: how many
 */
struct payload {
	const void *head;
	size_t head_size;
	int source;
	size_t rest;
};

/**
 * struct mover - one thread's means of moving bytes between descriptors
 * @pipe: carries pages from one splice to the next; -1 once splice is given up
 * @buffer: for read and write
 */
struct mover {
	int pipe[2];
	char *buffer;
};

int mover_init(struct mover *mover, bool splice);
void mover_destroy(struct mover *mover);
int mover_move(struct mover *mover, const struct payload *payload, int to, off_t *offset);

int read_fully(int fd, void *data, size_t size);
int write_fully(int fd, const void *data, size_t size, off_t *offset);

#endif
