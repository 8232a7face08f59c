/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * How a running session is found in a dump of physical memory.
 *
 * The module keeps *tables* of 64-bit words in the kernel's byte order. Each page of a table
 * begins with a tag, so a reader looks at the start of every page and needs no symbol and no page
 * table. All addresses are physical. A table that is freed loses its tags first.
 */
#ifndef SPOOR_ABI_DUMP_H
#define SPOOR_ABI_DUMP_H

#include <linux/types.h>

/* Its low byte is the version of all that this file describes. */
#define SPOOR_DUMP_MAGIC 0xf773706f6f72da01ULL

enum spoor_dump_type {
	SPOOR_DUMP_SESSION,
	SPOOR_DUMP_RING,
	SPOOR_DUMP_ATTACHMENT,
};

/**
 * struct spoor_dump_tag - begins a page, whose rest holds words of a table
 * @magic: SPOOR_DUMP_MAGIC
 * @self: the page's address, which is wrong in any copy of it
 * @session: the address of the session's table, which has one page
 * @cookie: random, and the same in all the session's tables
 * @page_size: the kernel's
 * @type: enum spoor_dump_type
 * @serial: numbers the session's tables as they are made
 * @nr_words: in the whole table
 * @first: the index of this page's first word
 */
struct spoor_dump_tag {
	__u64 magic;
	__u64 self;
	__u64 session;
	__u64 cookie;
	__u64 page_size;
	__u64 type;
	__u64 serial;
	__u64 nr_words;
	__u64 first;
};

/* This table has its tag only while the session runs. */
enum spoor_dump_session_word {
	SPOOR_DUMP_CLOCK_OFFSET, /* nanoseconds from the Epoch to the zero of the records' clock */
	SPOOR_DUMP_SESSION_WORDS
};

enum spoor_dump_attachment_word {
	SPOOR_DUMP_KIND,   /* enum spoor_attachment; of two, the higher serial counts */
	SPOOR_DUMP_LENGTH, /* in bytes */
	SPOOR_DUMP_PAGES,  /* from here on, the address of each page */
};

enum spoor_dump_ring_word {
	SPOOR_DUMP_STREAM_ID,
	SPOOR_DUMP_CPU,
	SPOOR_DUMP_SUBBUF_SIZE,
	SPOOR_DUMP_NR_SUBBUFS,

	/* The addresses of the ring's own words, which docs/ring.md explains */
	SPOOR_DUMP_HEAD,
	SPOOR_DUMP_INTERRUPTED,
	SPOOR_DUMP_PRODUCED,
	SPOOR_DUMP_DROPPED,
	SPOOR_DUMP_LAST,
	SPOOR_DUMP_NEST, /* this one has 32 bits */

	/*
	 * From here on, the address of each slot. Then come those of the pages of each sub-buffer,
	 * of which there is one more than there are slots. While a sub-buffer is being replaced,
	 * its first page is at 0.
	 */
	SPOOR_DUMP_SLOTS,
};

/* A head, from the low bits up: the bytes of the latest packet, and then these. */
#define SPOOR_DUMP_HEAD_CLOSED	      (1ULL << 27)
#define SPOOR_DUMP_HEAD_OPENED_SHIFT  28 /* packets opened, plus the start, under the mask */
#define SPOOR_DUMP_HEAD_RECORDS_SHIFT 40 /* of the latest packet */
#define SPOOR_DUMP_OPENED_MASK	      4095
#define SPOOR_DUMP_OPENED_START	      4094

/* A slot, from the low bits up: the index of a sub-buffer, and then these. */
#define SPOOR_DUMP_SLOT_UNREAD	     (1ULL << 12)
#define SPOOR_DUMP_SLOT_PACKET_SHIFT 13 /* the number of the unread packet */

#endif
