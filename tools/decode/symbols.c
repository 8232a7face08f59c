// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "tools/common/format.h"
#include "tools/decode/symbols.h"

/* The file gives no sizes. An address this far past a symbol is in something that it lacks. */
#define MAX_FUNCTION_SIZE (128 << 10)

/* Of several names for an address, the highest in rank is used. A section's bounds name no function. */
static int rank(const char *name)
{
	return name[0] != '_' ? 2 : !like(name, "*_text_@(start|end)");
}

static int by_address(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	if (a->address != b->address)
		return a->address < b->address ? -1 : 1;
	return rank(a->name) - rank(b->name);
}

/* ThinLTO appends a hash to the name of a static function that another file comes to call. */
static char *copy_name(const char *line)
{
	char *name = xstrndup(line, strcspn(line, "\n")), *hash = strstr(name, ".llvm.");

	if (hash) {
		const char *module = hash + strcspn(hash, "\t ");

		memmove(hash, module, strlen(module) + 1);
	}
	return name;
}

static void load(struct symbols *symbols)
{
	char line[1024], *rest;
	FILE *file;

	if (symbols->part->piped && symbols->part->symbols_fd < 0)
		return;
	file = fdopen(part_open_file(symbols->part, SYMBOLS_FILE), "r");
	symbols->loaded = true;
	if (!file)
		return;
	rewind(file);
	while (fgets(line, sizeof(line), file)) {
		uint64_t address = strtoull(line, &rest, 16);

		if (address && strlen(rest) > 3)
			*APPEND(symbols->items,
				symbols->count) = (struct symbol){ address, copy_name(rest + 3) };
	}
	fclose(file);
	if (symbols->count)
		qsort(symbols->items, symbols->count, sizeof(*symbols->items), by_address);
}

struct symbol *symbols_find(struct symbols *symbols, uint64_t address)
{
	size_t low = 0, high;

	if (!symbols->loaded)
		load(symbols);
	for (high = symbols->count; low < high;) {
		size_t middle = (low + high) / 2;

		if (symbols->items[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low || address - symbols->items[low - 1].address >= MAX_FUNCTION_SIZE)
		return NULL;
	return &symbols->items[low - 1];
}

bool symbols_spell(FILE *out, struct symbols *symbols, uint64_t address)
{
	const struct symbol *symbol = symbols_find(symbols, address);
	size_t length;

	if (!symbol)
		return false;
	length = strcspn(symbol->name, "\t ");
	put_safe(out, symbol->name, length);
	if (address != symbol->address) {
		putc('+', out);
		put_hex(out, address - symbol->address);
	}
	if (symbol->name[length])
		put_text(out, symbol->name + length + 1);
	return true;
}

void symbols_clear(struct symbols *symbols)
{
	for (size_t i = 0; i < symbols->count; i++)
		free(symbols->items[i].name);
	free(symbols->items);
}
