// SPDX-License-Identifier: GPL-2.0
/*
 * Records context switches for a second with nothing but the ioctls, and prints them.
 * Compile it with -I abi, and run it as root.
 *
 * A real consumer would poll() its streams while the session runs, and splice() them to files.
 */
#include <endian.h>
#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "spoor_ioctl.h"
#include "spoor_packet.h"

#define EVENT	    "sched:sched_switch"
#define SUBBUF_SIZE (256 * 1024)
#define MAX_FIELDS  16

/* Every argument begins with its own size. */
#define CALL(fd, command, argument) \
	check(ioctl(fd, command, ((argument)->size = sizeof(*(argument)), argument)), #command)

static struct spoor_field fields[MAX_FIELDS];
static unsigned int nr_fields;

static long check(long result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

static void describe(int device)
{
	struct spoor_describe_event event = {
		.probe = SPOOR_PROBE_TRACEPOINT,
		.source = EVENT,
		.fields = (uintptr_t)fields,
		.nr_fields = MAX_FIELDS,
	};

	CALL(device, SPOOR_DESCRIBE_EVENT, &event);
	nr_fields = event.nr_fields;
	if (nr_fields > MAX_FIELDS)
		errx(1, EVENT " has more fields than expected");
}

/* Brings @time up to that of a record, and returns the record's fields. */
static const char *read_header(const char *record, uint64_t *time)
{
	const uint64_t mask = (1 << SPOOR_TIME_BITS) - 1;
	const int little = BYTE_ORDER == LITTLE_ENDIAN;
	struct spoor_extended_header extended;
	uint32_t word;

	memcpy(&word, record, sizeof(word));
	if ((little ? word & SPOOR_ID_EXTENDED : word >> SPOOR_TIME_BITS) != SPOOR_ID_EXTENDED) {
		*time += ((little ? word >> SPOOR_ID_BITS : word) - *time) & mask;
		return record + sizeof(word);
	}
	memcpy(&extended, record, sizeof(extended));
	*time = extended.timestamp;
	return record + sizeof(extended);
}

/* Prints the text and 32-bit fields, and returns the next record. This event has no dynamic ones. */
static const char *print_fields(const char *data)
{
	for (const struct spoor_field *field = fields; field < fields + nr_fields; field++) {
		int32_t number;

		if (field->flags & SPOOR_FIELD_TEXT) {
			printf(" %s=%.*s", field->name, (int)field->count, data);
		} else if (field->size == sizeof(number)) {
			memcpy(&number, data, sizeof(number));
			printf(" %s=%d", field->name, number);
		}
		data += field->size * field->count;
	}
	putchar('\n');
	return data;
}

/* One read() never goes past the end of a packet, and gives 0 after the last. */
static void print_stream(int stream)
{
	static union {
		struct spoor_packet head;
		char bytes[SUBBUF_SIZE];
	} packet;

	while (check(read(stream, &packet, sizeof(packet)), "read")) {
		const char *record = packet.bytes + sizeof(packet.head);
		uint64_t time = packet.head.timestamp_begin;

		for (uint32_t i = 0; i < packet.head.records; i++) {
			record = read_header(record, &time);
			printf("%llu cpu=%u", (unsigned long long)time, packet.head.cpu_id);
			record = print_fields(record);
		}
	}
}

int main(void)
{
	struct spoor_create_channel geometry = { .subbuf_size = SUBBUF_SIZE, .nr_subbufs = 4 };
	struct spoor_add_event event = { .probe = SPOOR_PROBE_TRACEPOINT, .source = EVENT };
	int device = check(open(SPOOR_DEVICE, O_RDWR), SPOOR_DEVICE), session, channel;
	struct spoor_request plain = {};
	struct spoor_info info = {};

	CALL(device, SPOOR_GET_INFO, &info);
	describe(device);

	session = CALL(device, SPOOR_CREATE_SESSION, &plain);
	channel = CALL(session, SPOOR_CREATE_CHANNEL, &geometry);
	CALL(channel, SPOOR_ADD_EVENT, &event);
	CALL(session, SPOOR_START, &plain);
	sleep(1);
	CALL(session, SPOOR_STOP, &plain);

	for (uint32_t cpu = 0; cpu < info.nr_cpus; cpu++) {
		struct spoor_open_stream ring = { .cpu = cpu };
		int stream = CALL(channel, SPOOR_OPEN_STREAM, &ring);

		print_stream(stream);
		close(stream);
	}
	/* The last close, here by exit, frees everything. */
	return 0;
}
