// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <sys/param.h>

#include "tools/recover/recording.h"
#include "tools/trace/packet.h"
#include "tools/trace/parser.h"

static void take_table(struct dump_recording *recording, const struct dump_table *table)
{
	struct dump_ring ring;
	uint64_t kind;

	if (table->pages->tag.type == SPOOR_DUMP_RING && dump_ring_read(&ring, table)) {
		*APPEND(recording->rings, recording->nr_rings) = ring;
		recording->end = MAX(recording->end, ring.last);
	} else if (table->pages->tag.type == SPOOR_DUMP_ATTACHMENT &&
		   table_word(table, SPOOR_DUMP_KIND, &kind) && kind < SPOOR_NR_ATTACHMENTS) {
		recording->attachments[kind] = table;
	}
}

static char *read_text(const struct dump_table *table)
{
	uint64_t page_size = table->pages->tag.page_size, word = SPOOR_DUMP_PAGES, length;
	char *text;

	if (!table_word(table, SPOOR_DUMP_LENGTH, &length) || length > SPOOR_MAX_ATTACHMENT)
		return NULL;
	text = xcalloc(length + 1, 1);
	for (uint64_t done = 0; done < length; done += page_size) {
		size_t part = MIN(length - done, page_size);

		if (!table_read(table, word++, text + done, part) || memchr(text + done, 0, part)) {
			free(text);
			return NULL;
		}
	}
	return text;
}

static int by_channel_and_cpu(const void *a, const void *b)
{
	const struct dump_ring *first = a, *second = b;

	if (first->stream_id != second->stream_id)
		return first->stream_id < second->stream_id ? -1 : 1;
	return (int)first->cpu - (int)second->cpu;
}

int dump_recording_read(struct dump_recording *recording, const struct dump_session *session,
			struct spoor_error *error)
{
	const struct dump_table *metadata;
	struct spoor_error fault;

	for (size_t i = 0; i < session->nr_tables; i++)
		take_table(recording, &session->tables[i]);
	if (recording->nr_rings)
		qsort(recording->rings, recording->nr_rings, sizeof(*recording->rings),
		      by_channel_and_cpu);

	metadata = recording->attachments[SPOOR_ATTACHMENT_METADATA];
	if (!metadata)
		return spoor_fail(error, "the dump has no metadata for it");
	recording->metadata = read_text(metadata);
	if (!recording->metadata)
		return spoor_fail(error, "the dump lacks a part of its metadata");
	if (schema_parse(&recording->schema, recording->metadata, strlen(recording->metadata),
			 &fault))
		return spoor_fail(error, "its metadata is damaged: %s", fault.text);
	recording->begin = schema_number(&recording->schema, "recording_begin");
	recording->end = MAX(recording->end, recording->begin);
	if (recording->schema.swapped != session->own.pages->swapped ||
	    recording->begin > MAX_PACKET_TIME ||
	    !table_word(&session->own, SPOOR_DUMP_CLOCK_OFFSET, &recording->clock_offset) ||
	    recording->clock_offset > MAX_PACKET_TIME)
		return spoor_fail(error, "its byte order or its clock is impossible");
	return 0;
}

void dump_recording_clear(struct dump_recording *recording)
{
	while (recording->nr_rings)
		free(recording->rings[--recording->nr_rings].packets);
	free(recording->rings);
	free(recording->metadata);
	schema_clear(&recording->schema);
}
