// SPDX-License-Identifier: GPL-2.0
#include <endian.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "decode.h"

#define TIME_MASK     ((1U << SPOOR_TIME_BITS) - 1)
#define IS_BIG_ENDIAN (__BYTE_ORDER == __BIG_ENDIAN)

#define VALID(cursor, truth) ((truth) ? (void)0 : invalid(cursor, #truth))

static void invalid(const struct cursor *cursor, const char *truth)
{
	fail("CPU %u, packet %llu, at or after %s: not true: %s", cursor->packet.cpu_id,
	     (unsigned long long)cursor->packet.packet_seq_num,
	     cursor->event ? cursor->event->name : "its start", truth);
}

/* On whole packets of one stream. @channel may be NULL if only next_packet() is called. */
struct cursor cursor_on_data(struct channel *channel, const void *data, size_t size)
{
	struct cursor cursor = { .channel = channel, .next_cpu = RAW_MAX_CPUS };

	cursor_continue(&cursor, data, size);
	return cursor;
}

/* On all that channel_drain() or trace_open() has read. */
struct cursor cursor_on_channel(struct channel *channel)
{
	return (struct cursor){ .channel = channel };
}

/* Go on with the next whole packets of the same stream. */
void cursor_continue(struct cursor *cursor, const void *data, size_t size)
{
	cursor->next_packet = data;
	cursor->data_end = cursor->next_packet + size;
	cursor->end = data;
}

static void check_succession(struct cursor *cursor, const struct spoor_packet *last)
{
	const struct spoor_packet *packet = &cursor->packet;
	uint64_t before = last->records_before + last->records;

	VALID(cursor, packet->cpu_id == last->cpu_id);
	VALID(cursor, packet->packet_seq_num > last->packet_seq_num);
	VALID(cursor, packet->timestamp_begin >= last->timestamp_end);
	VALID(cursor, packet->events_discarded >= last->events_discarded);
	if (packet->packet_seq_num == last->packet_seq_num + 1)
		VALID(cursor, packet->records_before == before);
	else
		VALID(cursor, packet->records_before > before);
}

bool next_packet(struct cursor *cursor)
{
	struct spoor_packet *packet = &cursor->packet, last = {};
	size_t left;

	while (cursor->next_packet == cursor->data_end) {
		const struct stream *stream;

		if (cursor->next_cpu == RAW_MAX_CPUS)
			return false;
		stream = &cursor->channel->streams[cursor->next_cpu++];
		cursor_continue(cursor, stream->data, stream->size);
		cursor->in_stream = false;
	}
	if (cursor->in_stream)
		last = *packet;

	left = cursor->data_end - cursor->next_packet;
	VALID(cursor, left >= sizeof(*packet));
	memcpy(packet, cursor->next_packet, sizeof(*packet));
	cursor->event = NULL;
	VALID(cursor, packet->magic == SPOOR_PACKET_MAGIC);
	VALID(cursor, !cursor->channel || packet->stream_id == cursor->channel->id);
	VALID(cursor, packet->packet_size == packet->content_size && !(packet->packet_size % 8));
	VALID(cursor,
	      packet->packet_size / 8 >= sizeof(*packet) && packet->packet_size / 8 <= left);
	VALID(cursor, packet->records || packet->packet_size / 8 == sizeof(*packet));
	VALID(cursor, packet->timestamp_begin <= packet->timestamp_end);
	if (cursor->in_stream)
		check_succession(cursor, &last);

	cursor->in_stream = true;
	cursor->packets++;
	cursor->records += packet->records;
	cursor->dropped += packet->events_discarded - last.events_discarded;
	cursor->overwritten += packet->records_before - last.records_before - last.records;
	cursor->records_left = packet->records;
	cursor->time = packet->timestamp_begin;
	cursor->end = cursor->next_packet + sizeof(*packet);
	cursor->next_packet += packet->packet_size / 8;
	return true;
}

static size_t fixed_size(const struct spoor_field *field)
{
	return field->flags & SPOOR_FIELD_DYNAMIC ? sizeof(uint16_t) : field->size * field->count;
}

/* Where field @index of the part at @start lies; the part's end if there is no such field. */
static const char *locate(const struct cursor *cursor, const struct layout *layout,
			  const char *start, int index, size_t *size)
{
	const char *fixed = start, *dynamic = start;

	for (unsigned int i = 0; i < layout->nr_fields; i++)
		dynamic += fixed_size(&layout->fields[i]);
	VALID(cursor, dynamic <= cursor->next_packet);

	for (int i = 0; i < (int)layout->nr_fields; i++) {
		const struct spoor_field *field = &layout->fields[i];
		const char *at = fixed;
		uint16_t count;

		*size = fixed_size(field);
		fixed += *size;
		if (field->flags & SPOOR_FIELD_DYNAMIC) {
			memcpy(&count, at, sizeof(count));
			*size = (size_t)count * field->size;
			at = dynamic;
			dynamic += *size;
		}
		if (i == index)
			return at;
	}
	VALID(cursor, dynamic <= cursor->next_packet);
	return dynamic;
}

static struct layout *describe_by_name(const char *name)
{
	static const struct {
		const char *prefix;
		unsigned int probe, part;
	} kinds[] = {
		{ "syscall_entry_", SPOOR_PROBE_SYSCALL, 0 },
		{ "syscall_exit_", SPOOR_PROBE_SYSCALL, 1 },
		{ "compat_syscall_entry_", SPOOR_PROBE_COMPAT_SYSCALL, 0 },
		{ "compat_syscall_exit_", SPOOR_PROBE_COMPAT_SYSCALL, 1 },
		{ "kprobe_entry_", SPOOR_PROBE_KPROBE, 0 },
		{ "kprobe_return_", SPOOR_PROBE_KPROBE, 1 },
	};
	static char *available;
	char *start, *end;

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		size_t length = strlen(kinds[i].prefix);

		if (!strncmp(name, kinds[i].prefix, length))
			return raw_describe(kinds[i].probe, name + length, kinds[i].part);
	}
	if (!strcmp(name, "mark"))
		return raw_describe(SPOOR_PROBE_MARK, name, 0);

	if (!available || !strstr(available, format(":%s\n", name)))
		available = format("\n%s", read_file(TRACEFS "/available_events", NULL));
	end = strstr(available, format(":%s\n", name));
	if (!end)
		return NULL;
	start = memrchr(available, '\n', end - available) + 1;
	return raw_describe(SPOOR_PROBE_TRACEPOINT,
			    format("%.*s:%s", (int)(end - start), start, name), 0);
}

/* The metadata gives an id's name, and the module its fields. */
static struct layout *learn_event(const struct channel *channel, unsigned int id)
{
	char name[SPOOR_NAME_SIZE];

	for (const char *at = channel->metadata; at && (at = strstr(at, "\nevent {")); at++) {
		if (number_after(at, "\tid =") != id ||
		    number_after(at, "stream_id =") != channel->id)
			continue;
		CHECK(sscanf(strstr(at, "name ="), "name = \"%127[^\"]", name) == 1);
		return describe_by_name(name);
	}
	return NULL;
}

static const char *read_header(struct cursor *cursor)
{
	const bool big = IS_BIG_ENDIAN;
	struct spoor_extended_header extended;
	uint32_t word, low;

	VALID(cursor, cursor->end + sizeof(word) <= cursor->next_packet);
	memcpy(&word, cursor->end, sizeof(word));
	cursor->id = big ? word >> SPOOR_TIME_BITS : word & SPOOR_ID_EXTENDED;
	if (cursor->id != SPOOR_ID_EXTENDED) {
		low = big ? word & TIME_MASK : word >> SPOOR_ID_BITS;
		cursor->time += (low - cursor->time) & TIME_MASK;
		return cursor->end + sizeof(word);
	}

	VALID(cursor, cursor->end + sizeof(extended) <= cursor->next_packet);
	memcpy(&extended, cursor->end, sizeof(extended));
	VALID(cursor, extended.timestamp >= cursor->time);
	cursor->id = extended.id;
	cursor->time = extended.timestamp;
	return cursor->end + sizeof(extended);
}

bool next_record(struct cursor *cursor)
{
	struct channel *channel = cursor->channel;
	size_t size;

	while (!cursor->records_left)
		if (!next_packet(cursor))
			return false;

	cursor->context = read_header(cursor);
	VALID(cursor, cursor->time <= cursor->packet.timestamp_end);
	if (!channel->events[cursor->id])
		channel->events[cursor->id] = learn_event(channel, cursor->id);
	VALID(cursor, channel->events[cursor->id]);
	cursor->event = channel->events[cursor->id];
	cursor->fields = locate(cursor, &channel->context, cursor->context, -1, &size);
	cursor->end = locate(cursor, cursor->event, cursor->fields, -1, &size);
	if (!--cursor->records_left)
		VALID(cursor, cursor->end == cursor->next_packet);
	return true;
}

bool record_is(const struct cursor *cursor, const char *event)
{
	return !strcmp(cursor->event->name, event);
}

static const char *find_field(const struct cursor *cursor, const char *name, size_t *size,
			      const struct spoor_field **field)
{
	const struct layout *layout = cursor->event;
	const char *start = cursor->fields;
	int index = layout_find(layout, name);

	if (index < 0) {
		layout = &cursor->channel->context;
		start = cursor->context;
		index = layout_find(layout, name + (*name == '$'));
	}
	if (index < 0)
		fail("%s has no field '%s'", cursor->event->name, name);
	*field = &layout->fields[index];
	return locate(cursor, layout, start, index, size);
}

/* Widened by the field's own sign and byte order. */
int64_t field_element(const struct cursor *cursor, const char *name, size_t index)
{
	const struct spoor_field *field;
	const unsigned char *at;
	uint64_t value = 0;
	int shift;
	size_t size;
	bool big;

	at = (const unsigned char *)find_field(cursor, name, &size, &field);
	CHECK(index < size / field->size);
	at += index * field->size;
	big = IS_BIG_ENDIAN || field->flags & SPOOR_FIELD_BIG_ENDIAN;
	for (unsigned int i = 0; i < field->size; i++)
		value = value << 8 | at[big ? i : field->size - 1 - i];
	shift = field->flags & SPOOR_FIELD_SIGNED ? 64 - 8 * field->size : 0;
	return (int64_t)(value << shift) >> shift;
}

int64_t field_int(const struct cursor *cursor, const char *name)
{
	return field_element(cursor, name, 0);
}

const void *field_bytes(const struct cursor *cursor, const char *name, size_t *size)
{
	const struct spoor_field *field;

	return find_field(cursor, name, size, &field);
}

/* Good until the next call. */
const char *field_text(const struct cursor *cursor, const char *name)
{
	static __thread char *text;
	const char *bytes;
	size_t size;

	bytes = field_bytes(cursor, name, &size);
	free(text);
	text = strndup(bytes, size);
	return text;
}

/* Those of one event, or all if it is NULL. Either way, all are checked. */
size_t count_records(struct channel *channel, const char *event)
{
	struct cursor cursor = cursor_on_channel(channel);
	size_t count = 0;

	while (next_record(&cursor))
		count += !event || record_is(&cursor, event);
	return count;
}

/*
 * Read the files of one channel of a trace that this kernel made. @contexts is the list that
 * the recorder got, such as "tid", or "" for none.
 */
struct channel *trace_open(const char *dir, const char *name, const char *contexts)
{
	struct channel *channel = channel_new(0);
	struct layout *context = &channel->context;
	char *list = strdup(contexts);

	channel->metadata = read_file(format("%s/metadata", dir), NULL);
	while (list && *list)
		raw_context(strsep(&list, ","), &context->fields[context->nr_fields++]);

	for (int cpu = 0; cpu < RAW_MAX_CPUS; cpu++) {
		struct stream *stream = &channel->streams[cpu];
		char *path = format("%s/%s_%d", dir, name, cpu);

		if (access(path, F_OK))
			continue;
		stream->data = read_file(path, &stream->size);
		if (stream->size >= sizeof(struct spoor_packet))
			channel->id = ((struct spoor_packet *)stream->data)->stream_id;
	}
	return channel;
}
