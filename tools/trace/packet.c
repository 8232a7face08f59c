// SPDX-License-Identifier: GPL-2.0
#include <byteswap.h>
#include <string.h>

#include "tools/trace/packet.h"

#define SMALLEST_RECORD ((SPOOR_ID_BITS + SPOOR_TIME_BITS) / 8)
/* No ring counts this far, and sums of such counts cannot wrap around. */
#define MAX_COUNT (INT64_MAX / 2)

const char *const packet_cut_short = "is cut short";

static void swap_fields(struct spoor_packet *head)
{
	*head = (struct spoor_packet){
		.magic = bswap_32(head->magic),
		.stream_id = bswap_32(head->stream_id),
		.records_before = bswap_64(head->records_before),
		.cpu_id = bswap_32(head->cpu_id),
		.records = bswap_32(head->records),
		.timestamp_begin = bswap_64(head->timestamp_begin),
		.timestamp_end = bswap_64(head->timestamp_end),
		.content_size = bswap_64(head->content_size),
		.packet_size = bswap_64(head->packet_size),
		.packet_seq_num = bswap_64(head->packet_seq_num),
		.events_discarded = bswap_64(head->events_discarded),
	};
}

bool packet_load(struct spoor_packet *head, const void *bytes)
{
	memmove(head, bytes, sizeof(*head));
	if (head->magic != bswap_32(SPOOR_PACKET_MAGIC))
		return false;
	swap_fields(head);
	return true;
}

struct spoor_packet packet_in_order(struct spoor_packet head, bool swapped)
{
	if (swapped)
		swap_fields(&head);
	return head;
}

static const char *fault_alone(const struct spoor_packet *head)
{
	if (head->magic != SPOOR_PACKET_MAGIC)
		return "is no packet at all";
	if (head->packet_size % 8 || head->content_size != head->packet_size ||
	    packet_bytes(head) < sizeof(*head))
		return "has an impossible size";
	if (head->cpu_id >= MAX_CPUS)
		return "names an impossible CPU";
	if (head->timestamp_end < head->timestamp_begin || head->timestamp_end > MAX_PACKET_TIME)
		return "has an impossible time";
	if (head->records > (packet_bytes(head) - sizeof(*head)) / SMALLEST_RECORD ||
	    head->records_before > MAX_COUNT || head->packet_seq_num > MAX_COUNT ||
	    head->events_discarded > MAX_COUNT)
		return "has an impossible count";
	return NULL;
}

static const char *fault_after(const struct spoor_packet *head, const struct spoor_packet *previous)
{
	if (head->stream_id != previous->stream_id || head->cpu_id != previous->cpu_id)
		return "is of another channel or CPU than the one before it";
	if (head->timestamp_begin < previous->timestamp_end)
		return "begins before the one before it ends";
	if (head->packet_seq_num <= previous->packet_seq_num ||
	    head->records_before < previous->records_before + previous->records ||
	    head->events_discarded < previous->events_discarded)
		return "has a count that goes backwards";
	return NULL;
}

const char *packet_fault(const struct spoor_packet *head, const struct spoor_packet *previous,
			 uint64_t room)
{
	const char *fault = fault_alone(head);

	if (!fault && previous)
		fault = fault_after(head, previous);
	if (!fault && packet_bytes(head) > room)
		fault = packet_cut_short;
	return fault;
}
