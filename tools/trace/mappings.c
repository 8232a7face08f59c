// SPDX-License-Identifier: GPL-2.0
/* docs/format.md describes the lines of the log. */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "tools/common/util.h"
#include "tools/trace/mappings.h"

#define HORIZON_SIZE (sizeof("until 0123456789abcdef\n") - 1)
/* A reader takes no more than this, however many copies the forks in a log ask for. */
#define MAX_LOADED (8 << 20)

struct code_file *mappings_file(struct mappings *history, const char *id, const char *path)
{
	char *key = xasprintf("%s %s", id, path);
	struct code_file *file;

	for (char *at = key; (at = strchr(at, '\n'));)
		*at = '?';
	file = table_get(&history->files, key, strlen(key), sizeof(*file));
	snprintf(file->id, sizeof(file->id), "%s", id);
	file->path = table_key(file) + strlen(id) + 1;
	free(key);
	return file;
}

static void log_begin(FILE *log, const struct address_space *space, int parent)
{
	if (log)
		fprintf(log, "begin %" PRIx64 " %d %d\n", space->begin, space->pid, parent);
}

static void log_mapping(FILE *log, int pid, const struct mapping *mapping)
{
	if (log)
		fprintf(log, "map %" PRIx64 " %d %" PRIx64 " %" PRIx64 " %" PRIx64 " %s\n",
			mapping->time, pid, mapping->start, mapping->end, mapping->offset,
			table_key(mapping->file));
}

static void log_end(FILE *log, const struct address_space *space)
{
	if (log)
		fprintf(log, "end %" PRIx64 " %d\n", space->end, space->pid);
}

static struct address_space *latest_space(const struct mappings *history, int pid)
{
	struct address_space **latest = table_find(&history->by_pid, &pid, sizeof(pid));

	return latest ? *latest : NULL;
}

void mappings_end(struct mappings *history, struct address_space *space, uint64_t time)
{
	if (!space || space->end != STILL_THERE)
		return;
	space->end = time;
	for (size_t i = 0; i < space->nr_mappings; i++)
		space->mappings[i].file->used_until = MAX(space->mappings[i].file->used_until,
							  time);
	log_end(history->log, space);
}

struct address_space *mappings_begin(struct mappings *history, uint64_t time, int pid,
				     const struct address_space *parent)
{
	struct address_space **latest = table_get(&history->by_pid, &pid, sizeof(pid),
						  sizeof(void *));
	struct address_space *space = xcalloc(1, sizeof(*space));

	mappings_end(history, *latest, time);
	*space = (struct address_space){ pid, .begin = time, .end = STILL_THERE,
					 .earlier = *latest };
	for (size_t i = 0; parent && i < parent->nr_mappings; i++)
		*APPEND(space->mappings, space->nr_mappings) = parent->mappings[i];
	*(history->last ? &history->last->next : &history->first) = space;
	history->last = space;
	history->size += 1 + space->nr_mappings;
	*latest = space;
	log_begin(history->log, space, parent ? parent->pid : 0);
	return space;
}

/* A JIT compiler maps the same pages again each time that it has written to them. */
static bool changes_nothing(const struct address_space *space, const struct mapping *added)
{
	for (size_t i = space->nr_mappings; i--;) {
		const struct mapping *old = &space->mappings[i];

		if (old->start < added->end && added->start < old->end)
			return old->file == added->file && old->start <= added->start &&
			       old->end >= added->end && old->time <= added->time &&
			       old->start - old->offset == added->start - added->offset;
	}
	return false;
}

void mappings_add(struct mappings *history, struct address_space *space, struct mapping mapping)
{
	if (changes_nothing(space, &mapping))
		return;
	if (space->nr_mappings == MAX_MAPPINGS) {
		mappings_end(history, space, mapping.time);
		return;
	}
	*APPEND(space->mappings, space->nr_mappings) = mapping;
	history->size++;
	log_mapping(history->log, space->pid, &mapping);
}

struct address_space *mappings_space(const struct mappings *history, int pid, uint64_t time)
{
	struct address_space *space = latest_space(history, pid);

	while (space && space->begin > time)
		space = space->earlier;
	return space && time < space->end ? space : NULL;
}

const struct mapping *space_find(const struct address_space *space, uint64_t address, uint64_t time)
{
	for (size_t i = space ? space->nr_mappings : 0; i--;) {
		const struct mapping *mapping = &space->mappings[i];

		if (address >= mapping->start && address < mapping->end && mapping->time <= time)
			return mapping;
	}
	return NULL;
}

static void free_space(struct mappings *history, struct address_space *space)
{
	struct address_space **latest = table_find(&history->by_pid, &space->pid, sizeof(int));
	struct address_space **link = latest;

	while (*link != space)
		link = &(*link)->earlier;
	*link = space->earlier;
	if (!*latest)
		table_remove(&history->by_pid, latest);
	history->size -= 1 + space->nr_mappings;
	free(space->mappings);
	free(space);
}

void mappings_prune(struct mappings *history, size_t size, uint64_t before)
{
	struct address_space **link = &history->first, *space;

	history->last = NULL;
	while ((space = *link)) {
		if (history->size > size && space->end < before) {
			*link = space->next;
			free_space(history, space);
		} else {
			history->last = space;
			link = &space->next;
		}
	}
}

void mappings_dump(const struct mappings *history, uint64_t since, FILE *out)
{
	for_each_space(space, history) {
		if (space->end < since)
			continue;
		log_begin(out, space, 0);
		for (size_t i = 0; i < space->nr_mappings; i++)
			log_mapping(out, space->pid, &space->mappings[i]);
		if (space->end != STILL_THERE)
			log_end(out, space);
	}
}

void mappings_log_horizon(FILE *log, uint64_t time)
{
	fprintf(log, "until %016" PRIx64 "\n", time);
}

uint64_t mappings_read_horizon(int fd, off_t size)
{
	char line[HORIZON_SIZE + 1] = "";

	if (pread(fd, line, HORIZON_SIZE, size - HORIZON_SIZE) != HORIZON_SIZE)
		return 0;
	return strtoull(after_prefix(line, "until ") ?: "", NULL, 16);
}

static uint64_t take_number(char **line, int base)
{
	return strtoull(strsep(line, " ") ?: "", NULL, base);
}

static void load_line(struct mappings *history, char *line)
{
	const char *word = strsep(&line, " "), *id;
	struct mapping mapping = { take_number(&line, 16) };
	int pid = take_number(&line, 10);
	struct address_space *space = latest_space(history, pid);

	/* As a parent, 0 stands for none, so no process may have it. */
	if (!pid)
		return;
	if (history->size >= MAX_LOADED || !strcmp(word, "end")) {
		mappings_end(history, space, mapping.time);
	} else if (!strcmp(word, "begin")) {
		mappings_begin(history, mapping.time, pid,
			       latest_space(history, take_number(&line, 10)));
	} else if (!strcmp(word, "map") && space) {
		mapping.start = take_number(&line, 16);
		mapping.end = take_number(&line, 16);
		mapping.offset = take_number(&line, 16);
		id = strsep(&line, " ");
		if (!line || !is_code_id(id))
			return;
		mapping.file = mappings_file(history, id, line);
		mappings_add(history, space, mapping);
	}
}

void mappings_load(struct mappings *history, int fd)
{
	FILE *log = fdopen(dup(fd), "r");
	char *line = NULL;
	size_t room = 0;
	ssize_t length;

	if (!log)
		return;
	fseeko(log, history->loaded, SEEK_SET);
	while ((length = getline(&line, &room, log)) > 0 && line[length - 1] == '\n') {
		line[length - 1] = '\0';
		load_line(history, line);
		history->loaded += length;
	}
	free(line);
	fclose(log);
}

static void release_file(void *file)
{
	free(((struct code_file *)file)->user);
}

void mappings_clear(struct mappings *history)
{
	for (struct address_space *space = history->first, *next; space; space = next) {
		next = space->next;
		free(space->mappings);
		free(space);
	}
	table_clear(&history->by_pid, NULL);
	table_clear(&history->files, release_file);
}
