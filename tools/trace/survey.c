// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/common/message.h"
#include "tools/common/parse.h"
#include "tools/trace/survey.h"

/* Enough for the layouts of other tracers, and an end to a search that was begun at "/". */
#define MAX_DEPTH 6

void die_damaged(const struct part *part, const char *file, const char *what)
{
	fflush(stdout);
	die("'%s' is damaged: %s\nTry 'spoor repair %s', which keeps what is whole.",
	    file ?: part->path, what, part->path);
}

static __attribute__((noreturn)) void die_unreadable(const char *path)
{
	die("cannot read '%s': %m%s", path,
	    errno == EACCES ? "\nAsk its owner for access; 'chown -R' hands a trace over." : "");
}

static bool read_head(int fd, off_t offset, struct spoor_packet *head)
{
	if (pread(fd, head, sizeof(*head), offset) != sizeof(*head))
		return false;
	packet_load(head, head);
	return true;
}

struct spoor_packet survey_head(const char *path, off_t offset)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct spoor_packet head;

	if (fd < 0 || !read_head(fd, offset, &head))
		die_unreadable(path);
	close(fd);
	return head;
}

/* Returns the time at which the stream ends. */
static uint64_t check_stream(struct part *part, const char *path, off_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct spoor_packet head, previous;
	uint64_t time = 0;

	if (fd < 0)
		die_unreadable(path);
	for (off_t offset = 0; offset < size; offset += packet_bytes(&head)) {
		const char *fault = packet_cut_short;

		if (read_head(fd, offset, &head))
			fault = packet_fault(&head, offset ? &previous : NULL, size - offset);
		if (fault)
			die_damaged(part, path,
				    xasprintf("the packet at byte %jd %s", (intmax_t)offset,
					      fault));
		previous = head;
		time = head.timestamp_end;
		part->records += head.records;
		if (!strcmp(basename(path), STATE_FILE))
			continue;
		if (head.records)
			part->begin = MIN(part->begin, head.timestamp_begin);
		part->end = MAX(part->end, time);
	}
	close(fd);
	return time;
}

static bool take_number(const char *line, const char *prefix, uint64_t *number)
{
	if (strncmp(line, prefix, strlen(prefix)))
		return false;
	*number = strtoull(line + strlen(prefix), NULL, 10);
	return true;
}

static void skim_metadata(struct part *part, const char *metadata)
{
	FILE *file = fopen(metadata, "re");
	uint64_t seconds = 0, ns = 0;
	char buffer[METADATA_START_SIZE];

	if (!file)
		die_unreadable(metadata);
	part->spoor = is_own_metadata(buffer, fread(buffer, 1, sizeof(buffer), file));
	rewind(file);
	while (part->spoor && fgets(buffer, sizeof(buffer), file)) {
		const char *line = buffer + strspn(buffer, "\t ");

		take_number(line, "offset_s = ", &seconds);
		if (take_number(line, "offset = ", &ns))
			break;
	}
	fclose(file);
	part->epoch_offset = seconds * NSEC_PER_SEC + ns;
}

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

/* Gives the paths in a directory, numbers in their order, and NULL after the last. */
static char **list_directory(const char *path)
{
	struct dirent **entries;
	int count = scandir(path, &entries, is_visible, versionsort);
	char **paths;

	if (count < 0)
		die_unreadable(path);
	paths = xcalloc(count + 1, sizeof(*paths));
	for (int i = 0; i < count; i++) {
		paths[i] = xasprintf("%s/%s", path, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	return paths;
}

static void free_list(char **paths)
{
	for (char **path = paths; *path; path++)
		free(*path);
	free(paths);
}

static bool is_trace(const char *path)
{
	char *metadata = xasprintf("%s/" METADATA_FILE, path);
	struct stat status;
	bool found = !stat(metadata, &status) && S_ISREG(status.st_mode);

	free(metadata);
	return found;
}

/* Something saved among the streams is a slip that no repair would mend. */
static void refuse_stranger(const struct part *part, const char *path)
{
	const char *name = basename(path);

	if (!is_stream_name(name))
		die("'%s' is no part of the trace, and CTF allows no other files there\n"
		    "Move it out of '%s'.",
		    path, part->path);
}

static void add_part(struct recording *recording, const char *path)
{
	struct part *part = APPEND(recording->parts, recording->nr_parts);
	char *metadata = xasprintf("%s/" METADATA_FILE, path), **files = list_directory(path);
	uint64_t last = 0;
	struct stat status;

	*part = (struct part){ xstrdup(path), .begin = UINT64_MAX };
	skim_metadata(part, metadata);
	for (char **file = files; part->spoor && *file; file++) {
		if (stat(*file, &status))
			die_unreadable(*file);
		if (!S_ISREG(status.st_mode) || !status.st_size || !strcmp(*file, metadata))
			continue;
		refuse_stranger(part, *file);
		last = check_stream(part, *file, status.st_size);
	}
	/* A part without events takes its place in the series by the time of its state. */
	part->begin = MIN(part->begin, part->end ?: last);
	free_list(files);
	free(metadata);
}

static bool is_in_series(const char *path)
{
	return parse_trace_dir_name(basename(path), NULL) != TRACE_WHOLE;
}

/* Parts belong to the directory above them, whether that was named or each of them. */
static struct recording *recording_of(struct survey *survey, const char *path)
{
	size_t length = basename(path) - path;
	struct recording *recording;
	char *home;

	if (!is_in_series(path))
		home = xstrdup(path);
	else
		home = length ? xstrndup(path, length - 1) : xstrdup(".");
	for (size_t i = 0; i < survey->nr_recordings; i++) {
		if (!strcmp(survey->recordings[i].path, home)) {
			free(home);
			return &survey->recordings[i];
		}
	}
	recording = APPEND(survey->recordings, survey->nr_recordings);
	recording->path = home;
	return recording;
}

static void add_trace(struct survey *survey, const char *path)
{
	struct recording *recording = recording_of(survey, path);

	for (size_t i = 0; i < recording->nr_parts; i++)
		if (!strcmp(recording->parts[i].path, path))
			return;
	add_part(recording, path);
}

static size_t search(struct survey *survey, const char *path, unsigned int depth)
{
	char **children = list_directory(path);
	bool here = is_trace(path);
	size_t found = here;
	struct stat status;

	if (here)
		add_trace(survey, path);
	for (char **child = children; *child && depth < MAX_DEPTH; child++)
		if (!stat(*child, &status) && S_ISDIR(status.st_mode) &&
		    (is_in_series(*child) || (!here && !access(*child, R_OK | X_OK))))
			found += search(survey, *child, depth + 1);
	free_list(children);
	return found;
}

static int by_path(const void *a, const void *b)
{
	return strverscmp(((const struct part *)a)->path, ((const struct part *)b)->path);
}

static int by_begin(const void *left, const void *right)
{
	const struct part *a = left, *b = right;

	return a->begin == b->begin ? by_path(a, b) : a->begin < b->begin ? -1 : 1;
}

static bool leaves_gap(const char *earlier, const char *later)
{
	uint64_t a, b;
	enum trace_kind kind = parse_trace_dir_name(basename(earlier), &a);

	return kind != TRACE_WHOLE && kind == parse_trace_dir_name(basename(later), &b) &&
	       a + 1 != b;
}

static void order_parts(struct recording *recording)
{
	struct part *parts = recording->parts;

	qsort(parts, recording->nr_parts, sizeof(*parts), by_path);
	for (size_t i = 1; i < recording->nr_parts; i++)
		parts[i].after_gap = leaves_gap(parts[i - 1].path, parts[i].path);
	qsort(parts, recording->nr_parts, sizeof(*parts), by_begin);
}

void survey_add(struct survey *survey, const char *path)
{
	size_t length = strlen(path);
	struct stat status;
	char *directory;

	if (stat(path, &status))
		die_unreadable(path);
	if (!S_ISDIR(status.st_mode))
		die("'%s' is a file, and a trace is a directory\n"
		    "Name the directory that holds 'metadata'; 'spoor receive' unpacks a stream.",
		    path);
	while (length > 1 && path[length - 1] == '/')
		length--;
	directory = xstrndup(path, length);
	if (!search(survey, directory, 0))
		die("there is no trace in '%s': no file called 'metadata' is in it or below it",
		    path);
	free(directory);
	for (size_t i = 0; i < survey->nr_recordings; i++)
		order_parts(&survey->recordings[i]);
}
