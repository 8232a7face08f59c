/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_DUMP_H
#define SPOOR_DUMP_H

#include <linux/atomic.h>
#include <linux/notifier.h>

#include "abi/spoor_dump.h"
#include "abi/spoor_ioctl.h"
#include "buffer/subbuf.h"
#include "lib/ringbuffer/ring.h"

/**
 * struct spoor_dump - what leads a reader of a memory dump to one session
 * @table: the session's own
 * @cookie: for the tags
 * @serial: of the latest table
 * @clock: keeps the offset in @table right
 * @attachments: each with its table, or with neither
 */
struct spoor_dump {
	struct spoor_subbuf *table;
	u64 cookie;
	atomic64_t serial;
	struct notifier_block clock;
	struct spoor_attached {
		struct spoor_subbuf *content, *table;
	} attachments[SPOOR_NR_ATTACHMENTS];
};

int spoor_dump_init(struct spoor_dump *dump);
void spoor_dump_free(struct spoor_dump *dump);
void spoor_dump_show(struct spoor_dump *dump);
void spoor_dump_hide(struct spoor_dump *dump);
int spoor_dump_attach(struct spoor_dump *dump, const struct spoor_attach *request);

struct spoor_subbuf *spoor_dump_add_ring(struct spoor_dump *dump, const struct ring *ring,
					 u32 nr_subbufs, const u64 *slots,
					 struct spoor_subbuf **subbufs);
void spoor_dump_set_subbuf(struct spoor_subbuf *table, u32 index,
			   const struct spoor_subbuf *subbuf);
void spoor_dump_free_table(struct spoor_subbuf *table);

#endif
