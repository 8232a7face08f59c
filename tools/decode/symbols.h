/* SPDX-License-Identifier: GPL-2.0 */
/* The traced kernel's symbols, from the file .symbols of a trace. */
#ifndef SPOOR_DECODE_SYMBOLS_H
#define SPOOR_DECODE_SYMBOLS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "tools/trace/part.h"

struct symbol {
	uint64_t address;
	char *name;			 /* then perhaps a tab and "[module]" */
	const struct function *function; /* these two are for stack.c */
	bool is_entry_code;
};

/* Set the part and zero the rest. The file is read when it is first needed. */
struct symbols {
	const struct part *part;
	bool loaded;
	struct symbol *items;
	size_t count;
};

/* The symbol in which an address lies, or NULL. */
struct symbol *symbols_find(struct symbols *symbols, uint64_t address);

/* Writes "function+0x1c[module]". Returns false, with nothing written, if no symbol has @address. */
bool symbols_spell(FILE *out, struct symbols *symbols, uint64_t address);

void symbols_clear(struct symbols *symbols);

#endif
