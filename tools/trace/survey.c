// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/common/message.h"
#include "tools/trace/advice.h"
#include "tools/trace/survey.h"

/* Enough for the layouts of other tracers, and an end to a search that was begun at "/". */
#define MAX_DEPTH 6

/* A recorder may remove every chunk that was listed, and by then it has begun others. */
#define MAX_SEARCHES 10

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

static bool is_known(const struct survey *survey, const char *path)
{
	for (size_t i = 0; i < survey->nr_recordings; i++)
		for (size_t j = 0; j < survey->recordings[i].nr_parts; j++)
			if (!strcmp(survey->recordings[i].parts[j].path, path))
				return true;
	return false;
}

/* The traces that one search has found, and those that were removed during it. */
struct search_counts {
	size_t traces, removed;
};

static void add_trace(struct survey *survey, const char *path, struct search_counts *counts)
{
	struct recording *recording;
	struct part part;

	if (!is_known(survey, path)) {
		if (!part_check(&part, path)) {
			counts->removed++;
			return;
		}
		recording = recording_of(survey, path);
		*APPEND(recording->parts, recording->nr_parts) = part;
	}
	counts->traces++;
}

static bool is_trace(const char *path)
{
	char *metadata = xasprintf("%s/" METADATA_FILE, path);
	struct stat status;
	bool found = !stat(metadata, &status) && S_ISREG(status.st_mode);

	free(metadata);
	return found;
}

/* A snapshot is hidden until it is finished. */
static void tell_of_hidden(const char *parent, const char *path)
{
	char *repair = repair_command(parent);

	if (is_being_written(path))
		message("'%s' is still being written, and is left out", path);
	else if (is_trace(path))
		message("'%s' was never finished, and is left out; '%s' brings it back", path,
			repair);
	free(repair);
}

static void search(struct survey *survey, const char *path, unsigned int depth,
		   struct search_counts *counts)
{
	bool here = is_trace(path);
	char *advice = advise_unpacking_metadata(path), **names = list_names(AT_FDCWD, path);

	if (advice)
		die("%s", advice);
	if (!names && (errno != ENOENT || !depth))
		die_unreadable(path);
	if (here) {
		add_trace(survey, path, counts);
	} else if (is_in_series(path)) {
		/* The recorder has only just begun it, or is removing it, or was killed at that. */
		message("'%s' has no metadata, and is left out", path);
		counts->removed++;
	}
	for (char **name = names; name && *name && depth < MAX_DEPTH; name++) {
		char *child = xasprintf("%s/%s", path, *name);
		struct stat status;

		if (is_unfinished_snapshot(*name)) {
			if (is_trace(child))
				tell_of_hidden(path, child);
		} else if (stat(child, &status)) {
			if (errno == ENOENT && is_in_series(child)) {
				tell_of_removal(child);
				counts->removed++;
			}
		} else if (**name != '.' && S_ISDIR(status.st_mode) &&
			   (is_in_series(child) || (!here && !access(child, R_OK | X_OK)))) {
			search(survey, child, depth + 1, counts);
		}
		free(child);
	}
	free_names(names);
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
	struct search_counts counts = {};
	struct stat status;
	char *directory;

	if (stat(path, &status))
		die_unreadable(path);
	if (!S_ISDIR(status.st_mode))
		die("'%s' is a file, and a trace is a directory\n"
		    "Name the directory that holds 'metadata'. Unpack an archive first. What 'spoor record -o -' wrote goes to the standard input of 'spoor print -' or 'spoor receive DIR'.",
		    path);
	while (length > 1 && path[length - 1] == '/')
		length--;
	directory = xstrndup(path, length);
	for (int i = 0; i < MAX_SEARCHES; i++) {
		counts = (struct search_counts){};
		search(survey, directory, 0, &counts);
		if (counts.traces || !counts.removed || !is_being_written(directory))
			break;
	}
	if (!counts.traces)
		die("there is no trace in '%s': no file called 'metadata' is in it or below it",
		    path);
	free(directory);
	for (size_t i = 0; i < survey->nr_recordings; i++)
		order_parts(&survey->recordings[i]);
}
