/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_TRACE_PACKET_H
#define SPOOR_TRACE_PACKET_H

#include <byteswap.h>
#include <stdint.h>

#include "abi/spoor_packet.h"

/**
 * packet_bytes() - check a packet's header, which may come from any machine
 * @packet: the header, in either byte order
 *
 * Return: the size of the whole packet, or 0 if this is no packet's header.
 */
static inline uint64_t packet_bytes(const struct spoor_packet *packet)
{
	uint64_t bits = packet->packet_size;

	if (packet->magic == bswap_32(SPOOR_PACKET_MAGIC))
		bits = bswap_64(bits);
	else if (packet->magic != SPOOR_PACKET_MAGIC)
		return 0;
	if (packet->content_size != packet->packet_size || bits % 8 || bits / 8 < sizeof(*packet))
		return 0;
	return bits / 8;
}

#endif
