// SPDX-License-Identifier: GPL-2.0
#include <byteswap.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/param.h>
#include <unistd.h>

#include "abi/spoor_packet.h"
#include "tools/common/util.h"
#include "tools/trace/files.h"

#define CODE_PREFIX ".code-"

static const char *const prefixes[NR_TRACE_KINDS] = {
	[TRACE_CHUNK] = "chunk-",
	[TRACE_SNAPSHOT] = "snapshot-",
};

static bool is_number(const char *text)
{
	return *text && !text[strspn(text, "0123456789")];
}

const char *trace_dir_name(enum trace_kind kind, uint32_t number, char name[TRACE_NAME_SIZE])
{
	snprintf(name, TRACE_NAME_SIZE, "%s%04u", prefixes[kind] ?: "", number);
	return name;
}

enum trace_kind parse_trace_dir_name(const char *name, uint64_t *number)
{
	for (enum trace_kind kind = TRACE_CHUNK; kind < NR_TRACE_KINDS; kind++) {
		const char *digits = after_prefix(name, prefixes[kind]);

		if (!digits || !is_number(digits))
			continue;
		if (number)
			*number = strtoull(digits, NULL, 10);
		return kind;
	}
	return TRACE_WHOLE;
}

bool is_unfinished_snapshot(const char *name)
{
	return *name == '.' && parse_trace_dir_name(name + 1, NULL) == TRACE_SNAPSHOT;
}

void stream_file_name(const char *channel, unsigned int cpu, char name[FILE_NAME_SIZE])
{
	snprintf(name, FILE_NAME_SIZE, "%s_%u", channel, cpu);
}

bool is_stream_name(const char *name)
{
	const char *cpu = strrchr(name, '_');

	return !strcmp(name, STATE_FILE) || (is_plain_name(name) && cpu && is_number(cpu + 1));
}

bool is_plain_name(const char *name)
{
	static const char allowed[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";

	return *name && *name != '.' && *name != '-' && !name[strspn(name, allowed)];
}

void spell_build_id(char id[CODE_ID_SIZE], const void *bytes, size_t size)
{
	*id = '\0';
	for (size_t i = 0; i < size; i++)
		sprintf(id + 2 * i, "%02x", ((const unsigned char *)bytes)[i]);
}

bool is_code_id(const char *id)
{
	return strlen(id) < CODE_ID_SIZE && *id &&
	       !id[strspn(id, "abcdefghijklmnopqrstuvwxyz0123456789-")];
}

bool is_build_id(const char *id)
{
	return is_code_id(id) && !id[strspn(id, "0123456789abcdef")];
}

const char *code_file_name(const char *id, char name[FILE_NAME_SIZE])
{
	snprintf(name, FILE_NAME_SIZE, CODE_PREFIX "%s", id);
	return name;
}

bool is_shared_name(const char *name)
{
	return !strcmp(name, SYMBOLS_FILE) || is_code_id(after_prefix(name, CODE_PREFIX) ?: "");
}

static bool begins_with_magic(int fd)
{
	uint32_t magic;

	return pread(fd, &magic, sizeof(magic), 0) == sizeof(magic) &&
	       (magic == SPOOR_PACKET_MAGIC || magic == bswap_32(SPOOR_PACKET_MAGIC));
}

static bool declares_channel(int dir, const char *channel, int length)
{
	int fd = openat(dir, METADATA_FILE, O_RDONLY | O_CLOEXEC);
	FILE *metadata = fd < 0 ? NULL : fdopen(fd, "r");
	char *value, line[2 * FILE_NAME_SIZE];
	bool found = false;

	if (!metadata)
		return false;
	value = xasprintf(" = \"%.*s\";\n", length, channel);
	while (!found && fgets(line, sizeof(line), metadata))
		found = starts_with(line, "\tchannel_") && strstr(line, value);
	fclose(metadata);
	free(value);
	return found;
}

bool is_stream_file(int dir, const char *name, int fd)
{
	const char *end = strrchr(name, '_') ?: name + strlen(name);

	return is_stream_name(name) &&
	       (begins_with_magic(fd) || declares_channel(dir, name, end - name));
}

bool is_being_written(const char *path)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	bool locked = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK;

	if (fd >= 0)
		close(fd);
	return locked;
}

char **list_names(int dir, const char *path)
{
	struct dirent **entries;
	int count = scandirat(dir, path, &entries, NULL, versionsort);
	char **names;

	if (count < 0)
		return NULL;
	names = xcalloc(count + 1, sizeof(*names));
	for (int i = 0; i < count; i++) {
		names[i] = xstrdup(entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	return names;
}

void free_names(char **names)
{
	for (char **name = names; name && *name; name++)
		free(*name);
	free(names);
}

/*
 * The tracer's name is not enough. A trace that Babeltrace has trimmed or converted keeps it, but
 * has packets of another layout, so look also for the declaration that is peculiar to ours.
 */
bool is_own_metadata(const char *text, size_t length)
{
	static const char *const lines[] = {
		"\ttracer_name = \"spoor\";\n",
		"\tinteger { size = 32; align = 128; } cpu_id;\n",
	};

	for (size_t i = 0; i < ARRAY_SIZE(lines); i++)
		if (!memmem(text, MIN(length, METADATA_START_SIZE), lines[i], strlen(lines[i])))
			return false;
	return true;
}
