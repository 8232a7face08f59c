// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <poll.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>

#include "tools/common/format.h"

#define TENS(d) d "0" d "1" d "2" d "3" d "4" d "5" d "6" d "7" d "8" d "9"

/* Writes backwards from @end, at least @width digits, and returns where they begin. */
static inline char *digits(char *end, uint64_t number, int width)
{
	static const char pairs[] = TENS("0") TENS("1") TENS("2") TENS("3") TENS("4") TENS("5")
		TENS("6") TENS("7") TENS("8") TENS("9");

	for (; number >= 100 || width > 2; number /= 100, width -= 2)
		end = memcpy(end - 2, &pairs[number % 100 * 2], 2);
	if (number >= 10 || width == 2)
		return memcpy(end - 2, &pairs[number * 2], 2);
	*--end = '0' + number;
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

char *format_hex(char buffer[FORMAT_SIZE], uint64_t number)
{
	char *text = end_with(buffer, "");

	do {
		*--text = "0123456789abcdef"[number % 16];
		number /= 16;
	} while (number);
	*--text = 'x';
	*--text = '0';
	return text;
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
	unsigned int power = 0;
	char *text;

	if (ns < 1000)
		return digits(end_with(buffer, " ns"), ns, 1);
	/* One digit more than is shown is kept for the rounding. */
	for (; power < 8 && ns >= 9995; ns /= 10)
		power++;
	ns = (ns + 5) / 10;
	text = power < 3 ? end_with(buffer, " us") :
	       power < 6 ? end_with(buffer, " ms") :
			   end_with(buffer, " s");
	for (unsigned int decimals = 2 - power % 3; decimals--; ns /= 10) {
		*--text = '0' + ns % 10;
		if (!decimals)
			*--text = '.';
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

static inline char *format_moment(char *buffer, int64_t time, struct calendar *last,
				  const char *tail)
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
	char buffer[FORMAT_SIZE];

	fputs_unlocked(format_hex(buffer, number), out);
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

bool is_output_closed(void)
{
	return poll(&(struct pollfd){ STDOUT_FILENO }, 1, 0) > 0;
}

int finish_reading(void)
{
	return flush_output() == EPIPE ? EXIT_SUCCESS : finish_output();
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
