// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/common/private.h"
#include "tools/recover/recover.h"
#include "tools/recover/trace.h"
#include "tools/trace/output.h"

static int by_date(const void *a, const void *b)
{
	const struct dump_recording *first = a, *second = b;
	uint64_t dates[] = { first->begin + first->clock_offset,
			     second->begin + second->clock_offset };

	return (dates[0] > dates[1]) - (dates[0] < dates[1]);
}

/*
 * Tags that lead to neither a ring nor metadata are no session's, and do not count in @nr_lost.
 *
 * Return: how many of the sessions can be read, which are then in the order of their starts.
 */
static size_t read_recordings(const struct dump_scan *scan, struct dump_recording *recordings,
			      size_t *nr_lost)
{
	size_t count = 0;

	for (size_t i = 0; i < scan->nr_sessions; i++) {
		struct dump_recording recording = {};
		struct spoor_error error;

		if (!dump_recording_read(&recording, &scan->sessions[i], &error)) {
			recordings[count++] = recording;
			continue;
		}
		if (recording.nr_rings || recording.attachments[SPOOR_ATTACHMENT_METADATA]) {
			message("a recording was running that cannot be recovered: %s", error.text);
			++*nr_lost;
		}
		dump_recording_clear(&recording);
	}
	qsort(recordings, count, sizeof(*recordings), by_date);
	return count;
}

/* @number is 0 for the only recording, which takes the directory itself. */
static bool write_recording(const struct dump_recording *recording, int top, const char *top_path,
			    size_t number)
{
	char *path = number ? xasprintf("%s/recording-%zu", top_path, number) : xstrdup(top_path);
	int dir = number ? create_directory(top, strrchr(path, '/') + 1, 0700) : top;
	int ret = dir < 0 ? dir : recover_trace(recording, dir, path);

	if (ret < 0)
		message("cannot write the trace %s: %s", path, strerror(-ret));
	if (number && dir >= 0)
		close(dir);
	free(path);
	return !ret;
}

static bool write_recordings(const struct dump_recording *recordings, size_t count,
			     const char *path)
{
	struct trace_output *output = directory_open(path);
	struct trace_dir top = { TRACE_WHOLE };
	bool whole = true;

	if (!output)
		return false;
	output->begin(output, &top);
	for (size_t i = 0; i < count; i++)
		whole &= write_recording(&recordings[i], top.fd, path, count > 1 ? i + 1 : 0);
	return !output->close(output) && whole;
}

static void tell_of_scan(const struct dump_scan *scan, const char *name, size_t nr_found)
{
	if (scan->nr_unreadable)
		message("%s is cut short or damaged: %" PRIu64
			" of its pages cannot be read, and a recording may have lain in those",
			name, scan->nr_unreadable);
	if (scan->nr_misplaced)
		message("ignored %" PRIu64
			" pages that only look like spoor's; if a program was forging them, check that each trace is of a recording of yours",
			scan->nr_misplaced);
	if (scan->has_other_version)
		message("%s has rings of a later spoor; recover them with that one", name);
	else if (!nr_found)
		message("found no running recording in %s; only one that has not ended leaves its rings in memory",
			name);
}

bool recover(struct memory *memory, const char *path)
{
	struct dump_recording *recordings;
	struct dump_scan scan = {};
	size_t count, nr_lost = 0;
	bool whole;

	dump_scan(&scan, memory);
	recordings = xcalloc(scan.nr_sessions + 1, sizeof(*recordings));
	count = read_recordings(&scan, recordings, &nr_lost);
	tell_of_scan(&scan, memory->name, count + nr_lost);
	whole = count && write_recordings(recordings, count, path) && !nr_lost &&
		!scan.nr_unreadable && !scan.has_other_version;
	while (count)
		dump_recording_clear(&recordings[--count]);
	free(recordings);
	dump_scan_clear(&scan);
	return whole;
}
