/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * What a stream delivers: CTF packets, in the kernel's byte order, with no
 * padding anywhere. docs/format.md decodes one by hand.
 */
#ifndef SPOOR_ABI_PACKET_H
#define SPOOR_ABI_PACKET_H

#include <linux/types.h>

#define SPOOR_PACKET_MAGIC 0xc1fc1fc1

/**
 * struct spoor_packet - the head of a packet; its records follow
 * @magic: SPOOR_PACKET_MAGIC
 * @stream_id: the id that the channel was created with
 * @records_before: records in all earlier packets, overwritten ones included
 * @cpu_id: the CPU that owns the ring
 * @records: records in this packet
 * @timestamp_begin: no record is earlier; CLOCK_MONOTONIC, in nanoseconds
 * @timestamp_end: no record is later, and the next packet begins no earlier
 * @content_size: of this header and the records, in bits
 * @packet_size: equal to @content_size
 * @packet_seq_num: counts from 0; a gap stands for overwritten packets
 * @events_discarded: records dropped from this ring so far
 */
struct spoor_packet {
	__u32 magic;
	__u32 stream_id;
	__u64 records_before;
	__u32 cpu_id;
	__u32 records;
	__u64 timestamp_begin;
	__u64 timestamp_end;
	__u64 content_size;
	__u64 packet_size;
	__u64 packet_seq_num;
	__u64 events_discarded;
};

/*
 * A record is a header, the channel's context and the event's fields.
 *
 * The compact header is a 32-bit word of two CTF bit fields: the event's id,
 * then the low bits of the time, which is less than 1 << SPOOR_TIME_BITS
 * nanoseconds after that of the record before. The first bit field lies in
 * the low bits of the word on a little-endian machine, in the high bits on a
 * big-endian one.
 */
#define SPOOR_ID_BITS	  12
#define SPOOR_TIME_BITS	  20
#define SPOOR_ID_EXTENDED ((1U << SPOOR_ID_BITS) - 1)

/**
 * struct spoor_extended_header - a record header with the whole id and time
 * @escape: SPOOR_ID_EXTENDED in place of the compact id, then four zero bits
 * @id: the event's id
 * @timestamp: CLOCK_MONOTONIC, in nanoseconds
 */
struct spoor_extended_header {
	__u16 escape;
	__u16 id;
	__u64 timestamp;
} __attribute__((packed));

/*
 * A user stack is an array of 64-bit words, which is empty for a kernel thread:
 * these, then the frame records of two words each, then the copy of the stack.
 * The head says how many registers are there, counted from SPOOR_USTACK_PC.
 */
enum spoor_ustack_word {
	SPOOR_USTACK_HEAD,	   /* the process's id in its low 32 bits, then as below */
	SPOOR_USTACK_COPY_ADDRESS, /* 0 if the copy holds nothing */
	SPOOR_USTACK_PC,
	SPOOR_USTACK_SP,
	SPOOR_USTACK_FP,
	SPOOR_USTACK_LR,
	SPOOR_USTACK_DWARF, /* the general registers, by their DWARF numbers */
};

#define SPOOR_USTACK_STATUS_SHIFT    32 /* 8 bits of enum spoor_read, for the copy */
#define SPOOR_USTACK_REGISTERS_SHIFT 40 /* 8 bits */
#define SPOOR_USTACK_FRAMES_SHIFT    48 /* 16 bits */

#define SPOOR_USTACK_MAX_REGISTERS 36
#define SPOOR_USTACK_MAX_FRAMES	   127

#endif
