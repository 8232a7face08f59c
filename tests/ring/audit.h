/* SPDX-License-Identifier: GPL-2.0 */
/* What every test expects of the packets that it takes. A record's id is its size. */
#ifndef RING_AUDIT_H
#define RING_AUDIT_H

#include "lib/ringbuffer/ring.h"

#define STREAM_ID 7
#define RING_CPU  3

#define HEADER_SIZE   sizeof(struct spoor_packet)
#define EXTENDED_SIZE sizeof(struct spoor_extended_header)

#define ARRAY_SIZE(array)	  (sizeof(array) / sizeof(*(array)))
#define REQUIRE(truth, complaint) (likely(truth) ? (void)0 : violation(complaint))

/* The packets taken so far. */
struct audit {
	struct spoor_packet peeked; /* the header of what has been seen of the open packet */
	u64 nr_peeks; /* that saw a packet grow, so that only PEEK ordered its new records */
	u64 next, time, read, overwritten, dropped, packets_lost;
};

/* Each program brings these three. */
u64 read_clock(void);
__attribute__((noreturn)) void violation(const char *complaint);
void audit_record(const char *fields, size_t size, u64 time);

void audit_packet(struct audit *audit, const struct ring *ring, const struct spoor_packet *packet);
bool audit_peek(struct audit *audit, const struct ring *ring);
void audit_drain(struct audit *audit, struct ring *ring);
void audit_finish(struct audit *audit, struct ring *ring, u64 made, u64 dropped);
struct ring *ring_create(u32 subbuf_size, u32 nr_subbufs, const atomic_t *hold);

#endif
