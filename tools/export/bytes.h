/* SPDX-License-Identifier: GPL-2.0 */
/* Binary output that is gathered in memory, because its size comes before it. */
#ifndef SPOOR_EXPORT_BYTES_H
#define SPOOR_EXPORT_BYTES_H

#include <stddef.h>
#include <stdint.h>

/* All zeroes is empty. */
struct bytes {
	unsigned char *data;
	size_t size, room;
};

void bytes_add(struct bytes *bytes, const void *data, size_t size);
/* The low @size bytes, the lowest first. */
void bytes_add_integer(struct bytes *bytes, uint64_t number, size_t size);

/* Fields of a protocol buffer. A negative number is passed as it is, for int32 and int64 alike. */
void proto_number(struct bytes *bytes, unsigned int field, uint64_t number);
void proto_bytes(struct bytes *bytes, unsigned int field, const void *data, size_t size);
/* A message's fields go between these two; the first returns what the second needs. */
size_t proto_begin(struct bytes *bytes, unsigned int field);
void proto_end(struct bytes *bytes, size_t begin);

#endif
