/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers and times for people. Much of it runs for every event, so it avoids printf(). */
#ifndef SPOOR_COMMON_FORMAT_H
#define SPOOR_COMMON_FORMAT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "tools/common/parse.h"
#include "tools/common/text.h"

/* Each of these returns its text, which lies somewhere in @buffer. */
char *format_unsigned(char buffer[FORMAT_SIZE], uint64_t number);
/* "0x1f" */
char *format_hex(char buffer[FORMAT_SIZE], uint64_t number);
/* "1,234,567" */
char *format_count(char buffer[FORMAT_SIZE], uint64_t number);
/* "870 ns", "12.3 us", "1.50 s", with three digits, or all of them from 1000 s on */
char *format_duration(char buffer[FORMAT_SIZE], uint64_t ns);
/* "13:05:09.123456789" in the local zone, from nanoseconds since the Epoch */
char *format_clock(char buffer[FORMAT_SIZE], int64_t time);
/* "2024-02-29 13:05:09 CET", from nanoseconds since the Epoch */
char *format_date(char buffer[FORMAT_SIZE], int64_t time);
/* "2024-02-29T12:05:09.123456789Z" */
char *format_iso(char buffer[FORMAT_SIZE], int64_t time);

/* All but format_date() end their text where the buffer ends, which tells its length. */
static inline size_t formatted_length(const char buffer[FORMAT_SIZE], const char *text)
{
	return buffer + FORMAT_SIZE - 1 - text;
}

struct temporary {
	char text[FORMAT_SIZE];
};

/* These last to the end of the enclosing block. */
#define TEMPORARY     (((struct temporary){}).text)
#define COUNT(number) format_count(TEMPORARY, number)
#define DURATION(ns)  format_duration(TEMPORARY, ns)
#define CLOCK(time)   format_clock(TEMPORARY, time)
#define DATE(time)    format_date(TEMPORARY, time)
#define ISO(time)     format_iso(TEMPORARY, time)

static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

void put_unsigned(FILE *out, uint64_t number);
void put_signed(FILE *out, int64_t number);
void put_hex(FILE *out, uint64_t number);
void put_spaces(FILE *out, int count);

/* The columns that safe text takes in a terminal. */
int text_width(const char *text);

/* Whether to colour standard output, given the value of --color or NULL. */
bool wants_color(const char *command, const char *when);

/* Flushes standard output, and returns the exit status. A reader that has left is no failure. */
int finish_reading(void);

/* Whether the reader of standard output has gone, which a write would tell only later. */
bool is_output_closed(void);

/* A string that is written as a stream. */
struct scratch {
	FILE *stream;
	char *text;
	size_t length;
};

/* Empties it, and returns the stream. All zeroes is a valid start. */
FILE *scratch_begin(struct scratch *scratch);
/* Sets the text and the length, and returns the text. */
const char *scratch_end(struct scratch *scratch);

#endif
