/* SPDX-License-Identifier: GPL-2.0 */
/* The files that the fields of system calls stand for. Each name lasts until the next is asked for. */
#ifndef SPOOR_MODEL_FILE_NAME_H
#define SPOOR_MODEL_FILE_NAME_H

#include <stdio.h>

#include "tools/decode/event.h"

/* In an export, the name of a field with this after it has the name of its file. */
#define FILE_NAME_SUFFIX "_file"

/**
 * file_name_of() - name a descriptor, or give the whole of a relative path
 * @event: a record
 * @field: one of its fields
 * @value: of that field, or an element of it
 *
 * Return: the name, or NULL if the value is neither of those, or the file is not known.
 */
const char *file_name_of(const struct event *event, const struct field *field, struct value value);

/* Writes a name between < and >, safe for a terminal. Writes nothing for NULL. */
void put_file_name(FILE *out, const char *name);

/* A call's path, made absolute if that is possible; or NULL if it has none. */
const char *call_path(const struct call *call);

/* That path, or else the name of its descriptor; or NULL. */
const char *call_subject(const struct call *call);

#endif
