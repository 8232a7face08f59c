// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "tools/print/line_buffer.h"

#define CACHED_KINDS 1024

struct line_buffer line_buffer;

static struct word word_of(const char *text)
{
	struct word word = { text, plain_ascii_length(text) };

	if (text[word.length] || word.length > PIECE_SIZE)
		word.length = 0;
	memcpy(word.copy, text, word.length);
	return word;
}

static struct word *field_words(const struct fields *fields)
{
	struct word *words = xcalloc(fields->count, sizeof(*words));

	for (size_t i = 0; i < fields->count; i++)
		words[i] = word_of(fields->items[i].name);
	return words;
}

const struct kind_words *words_of(const struct kind *kind)
{
	static struct kind_words cache[CACHED_KINDS];
	struct kind_words *words = &cache[kind->serial % CACHED_KINDS];

	if (words->serial != kind->serial) {
		free(words->payload);
		free(words->context);
		*words = (struct kind_words){ kind->serial, word_of(kind->name),
					      field_words(&kind->payload),
					      field_words(&kind->context) };
	}
	return words;
}

FILE *line_flush(void)
{
	FILE *out = line_buffer.diversion ?: stdout;

	fwrite_unlocked(line_buffer.bytes, 1, line_buffer.used, out);
	line_buffer.used = 0;
	return out;
}

void add_unsigned(uint64_t number)
{
	char buffer[FORMAT_SIZE];

	add_formatted(format_unsigned(buffer, number));
}

void add_signed(int64_t number)
{
	if (number < 0)
		add("-");
	add_unsigned(number < 0 ? -(uint64_t)number : (uint64_t)number);
}

void add_hex(uint64_t number)
{
	char buffer[FORMAT_SIZE];

	add_formatted(format_hex(buffer, number));
}

/* Adds the beginning of @text that no form of output escapes, and returns the rest. */
static const char *add_plain(const char *text)
{
	char *at = line_buffer.bytes + line_buffer.used;

	while (at < line_buffer.bytes + LINE_BUFFER_SIZE && is_plain_ascii(*text))
		*at++ = *text++;
	line_buffer.used = at - line_buffer.bytes;
	return text;
}

void add_text(const char *text)
{
	text = add_plain(text);
	if (*text)
		put_text(line_flush(), text);
}

void add_json_text(const char *text)
{
	size_t length = plain_ascii_length(text);

	if (text[length]) {
		put_json_text(line_flush(), text);
		return;
	}
	add("\"");
	add_bytes(text, length);
	add("\"");
}
