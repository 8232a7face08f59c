// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "tools/common/util.h"
#include "tools/trace/files.h"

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
