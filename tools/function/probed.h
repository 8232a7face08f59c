/* SPDX-License-Identifier: GPL-2.0 */
/* A function or a USDT probe that is to be recorded, and the fields that it gets. */
#ifndef SPOOR_FUNCTION_PROBED_H
#define SPOOR_FUNCTION_PROBED_H

#include "tools/function/c_type.h"

/* The fields arg0 to arg5. */
#define RAW_ARGUMENTS 6

/* The most bytes of one string, unless an event has so many that they must share. */
#define MAX_TEXT_SIZE 1024

/* A field's name may yet gain an underscore, and that of its status a word more. */
#define FIELD_NAME_ROOM (SPOOR_FIELD_NAME_SIZE - strlen("__status"))

enum function_part {
	PART_ENTRY,
	PART_RETURN
};

struct typed_fetch {
	struct spoor_fetch fetch;
	const struct c_type *type;
};

/**
 * struct probed_function - a function or a USDT probe
 * @probe: SPOOR_PROBE_KPROBE or SPOOR_PROBE_UPROBE
 * @name: its source's, which no other of that probe has
 * @prototype: from BTF, DWARF or a declaration. A parameter's word is the index of an argument,
 *	as in struct spoor_fetch.
 * @has_prototype: else it has only raw arguments
 * @is_declared: the user has given the parameters
 * @is_usdt: its @prototype has one parameter for each of its arguments
 * @is_mangled: types without names after it pick an overload, and declare nothing
 * @types: those that its expressions may name
 * @nr_words: the arguments that the module can get
 * @word_size: of each argument, in bytes
 * @fallible_words: a bit for each argument that the module may fail to read
 * @has_tail_calls: its result is not always known
 * @file: of a uprobe
 * @sites: of a uprobe, its entries first
 * @nr_sites: how many
 * @asked: what the user has added
 * @nr_asked: how many
 * @fields: all that it records, once probed_finish() has run
 * @nr_fields: how many
 * @params: for the module, once probed_finish() has run
 */
struct probed_function {
	enum spoor_probe_id probe;
	const char *name;
	struct prototype prototype;
	bool has_prototype, is_declared, is_usdt, is_mangled;
	struct type_scope types;
	unsigned int nr_words, word_size;
	uint32_t fallible_words;
	bool has_tail_calls;
	struct elf_file *file;
	struct spoor_site *sites;
	size_t nr_sites;
	struct typed_fetch *asked;
	size_t nr_asked;
	struct typed_fetch *fields;
	size_t nr_fields;
	struct spoor_function_params params;
};

/* Whether a name is that of a field which every function may have, such as "arg0" or "ret". */
bool is_reserved_field(const char *name);

/* Gives a fetch the size, the flags and the type name of a number or a pointer. */
void fetch_set_number(struct typed_fetch *field, const struct c_type *type);
/* Makes it fetch the text that its value points to. It has a load to spare. */
void fetch_set_string(struct typed_fetch *field, const struct c_type *pointer);

/* Settles the fields and the parameters. Nothing can be asked for after that. */
void probed_finish(struct probed_function *function, unsigned int max_calls);

/* Shows the fields of one part by their types. */
void probed_style(const struct probed_function *function, unsigned int part,
		  const struct spoor_event *event, struct spoor_style *styles);

void probed_clear(struct probed_function *function);

#endif
