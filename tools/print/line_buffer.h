/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A line has dozens of short pieces, and a call to stdio for each would cost more than all else that
 * "spoor print" does. They are gathered here, and go to standard output together.
 */
#ifndef SPOOR_PRINT_LINE_BUFFER_H
#define SPOOR_PRINT_LINE_BUFFER_H

#include "tools/common/format.h"
#include "tools/decode/event.h"

#define LINE_BUFFER_SIZE 1024
/* Copying so many bytes is quicker than copying a number of them that varies. */
#define PIECE_SIZE 32

struct line_buffer {
	FILE *diversion; /* takes the place of standard output; or NULL */
	size_t used;
	char bytes[LINE_BUFFER_SIZE];
};

extern struct line_buffer line_buffer;

/* A name from a trace's metadata, which is checked once and written many times. */
struct word {
	const char *text;
	size_t length; /* of the copy; 0 if the name is too long for one, or needs an escape */
	char copy[PIECE_SIZE];
};

struct kind_words {
	uint64_t serial; /* of the kind */
	struct word name, *payload, *context;
};

/* The names of a kind and of its fields. They last until the next call. */
const struct kind_words *words_of(const struct kind *kind);

/* Writes out what is gathered, and returns standard output, for a piece that needs a stream. */
FILE *line_flush(void);

static inline void add_bytes(const char *bytes, size_t length)
{
	size_t used = line_buffer.used;

	if (length > LINE_BUFFER_SIZE - used) {
		fwrite_unlocked(bytes, 1, length, line_flush());
		return;
	}
	memcpy(line_buffer.bytes + used, bytes, length);
	line_buffer.used = used + length;
}

static inline void add(const char *text)
{
	add_bytes(text, strlen(text));
}

/* PIECE_SIZE bytes can be read at @bytes, and @length is no more than that. */
static inline void add_piece(const char *bytes, size_t length)
{
	size_t used;

	if (line_buffer.used > LINE_BUFFER_SIZE - PIECE_SIZE)
		line_flush();
	used = line_buffer.used;
	memcpy(line_buffer.bytes + used, bytes, PIECE_SIZE);
	line_buffer.used = used + length;
}

static inline void add_spaces(int count)
{
	static const char spaces[PIECE_SIZE] = { [0 ... PIECE_SIZE - 1] = ' ' };

	for (; count > PIECE_SIZE; count -= PIECE_SIZE)
		add_piece(spaces, PIECE_SIZE);
	add_piece(spaces, count > 0 ? count : 0);
}

/*
 * For fewer than FORMAT_SIZE bytes that have just been written, for which a wider load would have to
 * wait. Returns how many they are.
 */
static inline size_t add_formatted(const char *text)
{
	size_t used, length;

	if (line_buffer.used > LINE_BUFFER_SIZE - FORMAT_SIZE)
		line_flush();
	used = line_buffer.used;
	for (length = 0; text[length]; length++)
		line_buffer.bytes[used + length] = text[length];
	line_buffer.used = used + length;
	return length;
}

/* These write what their namesakes in format.h and text.h do. */
void add_unsigned(uint64_t number);
void add_signed(int64_t number);
void add_hex(uint64_t number);
void add_text(const char *text);
void add_json_text(const char *text);

static inline void add_word(const struct word *word)
{
	if (word->length)
		add_piece(word->copy, word->length);
	else
		add_text(word->text);
}

/* As field_value(), with no call for an integer. */
static inline struct value line_value(const struct event *event, const struct field *field)
{
	if (field->type->id != TYPE_INTEGER || field->converted)
		return field_value(event, field);
	return (struct value){ field->type, field_number(event, field) };
}

static inline void add_decimal(const struct value *value)
{
	if (value->type->is_signed)
		add_signed(value->number);
	else
		add_unsigned(value->number);
}

/*
 * A short cut past value_spell() for most integers. Returns whether the value has either no
 * spelling, or a single name; *@name is then NULL or that name.
 */
static inline bool find_simple_name(const struct field *field, const struct value *value,
				    const char **name)
{
	const struct name *match;

	if (!value_is(*value, TYPE_INTEGER) || field->style == STYLE_SYMBOL || field->form ||
	    (field->names && field->status) ||
	    (field->style == STYLE_RESULT && value->number < 0) ||
	    (value->type->nr_labels && value_label(*value)))
		return false;
	match = field->names ? names_match(field->names, value_bits(*value)) : NULL;
	*name = match ? match->text : NULL;
	return !match || match->mask == UINT64_MAX;
}

#endif
