// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/common/text.h"
#include "tools/common/util.h"
#include "tools/trace/advice.h"
#include "tools/trace/files.h"

#define MAGIC_SIZE 3

/* Each command removes the compressed file, which would otherwise be a stray in its turn. */
static const struct compressor {
	const char *magic, *suffix, *command;
} compressors[] = {
	{ "\x1f\x8b\x08", ".gz", "gzip -d" },	    { "\xfd\x37\x7a", ".xz", "xz -d" },
	{ "\x28\xb5\x2f", ".zst", "zstd -d --rm" }, { "BZh", ".bz2", "bzip2 -d" },
	{ "\x04\x22\x4d", ".lz4", "lz4 -dm --rm" },
};

static const struct compressor *compressor_of(const char *path)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	char magic[MAGIC_SIZE] = {};
	ssize_t size;

	if (fd < 0)
		return NULL;
	size = read(fd, magic, sizeof(magic));
	close(fd);
	for (size_t i = 0; size == MAGIC_SIZE && i < ARRAY_SIZE(compressors); i++)
		if (!memcmp(magic, compressors[i].magic, MAGIC_SIZE))
			return &compressors[i];
	return NULL;
}

/* Whoever compressed one file probably did so to all, and in every chunk of the recording. */
static char *unpack_all(const char *trace, const struct compressor *compressor)
{
	const char *name = basename(trace);
	bool in_series = parse_trace_dir_name(name, NULL) != TRACE_WHOLE;
	char *top = in_series ? xstrndup(trace, name - trace) : xstrdup(trace);
	char *word = shell_path(*top ? top : ".");
	char *command = xasprintf("find -H %s -maxdepth %d -name '*%s' -exec %s {} +", word,
				  1 + in_series, compressor->suffix, compressor->command);

	free(top);
	free(word);
	return command;
}

static char *rename_and_unpack(const char *path, const struct compressor *compressor)
{
	char *word = shell_path(path);
	char *command = xasprintf("mv %s %s%s && %s %s%s", word, word, compressor->suffix,
				  compressor->command, word, compressor->suffix);

	free(word);
	return command;
}

char *advise_unpacking(const char *trace, const char *name)
{
	char *path = xasprintf("%s/%s", trace, name), *command = NULL, *advice = NULL;
	const struct compressor *compressor = compressor_of(path);
	const char *suffix = strrchr(name, '.');

	if (compressor && suffix && !strcmp(suffix, compressor->suffix)) {
		char *original = xstrndup(path, strlen(path) - strlen(suffix));
		const char *stem = basename(original);

		if ((is_stream_name(stem) || !strcmp(stem, METADATA_FILE)) &&
		    access(original, F_OK))
			command = unpack_all(trace, compressor);
		free(original);
	} else if (compressor && (is_stream_name(name) || !strcmp(name, METADATA_FILE))) {
		command = rename_and_unpack(path, compressor);
	}
	if (command)
		advice = xasprintf("'%s' is compressed, and CTF is read as it was written\n"
				   "Unpack it with: %s",
				   path, command);
	free(command);
	free(path);
	return advice;
}

char *advise_unpacking_metadata(const char *trace)
{
	char *advice = advise_unpacking(trace, METADATA_FILE);

	for (size_t i = 0; !advice && i < ARRAY_SIZE(compressors); i++) {
		char *name = xasprintf(METADATA_FILE "%s", compressors[i].suffix);

		advice = advise_unpacking(trace, name);
		free(name);
	}
	return advice;
}

char *advise_on_stray(const char *trace, const char *name)
{
	return advise_unpacking(trace, name) ?:
		       xasprintf("%s/%s is no stream, and CTF allows no other files in a trace\n"
				 "Move it out of '%s'.",
				 trace, name, trace);
}

char *advise_hiding(const char *trace, const char *name)
{
	char *path = xasprintf("%s/%s", trace, name), *from = shell_path(path);
	char *hidden = xasprintf("%s/.%s.damaged", trace, name), *to = shell_path(hidden);
	char *advice = xasprintf("To read the other streams, hide this one with: mv %s %s", from,
				 to);

	free(path);
	free(from);
	free(hidden);
	free(to);
	return advice;
}

char *repair_command(const char *trace)
{
	char *word = shell_path(trace), *command = xasprintf("spoor repair %s", word);

	free(word);
	return command;
}
