// SPDX-License-Identifier: GPL-2.0
/* The kernel's symbols, which a trace needs for its addresses to be read on another machine. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/common/message.h"
#include "tools/record/kallsyms.h"

struct blob {
	char *data;
	size_t size;
};

/* Return: false if the file cannot be read. */
static bool collect(const char *path, void (*take)(char *line, FILE *out), struct blob *blob)
{
	FILE *in = fopen(path, "re");
	FILE *out = in ? open_memstream(&blob->data, &blob->size) : NULL;
	char *line = NULL;
	size_t room = 0;

	while (out && getline(&line, &room, in) > 0)
		take(line, out);
	free(line);
	if (in)
		fclose(in);
	return out && !fclose(out);
}

/* Its name and its address: the rest of the line changes with every user of the module. */
static void take_module(char *line, FILE *out)
{
	const char *address = strstr(line, " 0x");

	fprintf(out, "%.*s%s", (int)strcspn(line, " "), line, address ?: "\n");
}

static void take_symbol(char *line, FILE *out)
{
	size_t digits = strcspn(line, " ");

	/* Events also point to tables of operations. kptr_restrict turns addresses into zeros. */
	if (line[digits] && strchr("tTwWrRdD", line[digits + 1]) && strspn(line, "0") != digits)
		fputs(line, out);
}

/**
 * kallsyms_update() - read the symbols, unless the same modules are loaded as last time
 * @symbols: zeroed at first
 *
 * Return: true if they were read.
 */
bool kallsyms_update(struct kallsyms *symbols)
{
	struct blob modules = {}, text = {};
	bool first = !symbols->modules;

	if (!collect("/proc/modules", take_module, &modules))
		modules.data = xstrdup("");
	if (!first && !strcmp(modules.data, symbols->modules)) {
		free(modules.data);
		return false;
	}
	free(symbols->modules);
	symbols->modules = modules.data;

	if (!collect("/proc/kallsyms", take_symbol, &text) || !text.size) {
		if (first)
			message("/proc/kallsyms gives no addresses, so functions will have no names; set kernel.kptr_restrict to 1 or 0");
		free(text.data);
		return false;
	}
	free(symbols->text);
	symbols->text = text.data;
	symbols->size = text.size;
	symbols->shared = false;
	return true;
}
