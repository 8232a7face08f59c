/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Numbers, sizes, times and lists as people type them. Each parser returns 0, or -1 with a message
 * that quotes the text and shows what is accepted; the caller adds the option's name.
 */
#ifndef SPOOR_COMMON_PARSE_H
#define SPOOR_COMMON_PARSE_H

#include <stdint.h>

#include "tools/common/message.h"

#define NSEC_PER_SEC 1000000000ULL

/* A whole number from @min to @max. */
int parse_number(const char *text, uint64_t min, uint64_t max, uint64_t *number,
		 struct spoor_error *error);

/* "4096", "4M", "4m", "4MiB", "4 MB", "1.5G". Every unit is a power of 1024. Zero passes. */
int parse_size(const char *text, uint64_t *bytes, struct spoor_error *error);

/* "1.5s", "200ms", "5 min", "1h30m", "2d"; also ns, us and w. A bare number is seconds. */
int parse_time(const char *text, uint64_t *nanoseconds, struct spoor_error *error);

/* "0-3, 8" or "1 2", none above @max. Gives a sorted array without repeats, for free(). */
int parse_list(const char *text, unsigned int max, unsigned int **numbers, size_t *count,
	       struct spoor_error *error);

/* Cuts the next word out of a list with commas or spaces between words; NULL at the end. */
char *next_word(char **list);

#define FORMAT_SIZE 32

/* "512 B", "4 MiB", "1.5 GiB", which parse_size() takes. Returns @buffer. */
char *format_size(char buffer[FORMAT_SIZE], uint64_t bytes);

#endif
