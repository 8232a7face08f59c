// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>

#include "tools/common/format.h"

/* Writes backwards from @end, at least @width digits, and returns where they begin. */
static char *digits(char *end, uint64_t number, int width)
{
	do {
		*--end = '0' + number % 10;
		number /= 10;
	} while (--width > 0 || number);
	return end;
}

static char *end_with(char *buffer, const char *tail)
{
	size_t size = strlen(tail) + 1;

	return memcpy(buffer + FORMAT_SIZE - size, tail, size);
}

char *format_unsigned(char buffer[FORMAT_SIZE], uint64_t number)
{
	return digits(end_with(buffer, ""), number, 1);
}

char *format_count(char buffer[FORMAT_SIZE], uint64_t number)
{
	char *text = end_with(buffer, "");

	for (; number >= 1000; number /= 1000) {
		text = digits(text, number % 1000, 3);
		*--text = ',';
	}
	return digits(text, number, 1);
}

char *format_duration(char buffer[FORMAT_SIZE], uint64_t ns)
{
	static const char *const units[] = { " us", " ms", " s" };
	unsigned int power = 0, decimals;
	uint64_t scale = 10;
	char *text;

	if (ns < 1000)
		return digits(end_with(buffer, " ns"), ns, 1);
	for (; power < 8 && (ns + scale / 2) / scale >= 1000; scale *= 10)
		power++;
	ns = (ns + scale / 2) / scale;
	text = end_with(buffer, units[power / 3]);
	decimals = 2 - power % 3;
	if (decimals) {
		scale = decimals == 2 ? 100 : 10;
		text = digits(text, ns % scale, decimals);
		*--text = '.';
		ns /= scale;
	}
	return digits(text, ns, 1);
}

/* The calendar is slow, and the second seldom changes. */
struct calendar {
	struct tm *(*split)(const time_t *seconds, struct tm *fields);
	bool date;
	size_t length;
	time_t second;
	char text[FORMAT_SIZE];
};

static char *format_moment(char *buffer, int64_t time, struct calendar *last, const char *tail)
{
	int64_t ns = time % (int64_t)NSEC_PER_SEC;
	time_t second = time / (int64_t)NSEC_PER_SEC - (ns < 0);
	char *text = digits(end_with(buffer, tail), ns < 0 ? ns + NSEC_PER_SEC : (uint64_t)ns, 9);
	struct tm fields = {};

	if (!last->length || second != last->second) {
		last->split(&second, &fields);
		last->length = strftime(last->text, FORMAT_SIZE, last->date ? "%FT%T." : "%T.",
					&fields);
		last->second = second;
	}
	return memcpy(text - last->length, last->text, last->length);
}

char *format_clock(char buffer[FORMAT_SIZE], int64_t time)
{
	static struct calendar last = { localtime_r, false };

	return format_moment(buffer, time, &last, "");
}

char *format_iso(char buffer[FORMAT_SIZE], int64_t time)
{
	static struct calendar last = { gmtime_r, true };

	return format_moment(buffer, time, &last, "Z");
}

char *format_date(char buffer[FORMAT_SIZE], int64_t time)
{
	time_t second = time / (int64_t)NSEC_PER_SEC;
	struct tm fields = {};

	localtime_r(&second, &fields);
	strftime(buffer, FORMAT_SIZE, "%F %T %Z", &fields);
	return buffer;
}

void put_unsigned(FILE *out, uint64_t number)
{
	char buffer[FORMAT_SIZE], *end = buffer + sizeof(buffer), *text = digits(end, number, 1);

	while (text < end)
		putc_unlocked(*text++, out);
}

void put_signed(FILE *out, int64_t number)
{
	if (number < 0)
		putc_unlocked('-', out);
	put_unsigned(out, number < 0 ? -(uint64_t)number : (uint64_t)number);
}

void put_hex(FILE *out, uint64_t number)
{
	putc_unlocked('0', out);
	putc_unlocked('x', out);
	for (int shift = (63 - __builtin_clzll(number | 1)) & ~3; shift >= 0; shift -= 4)
		putc_unlocked("0123456789abcdef"[number >> shift & 15], out);
}

void put_spaces(FILE *out, int count)
{
	while (count-- > 0)
		putc_unlocked(' ', out);
}

int text_width(const char *text)
{
	int width = 0;

	while (*text) {
		wchar_t wide;
		int size = *text & 0x80 ? mbtowc(&wide, text, MB_CUR_MAX) : 0;

		if (size > 0) {
			width += abs(wcwidth(wide));
			text += size;
		} else {
			width += (*text++ & 0xc0) != 0x80;
		}
	}
	return width;
}

bool wants_color(const char *command, const char *when)
{
	const char *terminal = getenv("TERM"), *refusal = getenv("NO_COLOR");

	if (!when || !strcmp(when, "auto"))
		return isatty(STDOUT_FILENO) && !(refusal && *refusal) &&
		       !(terminal && !strcmp(terminal, "dumb"));
	if (strcmp(when, "always") && strcmp(when, "never"))
		die_usage(command, "--color takes 'auto', 'always' or 'never', not '%s'", when);
	return !strcmp(when, "always");
}

int finish_reading(void)
{
	if ((fflush(stdout) || ferror(stdout)) && errno == EPIPE)
		return EXIT_SUCCESS;
	return finish_output();
}

FILE *scratch_begin(struct scratch *scratch)
{
	if (!scratch->stream)
		scratch->stream = open_memstream(&scratch->text, &scratch->length);
	if (!scratch->stream)
		die("out of memory");
	__fsetlocking(scratch->stream, FSETLOCKING_BYCALLER);
	rewind(scratch->stream);
	return scratch->stream;
}

const char *scratch_end(struct scratch *scratch)
{
	if (putc('\0', scratch->stream) || fflush(scratch->stream))
		die("out of memory");
	scratch->length--;
	return scratch->text;
}
