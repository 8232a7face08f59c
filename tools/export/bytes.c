// SPDX-License-Identifier: GPL-2.0
#include <endian.h>
#include <string.h>

#include "tools/common/util.h"
#include "tools/export/bytes.h"

#define WIRE_NUMBER	 0
#define WIRE_BYTES	 2
#define MAX_VARINT_BYTES 10

void bytes_add(struct bytes *bytes, const void *data, size_t size)
{
	if (!bytes->data || bytes->size + size > bytes->room) {
		bytes->room = 2 * (bytes->size + size) + 64;
		bytes->data = xreallocarray(bytes->data, bytes->room, 1);
	}
	memcpy(bytes->data + bytes->size, data, size);
	bytes->size += size;
}

void bytes_add_integer(struct bytes *bytes, uint64_t number, size_t size)
{
	number = htole64(number);
	bytes_add(bytes, &number, size);
}

static size_t encode(unsigned char varint[MAX_VARINT_BYTES], uint64_t number)
{
	size_t size = 0;

	for (; number > 0x7f; number >>= 7)
		varint[size++] = number | 0x80;
	varint[size++] = number;
	return size;
}

static void add_varint(struct bytes *bytes, uint64_t number)
{
	unsigned char varint[MAX_VARINT_BYTES];

	bytes_add(bytes, varint, encode(varint, number));
}

void proto_number(struct bytes *bytes, unsigned int field, uint64_t number)
{
	add_varint(bytes, field << 3 | WIRE_NUMBER);
	add_varint(bytes, number);
}

void proto_bytes(struct bytes *bytes, unsigned int field, const void *data, size_t size)
{
	add_varint(bytes, field << 3 | WIRE_BYTES);
	add_varint(bytes, size);
	bytes_add(bytes, data, size);
}

size_t proto_begin(struct bytes *bytes, unsigned int field)
{
	add_varint(bytes, field << 3 | WIRE_BYTES);
	return bytes->size;
}

void proto_end(struct bytes *bytes, size_t begin)
{
	unsigned char varint[MAX_VARINT_BYTES];
	size_t size = bytes->size - begin, varint_size = encode(varint, size);

	bytes_add(bytes, varint, varint_size);
	memmove(bytes->data + begin + varint_size, bytes->data + begin, size);
	memcpy(bytes->data + begin, varint, varint_size);
}
