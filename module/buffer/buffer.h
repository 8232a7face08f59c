/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_BUFFER_H
#define SPOOR_BUFFER_H

#include "lib/ringbuffer/ring.h"
#include "module/limits.h"
#include "subbuf.h"
#include "module/wakeup.h"

struct spoor_channel;

/**
 * struct spoor_buffer - one CPU's ring in one channel, with its memory
 * @ring: what the probes write to
 * @subbufs: behind the ring's addresses, index for index
 * @table: leads to both in a memory dump
 * @wakeup: for the reader
 * @has_reader: a stream is open
 * @packet: what the reader took last, or NULL
 * @position: how much of that it has delivered
 * @last: the packet that reports the final drops
 * @lent: spares that were set aside until their pages come back, oldest first
 */
struct spoor_buffer {
	struct ring ring;
	struct spoor_subbuf **subbufs;
	struct spoor_subbuf *table;
	struct spoor_wakeup wakeup;

	/* The reader's */
	atomic_t has_reader;
	struct spoor_subbuf *packet;
	size_t position;
	struct spoor_subbuf *last;
	struct spoor_subbuf *lent[SPOOR_MAX_LENT_SUBBUFS];
};

int spoor_buffers_init(void);
void spoor_buffers_exit(void);

int spoor_buffers_create(struct spoor_channel *channel);
void spoor_buffers_destroy(struct spoor_channel *channel);
void spoor_buffers_flush(struct spoor_channel *channel);
void spoor_buffers_wake(struct spoor_channel *channel);

void spoor_buffer_flush(struct spoor_buffer *buffer);
void spoor_buffer_set_wakeups(struct spoor_buffer *buffer, bool wanted);
struct spoor_subbuf *spoor_buffer_take(struct spoor_buffer *buffer, bool ended);

#endif
