// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tools/common/util.h"

static void *checked(void *memory)
{
	if (!memory) {
		fputs("spoor: out of memory\n", stderr);
		exit(EXIT_FAILURE);
	}
	return memory;
}

void *xcalloc(size_t count, size_t size)
{
	return checked(calloc(count ?: 1, size ?: 1));
}

void *xreallocarray(void *array, size_t count, size_t size)
{
	return checked(reallocarray(array, count ?: 1, size ?: 1));
}

char *xstrdup(const char *text)
{
	return checked(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
	return checked(strndup(text, length));
}

char *xvasprintf(const char *format, va_list arguments)
{
	char *text;

	return checked(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *xasprintf(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	text = xvasprintf(format, arguments);
	va_end(arguments);
	return text;
}

void *xgrow(void *array, size_t count, size_t size)
{
	/* The capacity is the next power of two, so it need not be stored. */
	if (!(count & (count - 1)))
		array = xreallocarray(array, count * 2, size);
	memset((char *)array + count * size, 0, size);
	return array;
}

int read_line(const char *path, char *line, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length;

	line[0] = '\0';
	if (fd < 0)
		return -errno;
	length = read(fd, line, size - 1);
	if (length < 0)
		length = -errno;
	close(fd);
	if (length < 0)
		return length;
	line[length] = '\0';
	line[strcspn(line, "\n")] = '\0';
	return 0;
}

char *read_keyed_line(const char *path, const char *key)
{
	FILE *file = fopen(path, "re");
	char *line = NULL, *value = NULL;
	size_t room = 0;

	if (!file)
		return NULL;
	while (!value && getline(&line, &room, file) > 0)
		if (starts_with(line, key))
			value = xstrndup(line + strlen(key), strcspn(line, "\n") - strlen(key));
	free(line);
	fclose(file);
	return value;
}

DIR *open_listing(int dir, const char *name, int flags)
{
	int fd = openat(dir, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC | flags);
	DIR *listing = fd < 0 ? NULL : fdopendir(fd);

	if (!listing && fd >= 0)
		close(fd);
	return listing;
}

const char *next_entry(DIR *listing)
{
	struct dirent *entry;

	while ((entry = readdir(listing)))
		if (strcmp(entry->d_name, ".") && strcmp(entry->d_name, ".."))
			return entry->d_name;
	return NULL;
}

void occupy_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY | O_CLOEXEC) < 0)
			exit(EXIT_FAILURE);
}

uint64_t raise_file_limit(void)
{
	struct rlimit limit = {};

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
	getrlimit(RLIMIT_NOFILE, &limit);
	return limit.rlim_cur;
}

long last_in_status(pid_t pid, const char *key)
{
	char *path = xasprintf("/proc/%d/status", pid), *line = read_keyed_line(path, key);
	const char *last = line ? strrchr(line, '\t') : NULL;
	long number = last ? strtol(last, NULL, 10) : -1;

	free(line);
	free(path);
	return number;
}

static void let_pass(int number)
{
}

void survive_once(int number)
{
	struct sigaction once = { .sa_handler = let_pass, .sa_flags = SA_RESETHAND | SA_RESTART };

	if (signal(number, SIG_IGN) != SIG_IGN)
		sigaction(number, &once, NULL);
}
