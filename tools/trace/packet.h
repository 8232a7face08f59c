/* SPDX-License-Identifier: GPL-2.0 */
/* What a packet's header may hold. Whoever takes a packet from a file or a pipe asks here. */
#ifndef SPOOR_TRACE_PACKET_H
#define SPOOR_TRACE_PACKET_H

#include <stdbool.h>
#include <stdint.h>

#include "abi/spoor_packet.h"

/* Above what any kernel is configured for, and a bound on what a damaged trace can claim. */
#define MAX_CPUS 16384
/* Sums and differences of such times, and of a clock's offset, fit a signed number. */
#define MAX_PACKET_TIME (INT64_MAX / 2)

/**
 * packet_load() - copy a header that may come from any machine
 * @head: receives it in this machine's byte order
 * @bytes: sizeof(*@head) of them, with any alignment; they may be @head itself
 *
 * Return: whether the packet is in the other byte order, by its magic number.
 */
bool packet_load(struct spoor_packet *head, const void *bytes);

/* Returns the header with each field in the other byte order if @swapped, and else as it is. */
struct spoor_packet packet_in_order(struct spoor_packet head, bool swapped);

/**
 * packet_fault() - check a header
 * @head: as packet_load() gives it
 * @previous: the valid header before it in its file, or NULL to check @head by itself
 * @room: the bytes from the start of the packet to the end of its file
 *
 * Return: NULL if it is valid, or else words that complete "the packet at byte N ...".
 */
const char *packet_fault(const struct spoor_packet *head, const struct spoor_packet *previous,
			 uint64_t room);

/* What packet_fault() returns for a header that is valid but for the lack of room. */
extern const char *const packet_cut_short;

/* The size of the whole packet, with its header. */
static inline uint64_t packet_bytes(const struct spoor_packet *head)
{
	return head->packet_size / 8;
}

#endif
