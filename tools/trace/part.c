// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/common/message.h"
#include "tools/common/parse.h"
#include "tools/trace/advice.h"
#include "tools/trace/part.h"

/* Where a packet of metadata has the major version of CTF. */
#define METADATA_PACKET_MAJOR 35

static bool is_link(const char *path)
{
	struct stat status;

	return !lstat(path, &status) && S_ISLNK(status.st_mode);
}

void die_in_packet(const struct part *part, const char *file, off_t offset, const char *fault)
{
	const char *remedy =
		"It is a symbolic link; copy the trace with 'cp -rL', and read the copy.";

	if (part->piped)
		remedy =
			"Keep the input with 'spoor receive DIR', and mend that with 'spoor repair DIR'.";
	else if (!is_link(file))
		remedy = xasprintf("%s '%s', which keeps what is whole.",
				   part->live ? "When the recording has ended, try" : "Try",
				   repair_command(part->path));
	fflush(stdout);
	die("'%s' is damaged: the packet at byte %jd %s\n%s", file, (intmax_t)offset, fault,
	    remedy);
}

void die_in_metadata(const char *file, const char *fault)
{
	fflush(stdout);
	die("'%s' is damaged: %s\nNothing here can restore it; read another copy of the trace.",
	    file, fault);
}

void die_unreadable(const char *path)
{
	die("cannot read '%s': %m%s", path,
	    errno == EACCES ? "\nAsk its owner for access; 'chown -R' hands a trace over." : "");
}

void tell_of_removal(const char *path)
{
	message("'%s' was removed before it could be read, and is left out", path);
}

bool part_is_gone(const struct part *part)
{
	char *metadata = xasprintf("%s/" METADATA_FILE, part->path);
	bool gone = access(metadata, F_OK) && errno == ENOENT;

	if (gone)
		tell_of_removal(part->path);
	free(metadata);
	return gone;
}

/* Return: false if the file ends first. */
static bool read_head(int fd, const char *path, off_t offset, struct spoor_packet *head)
{
	ssize_t size = pread(fd, head, sizeof(*head), offset);

	if (size < 0)
		die_unreadable(path);
	if (size == sizeof(*head))
		packet_load(head, head);
	return size == sizeof(*head);
}

struct part_file *part_add_file(struct part *part, const char *name)
{
	return table_get(&part->files, name, strlen(name), sizeof(struct part_file));
}

void part_add_packet(struct part *part, const char *name, const struct spoor_packet *head)
{
	struct part_file *file = part_add_file(part, name);

	part->records += head->records;
	if (!strcmp(name, STATE_FILE)) {
		part->state_time = head->timestamp_begin;
		return;
	}
	if (head->records)
		part->begin = MIN(part->begin, head->timestamp_begin);
	part->end = MAX(part->end, head->timestamp_end);

	if (head->records_before > file->next_record)
		*APPEND(file->cuts, file->nr_cuts) = (struct cut){ file->end,
								   head->timestamp_begin };
	file->next_record = head->records_before + head->records;
	file->begin = file->end ? file->begin : head->timestamp_begin;
	file->end = head->timestamp_end;
}

static int open_in(const char *directory, const char *step, const char *name)
{
	char *path = xasprintf("%s/%s%s", directory, step, name);
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	free(path);
	return fd;
}

int part_open_file(const struct part *part, const char *name)
{
	const int *spooled;
	int fd;

	if (!part->piped) {
		fd = open_in(part->path, "", name);
		/* The kernel's symbols there may be those of a later time, with other modules. */
		return fd < 0 && is_shared_name(name) && strcmp(name, SYMBOLS_FILE) ?
			       open_in(part->path, "../", name) :
			       fd;
	}
	if (!strcmp(name, SYMBOLS_FILE))
		spooled = &part->symbols_fd;
	else
		spooled = table_find(part->shared, name, strlen(name));
	return spooled ? fcntl(*spooled, F_DUPFD_CLOEXEC, 0) : -1;
}

static void release_file(void *file)
{
	free(((struct part_file *)file)->cuts);
}

void part_clear(struct part *part)
{
	while (part->nr_streams)
		free(part->streams[--part->nr_streams].path);
	free(part->streams);
	table_clear(&part->files, release_file);
	free(part->path);
}

/* Return: the size of the file's whole packets. */
static off_t check_packets(struct part *part, const char *path, int fd, off_t size)
{
	struct spoor_packet head, previous;
	off_t offset;

	for (offset = 0; offset < size; offset += packet_bytes(&head)) {
		const char *fault = packet_cut_short;

		if (read_head(fd, path, offset, &head))
			fault = packet_fault(&head, offset ? &previous : NULL, size - offset);
		if (fault == packet_cut_short && part->live)
			break;
		if (fault)
			die_in_packet(part, path, offset, fault);
		previous = head;
		part_add_packet(part, basename(path), &head);
	}
	return offset;
}

static void check_own_file(struct part *part, int dir, const char *name)
{
	char *path = xasprintf("%s/%s", part->path, name);
	int fd = openat(dir, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct stat status = {};
	off_t size = 0;

	if (fd < 0 ? errno != ENOENT || is_link(path) : fstat(fd, &status))
		die_unreadable(path);
	if (fd >= 0)
		part_add_file(part, name);
	if (status.st_size && is_stream_file(dir, name, fd))
		size = check_packets(part, path, fd, status.st_size);
	else if (status.st_size && !faccessat(dir, METADATA_FILE, F_OK, 0))
		die("%s", advise_on_stray(part->path, name));
	if (size)
		*APPEND(part->streams, part->nr_streams) = (struct part_stream){ path, size };
	else
		free(path);
	if (fd >= 0)
		close(fd);
}

/* Babeltrace takes every visible, regular file but the metadata for a stream. */
static void check_files(struct part *part, int dir)
{
	char **names = list_names(dir, ".");

	if (!names && errno != ENOENT)
		die_unreadable(part->path);
	for (char **name = names; name && *name; name++) {
		struct stat status;
		char *advice;

		if (**name == '.' || !strcmp(*name, METADATA_FILE) ||
		    (!fstatat(dir, *name, &status, 0) && !S_ISREG(status.st_mode)))
			continue;
		advice = advise_unpacking(part->path, *name);
		if (advice)
			die("%s", advice);
		if (part->spoor)
			check_own_file(part, dir, *name);
	}
	/* A part without events takes its place in the series by the time of its state. */
	part->begin = MIN(part->begin, part->end ?: part->state_time);
	free_names(names);
}

static void take_number(const char *line, const char *prefix, uint64_t *number)
{
	const char *digits = after_prefix(line, prefix);

	if (digits)
		*number = MIN(strtoull(digits, NULL, 10), MAX_PACKET_TIME);
}

void part_skim_times(struct part *part, FILE *metadata)
{
	uint64_t seconds = 0, ns = 0;
	char *line = NULL;
	size_t room = 0;

	rewind(metadata);
	while (getline(&line, &room, metadata) > 0) {
		take_number(line, "\toffset_s = ", &seconds);
		take_number(line, "\toffset = ", &ns);
		take_number(line, "\ttrace_begin = ", &part->trace_begin);
		take_number(line, "\ttrace_end = ", &part->trace_end);
		take_number(line, "\trecording_end = ", &part->recording_end);
	}
	free(line);
	part->epoch_offset = seconds * NSEC_PER_SEC + ns;
}

/* It is a sequence of JSON texts, each behind a record separator, and perhaps in packets. */
static bool is_ctf2(const char *start, size_t size)
{
	bool in_packets = size > METADATA_PACKET_MAJOR && (!memcmp(start, "\x75\xd1\x1d\x57", 4) ||
							   !memcmp(start, "\x57\x1d\xd1\x75", 4));

	if (in_packets)
		return start[METADATA_PACKET_MAJOR] == 2;
	return size && *start == '\x1e' && memmem(start, size, "\"preamble\"", 10);
}

static void skim_metadata(struct part *part)
{
	char *path = xasprintf("%s/" METADATA_FILE, part->path), buffer[METADATA_START_SIZE];
	FILE *file = fopen(path, "re");
	size_t size;

	if (!file && errno != ENOENT)
		die_unreadable(path);
	size = file ? fread(buffer, 1, sizeof(buffer), file) : 0;
	/* Babeltrace 2.1 would abort. */
	if (file && !size)
		die_in_metadata(path, ferror(file) ? strerror(errno) : "it is empty");
	free(path);
	if (!file)
		return;
	if (is_ctf2(buffer, size))
		die("'%s' is in CTF 2, and spoor reads only CTF 1.8\nRead it with babeltrace2 2.1 or later.",
		    part->path);
	part->spoor = is_own_metadata(buffer, size);
	if (part->spoor)
		part_skim_times(part, file);
	fclose(file);
}

bool part_check(struct part *part, const char *path)
{
	int dir = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (dir < 0 && errno != ENOENT)
		die_unreadable(path);
	/* A writer locks a trace before it writes the metadata, so one that is idle now stays so. */
	*part = (struct part){ xstrdup(path), .begin = UINT64_MAX, .live = is_being_written(path) };
	if (dir >= 0) {
		skim_metadata(part);
		check_files(part, dir);
		close(dir);
	}
	if (part_is_gone(part)) {
		part_clear(part);
		return false;
	}
	if (part->live)
		message("'%s' is still being written; what it holds so far is read", path);
	return true;
}
