/* SPDX-License-Identifier: GPL-2.0 */
/* Small things that every tool wants. */
#ifndef SPOOR_COMMON_UTIL_H
#define SPOOR_COMMON_UTIL_H

#include <dirent.h>
#include <fnmatch.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/types.h>

#ifndef ARRAY_SIZE
#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))
#endif

#ifndef __printf
#define __printf(string, first) __attribute__((format(printf, string, first)))
#endif

/* These end the program, with a message, when there is no memory. */
void *xcalloc(size_t count, size_t size);
void *xreallocarray(void *array, size_t count, size_t size);
char *xstrdup(const char *text);
char *xstrndup(const char *text, size_t length);
__printf(1, 2) char *xasprintf(const char *format, ...);
__printf(1, 0) char *xvasprintf(const char *format, va_list arguments);

/**
 * xgrow() - make room for one more element, which is zeroed
 * @array: NULL, or what this function returned before
 * @count: elements in it
 * @size: of one
 *
 * Return: the array, perhaps moved.
 */
void *xgrow(void *array, size_t count, size_t size);

/* Lengthens @array, counts that in @count, and gives the address of the new element. */
#define APPEND(array, count) \
	((array) = xgrow(array, count, sizeof(__typeof__(*(array)))), &(array)[(count)++])

static inline bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

/* What follows @prefix in @text, or NULL if it begins otherwise. */
static inline const char *after_prefix(const char *text, const char *prefix)
{
	return starts_with(text, prefix) ? text + strlen(prefix) : NULL;
}

/* Whether a text matches a pattern of the shell's, which may have extensions such as @(a|b). */
static inline bool like(const char *text, const char *pattern)
{
	return !fnmatch(pattern, text, FNM_EXTMATCH);
}

/* Reads a small file's first line, without the newline. Returns 0 or a negative errno. */
int read_line(const char *path, char *line, size_t size);
/* What follows @key on the first line that begins with it, for free(), or NULL. */
char *read_keyed_line(const char *path, const char *key);

/* The last number on the line of /proc/PID/status that begins with @key, or -1. */
long last_in_status(pid_t pid, const char *key);

/* opendir(), with the arguments of openat(). NULL with errno. */
DIR *open_listing(int dir, const char *name, int flags);
/* The next name that is neither "." nor "..", or NULL. */
const char *next_entry(DIR *listing);

/*
 * Opens /dev/null, until the next exec, on each of descriptors 0 to 2 that is closed. Otherwise the
 * device or an output file could take that number, and messages would be written to it.
 */
void occupy_standard_descriptors(void);

/* Takes all the descriptors that the hard limit allows, and returns how many that is. */
uint64_t raise_file_limit(void);

/* Has the first such signal do nothing. One that is being ignored stays so. */
void survive_once(int number);

#endif
