// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <unistd.h>

#include "tools/common/util.h"
#include "tools/stack/jit.h"

#define MAX_NAME_LENGTH 1024

struct jit_symbol {
	uint64_t start, end;
	uint64_t reach; /* the highest end of it and those before it */
	char *name;
	const struct function *function; /* once it has been asked for */
};

struct jit_map {
	const struct code_object *object;
	struct jit_symbol *symbols;
	size_t count;
	off_t loaded;
};

static int by_start(const void *left, const void *right)
{
	const struct jit_symbol *a = left, *b = right;

	return DESCENDING(b->start, a->start);
}

/* "START SIZE NAME", with the numbers in hexadecimal. */
static void add_symbol(struct jit_map *map, char *line)
{
	uint64_t start = strtoull(line, &line, 16), end = start + strtoull(line, &line, 16);
	size_t length;

	if (*line != ' ')
		return;
	line += strspn(line, " ");
	length = MIN(strcspn(line, "\r\n"), MAX_NAME_LENGTH);
	if (end > start && length)
		*APPEND(map->symbols, map->count) =
			(struct jit_symbol){ start, end, .name = xstrndup(line, length) };
}

static void load(struct jit_map *map, FILE *file)
{
	uint64_t reach = 0;
	char *line = NULL;
	size_t room = 0;
	ssize_t length;

	fseeko(file, map->loaded, SEEK_SET);
	while ((length = getline(&line, &room, file)) > 0 && line[length - 1] == '\n') {
		add_symbol(map, line);
		map->loaded += length;
	}
	free(line);
	if (map->count)
		qsort(map->symbols, map->count, sizeof(*map->symbols), by_start);
	for (size_t i = 0; i < map->count; i++) {
		reach = MAX(reach, map->symbols[i].end);
		map->symbols[i].reach = reach;
	}
}

struct jit_map *jit_map_open(const struct part *part, const struct code_file *file)
{
	static struct table maps;
	struct jit_map *map = table_get(&maps, file->id, strlen(file->id), sizeof(*map));
	char name[FILE_NAME_SIZE];
	FILE *text = fdopen(part_open_file(part, code_file_name(file->id, name)), "r");

	map->object = code_object(CODE_GENERATED, file->path, "");
	if (text) {
		load(map, text);
		fclose(text);
	}
	return map;
}

/* A map has no times. So where it gives one address two names, neither is known to be right. */
static struct jit_symbol *find_symbol(const struct jit_map *map, uint64_t address)
{
	struct jit_symbol *found = NULL;
	size_t low = 0, high = map->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (map->symbols[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	while (low-- && map->symbols[low].reach > address) {
		if (map->symbols[low].end <= address)
			continue;
		if (found && strcmp(found->name, map->symbols[low].name))
			return NULL;
		found = &map->symbols[low];
	}
	return found;
}

struct location *jit_locate(const struct jit_map *map, uint64_t address, bool is_return)
{
	struct jit_symbol *symbol = find_symbol(map, address - is_return);

	if (!symbol)
		return location_in(function_at(map->object, address), address, 0);
	symbol->function = symbol->function ?: function_named(map->object, symbol->name);
	return location_in(symbol->function, address, address - symbol->start);
}
