/* SPDX-License-Identifier: GPL-2.0 */
/* Fields' values, written for people and as JSON. */
#ifndef SPOOR_MODEL_VALUE_H
#define SPOOR_MODEL_VALUE_H

#include "abi/spoor_ioctl.h"
#include "tools/decode/event.h"

/* As Linux numbers them, whatever the machine that reads. */
#define FAMILY_INET  2
#define FAMILY_INET6 10

/* Whether a field says anything: not a length, nor a place for something that was not read. */
bool field_is_telling(const struct event *event, const struct field *field);

/* Whether it is a function's value that could not be had. */
static inline bool is_unfetched(const struct event *event, const struct field *field)
{
	int status = field->is_fetched ? field_number(event, field->status) : SPOOR_READ_OK;

	return status != SPOOR_READ_OK && status != SPOOR_READ_EMPTY && status != SPOOR_READ_CUT;
}

/* Writes what a value means. Returns false, with nothing written, if it is merely itself. */
bool value_spell(FILE *out, const struct event *event, const struct field *field,
		 struct value value);

/* Writes what it means or else what it is, safe for a terminal. */
void value_put(FILE *out, const struct event *event, const struct field *field, struct value value);

/* Writes the bytes of a STYLE_DATA field as printable ASCII, with escapes and no quotes. */
void value_put_data(FILE *out, struct value data);

/* Writes what it is. */
void value_put_json(FILE *out, struct value value);

#endif
