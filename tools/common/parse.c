// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/common/parse.h"

#define SPACES " \t\r\n\v\f"
#define DIGITS "0123456789"

struct unit {
	const char *names;
	uint64_t factor;
};

static const struct unit size_units[] = {
	{ "b byte bytes", 1 },	       { "k kb ki kib", 1ULL << 10 }, { "m mb mi mib", 1ULL << 20 },
	{ "g gb gi gib", 1ULL << 30 }, { "t tb ti tib", 1ULL << 40 }, {},
};

static const struct unit time_units[] = {
	{ "s sec secs second seconds", NSEC_PER_SEC },
	{ "ns nsec", 1 },
	{ "us usec \u00b5s \u03bcs", 1000 },
	{ "ms msec", 1000000 },
	{ "m min mins minute minutes", 60 * NSEC_PER_SEC },
	{ "h hr hrs hour hours", 3600 * NSEC_PER_SEC },
	{ "d day days", 86400 * NSEC_PER_SEC },
	{ "w week weeks", 7 * 86400 * NSEC_PER_SEC },
	{},
};

static const char *skip_spaces(const char *text)
{
	return text + strspn(text, SPACES);
}

/* The functions that take a piece of text move past it, and return 0, -EINVAL or -ERANGE. */
static int take_digits(const char **text, uint64_t *number)
{
	const char *start = skip_spaces(*text);
	char *end;

	if (!isdigit((unsigned char)*start))
		return -EINVAL;
	errno = 0;
	*number = strtoull(start, &end, 10);
	*text = skip_spaces(end);
	return -errno;
}

static uint64_t find_unit(const struct unit *units, const char *name, size_t length)
{
	for (; units->names; units++) {
		for (const char *at = units->names; *at; at = skip_spaces(at)) {
			size_t size = strcspn(at, " ");

			if (size == length && !strncasecmp(at, name, length))
				return units->factor;
			at += size;
		}
	}
	return 0;
}

/* A decimal number and its unit. If @bare, a number without one has the first of @units. */
static int take_quantity(const char **text, const struct unit *units, bool bare, uint64_t *value)
{
	const char *whole = skip_spaces(*text), *point = whole + strspn(whole, DIGITS);
	size_t decimals = *point == '.' ? strspn(point + 1, DIGITS) : 0;
	const char *unit = skip_spaces(point + (*point == '.') + decimals);
	size_t length = strcspn(unit, DIGITS SPACES ".");
	uint64_t factor = !*unit && bare ? units->factor : find_unit(units, unit, length);
	uint64_t fraction = 0, number = 0;

	if (!factor || (point == whole && !decimals))
		return -EINVAL;
	for (; decimals; decimals--)
		fraction = (fraction + (point[decimals] - '0') * factor) / 10;
	if (point != whole && take_digits(&whole, &number))
		return -ERANGE;
	if (__builtin_mul_overflow(number, factor, value) ||
	    __builtin_add_overflow(*value, fraction, value))
		return -ERANGE;
	*text = skip_spaces(unit + length);
	return 0;
}

int parse_number(const char *text, uint64_t min, uint64_t max, uint64_t *number,
		 struct spoor_error *error)
{
	const char *rest = text;

	if (take_digits(&rest, number) || *rest || *number < min || *number > max)
		return spoor_fail(error, "'%s' is not a whole number from %" PRIu64 " to %" PRIu64,
				  text, min, max);
	return 0;
}

int parse_size(const char *text, uint64_t *bytes, struct spoor_error *error)
{
	const char *rest = text;
	int ret = take_quantity(&rest, size_units, true, bytes);

	if (ret == -ERANGE)
		return spoor_fail(error, "the size '%s' is too large", text);
	if (ret || *rest)
		return spoor_fail(error, "'%s' is not a size; write it like 4096, 256K, 4M or 1.5G",
				  text);
	return 0;
}

int parse_time(const char *text, uint64_t *nanoseconds, struct spoor_error *error)
{
	const char *rest = text;
	uint64_t part;
	int ret;

	*nanoseconds = 0;
	do {
		ret = take_quantity(&rest, time_units, rest == text, &part);
		if (!ret && (__builtin_add_overflow(*nanoseconds, part, nanoseconds) ||
			     *nanoseconds > INT64_MAX / 2))
			ret = -ERANGE;
	} while (!ret && *rest);

	if (ret == -ERANGE)
		return spoor_fail(error, "the time '%s' is too long", text);
	if (ret)
		return spoor_fail(error,
				  "'%s' is not a time; write it like 500ms, 1.5s, 10m or 1h30m",
				  text);
	return 0;
}

static int take_range(const char **text, uint64_t *first, uint64_t *last)
{
	int ret = take_digits(text, first);

	if (ret)
		return ret;
	*last = *first;
	if (**text != '-')
		return 0;
	++*text;
	return take_digits(text, last) ?: *last < *first ? -EINVAL : 0;
}

static int compare_numbers(const void *a, const void *b)
{
	unsigned int left = *(const unsigned int *)a, right = *(const unsigned int *)b;

	return (left > right) - (left < right);
}

int parse_list(const char *text, unsigned int max, unsigned int **numbers, size_t *count,
	       struct spoor_error *error)
{
	const size_t max_count = 1 << 22; /* as many as there can be processes */
	const char *rest = text;
	unsigned int *all = NULL;
	uint64_t first, last;
	size_t total = 0;
	int ret;

	do {
		ret = take_range(&rest, &first, &last);
		if (!ret && last > max)
			ret = -ERANGE;
		if (!ret && last - first >= max_count - total)
			ret = -E2BIG;
		while (!ret && first <= last)
			*APPEND(all, total) = first++;
		rest += strspn(rest, SPACES ",");
	} while (!ret && *rest);

	if (ret || !all) {
		free(all);
		if (ret == -ERANGE)
			return spoor_fail(error, "'%s' goes beyond %u, the highest there is", text,
					  max);
		if (ret == -E2BIG)
			return spoor_fail(error, "'%s' has more than %zu numbers", text, max_count);
		return spoor_fail(error, "'%s' is not a list of numbers; write it like 0-3,8",
				  text);
	}
	qsort(all, total, sizeof(*all), compare_numbers);
	*count = 0;
	for (size_t i = 0; i < total; i++)
		if (!i || all[i] != all[*count - 1])
			all[(*count)++] = all[i];
	*numbers = all;
	return 0;
}

char *next_word(char **list)
{
	return strtok_r(*list, SPACES ",", list);
}

char *format_size(char buffer[FORMAT_SIZE], uint64_t bytes)
{
	static const char *const names[] = { "B", "KiB", "MiB", "GiB", "TiB" };
	unsigned int unit = 0;
	uint64_t factor = 1;

	for (; unit + 1 < ARRAY_SIZE(names) && bytes / factor >= 1024; unit++)
		factor *= 1024;
	snprintf(buffer, FORMAT_SIZE, "%.*f %s", bytes % factor != 0, (double)bytes / factor,
		 names[unit]);
	return buffer;
}
