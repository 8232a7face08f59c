// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "tools/common/text.h"
#include "tools/common/util.h"

#define STRAY_BYTE	UINT32_MAX
#define MAX_WORD_LENGTH 128

/* Not mbrtowc(): traces are read as UTF-8 whatever the locale. Returns the bytes taken. */
static size_t decode(const char *text, size_t length, uint32_t *code)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	unsigned char first = *text;
	size_t size = first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : 2;
	uint32_t value = first & (0x7f >> size);

	*code = first < 0x80 ? first : STRAY_BYTE;
	if (first < 0xc0 || first > 0xf4 || size > length)
		return 1;
	for (size_t i = 1; i < size; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 1;
		value = value << 6 | (text[i] & 0x3f);
	}
	if (value < least[size] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
		return 1;
	*code = value;
	return size;
}

static bool is_harmless(uint32_t code)
{
	return code >= 0x20 && code != STRAY_BYTE && !(code >= 0x7f && code <= 0x9f) &&
	       !(code >= 0x2028 && code <= 0x202e) && !(code >= 0x2066 && code <= 0x2069);
}

/* Returns how many bytes at the start of @text need no escape. */
static size_t plain_run(const char *text, size_t length, bool quoted)
{
	size_t run = 0;

	while (run < length) {
		uint32_t code;
		size_t size;

		if (is_plain_ascii(text[run])) {
			run++;
			continue;
		}
		size = decode(text + run, length - run, &code);
		if (!is_harmless(code) || (quoted && (code == '"' || code == '\\')))
			break;
		run += size;
	}
	return run;
}

static const char *short_escape(char c)
{
	switch (c) {
	case '\n':
		return "\\n";
	case '\r':
		return "\\r";
	case '\t':
		return "\\t";
	case '"':
		return "\\\"";
	case '\\':
		return "\\\\";
	default:
		return NULL;
	}
}

static const char *escape(char c, char buffer[5])
{
	snprintf(buffer, 5, "\\x%02x", (unsigned char)c);
	return short_escape(c) ?: buffer;
}

static void put_escaped(FILE *out, const char *text, size_t length, bool quoted)
{
	const char *end = text + length;
	char buffer[5];

	while (text < end) {
		size_t run = plain_run(text, end - text, quoted);

		fwrite_unlocked(text, 1, run, out);
		text += run;
		if (text < end)
			fputs(escape(*text++, buffer), out);
	}
}

void put_safe(FILE *out, const char *text, size_t length)
{
	put_escaped(out, text, length, false);
}

void put_quoted(FILE *out, const char *text, size_t length)
{
	putc('"', out);
	put_escaped(out, text, length, true);
	putc('"', out);
}

char *safe_text(char *buffer, size_t size, const char *text, size_t length)
{
	const char *end = text + length;
	size_t used = 0;

	while (text < end) {
		const char *piece = text;
		char escaped[5];
		uint32_t code;
		size_t bytes = decode(text, end - text, &code);

		if (is_harmless(code)) {
			text += bytes;
		} else {
			piece = escape(*text++, escaped);
			bytes = strlen(piece);
		}
		if (used + bytes >= size)
			break;
		memcpy(buffer + used, piece, bytes);
		used += bytes;
	}
	buffer[used] = '\0';
	return buffer;
}

char *shell_path(const char *path)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./+,:@";
	const char *quote = path[strspn(path, plain)] ? "'" : "";
	char *word = xcalloc(4 * strlen(path) + sizeof("./''"), 1);
	char *end = stpcpy(stpcpy(word, *path == '-' ? "./" : ""), quote);

	for (; *path; path++)
		end = *path == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, path, 1);
	stpcpy(end, quote);
	return word;
}

void put_json(FILE *out, const char *text, size_t length)
{
	const char *end = text + length;

	putc('"', out);
	while (text < end) {
		size_t run = plain_run(text, end - text, true);
		const char *escaped;
		uint32_t code;

		fwrite_unlocked(text, 1, run, out);
		text += run;
		if (text == end)
			break;
		escaped = short_escape(*text);
		text += decode(text, end - text, &code);
		if (escaped)
			fputs(escaped, out);
		else
			fprintf(out, "\\u%04x", code == STRAY_BYTE ? 0xfffd : code);
	}
	putc('"', out);
}

static bool is_utf8(const char *text, size_t length)
{
	const char *end = text + length;
	uint32_t code = 0;

	while (text < end && code != STRAY_BYTE)
		text += decode(text, end - text, &code);
	return code != STRAY_BYTE;
}

void put_json_hex(FILE *out, const char *key, const char *text, size_t length)
{
	char *name;

	if (is_utf8(text, length))
		return;
	name = xasprintf("%s_hex", key);
	putc(',', out);
	put_json_text(out, name);
	free(name);
	fputs(":\"", out);
	for (size_t i = 0; i < length; i++)
		fprintf(out, "%02x", (unsigned char)text[i]);
	putc('"', out);
}

static bool alike(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Counts letters added, lost, changed and swapped, from one word to the other. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	size_t rows[3][MAX_WORD_LENGTH + 1] = {};

	for (size_t j = 0; j <= b_length; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= a_length; i++) {
		size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *older = rows[(i + 1) % 3];

		row[0] = i;
		for (size_t j = 1; j <= b_length; j++) {
			size_t changed = above[j - 1] + !alike(a[i - 1], b[j - 1]);

			row[j] = MIN(MIN(row[j - 1], above[j]) + 1, changed);
			if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) &&
			    alike(a[i - 2], b[j - 1]))
				row[j] = MIN(row[j], older[j - 2] + 1);
		}
	}
	return rows[a_length % 3][b_length];
}

bool suggest(struct suggestion *suggestion, const char *candidate)
{
	size_t length = strlen(suggestion->word), other = strlen(candidate);
	size_t limit = MIN((length + 2) / 4, 3), distance;

	if (length > MAX_WORD_LENGTH || other > MAX_WORD_LENGTH || other > length + limit ||
	    length > other + limit)
		return false;
	distance = edit_distance(suggestion->word, length, candidate, other);
	if (distance > limit || (suggestion->best && distance >= suggestion->distance))
		return false;
	suggestion->best = candidate;
	suggestion->distance = distance;
	return true;
}
