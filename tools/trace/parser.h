/* SPDX-License-Identifier: GPL-2.0 */
/* The reader of the metadata that spoor writes. It trusts nothing in the text. */
#ifndef SPOOR_TRACE_PARSER_H
#define SPOOR_TRACE_PARSER_H

#include "tools/common/message.h"
#include "tools/trace/schema.h"

/**
 * schema_parse() - read a trace's metadata
 * @schema: all zeroes; it needs schema_clear() even after a failure
 * @text: the metadata, which need not end with a NUL
 * @length: of the text
 * @error: says which line is at fault, and how
 *
 * Return: 0, or -1 with the declarations before the fault in @schema, none of which may be used
 * but the environment.
 */
int schema_parse(struct schema *schema, const char *text, size_t length, struct spoor_error *error);

/* The same for the file at @fd. A failure to read it is told in @error too. */
int schema_read(struct schema *schema, int fd, struct spoor_error *error);

#endif
