/* SPDX-License-Identifier: GPL-2.0 */
/* Places in code. Each is made once, lasts until the program ends, and so is known by its address. */
#ifndef SPOOR_STACK_LOCATION_H
#define SPOOR_STACK_LOCATION_H

#include <stdbool.h>
#include <stdint.h>

enum code_kind {
	CODE_USER,
	CODE_GENERATED,
	CODE_KERNEL,
	CODE_REMARK, /* no code, but a word on the frames that a stack lacks */
};

/* What a function is part of. */
struct code_object {
	enum code_kind kind;
	const char *path;     /* or a name in brackets */
	const char *name;     /* its last part */
	const char *build_id; /* or "" */
	uint64_t number;      /* counts from 1 */
};

struct function {
	const struct code_object *object;
	const char *name; /* without a symbol, the object's name and an offset */
	bool has_symbol;
	uint64_t number; /* counts from 1 */
};

struct location {
	const struct function *function;
	uint64_t address; /* as its binary has it, or else as the trace has it */
	uint64_t offset;  /* in the function, if that has a symbol */

	struct binary *binary;		/* or NULL */
	bool is_return;			/* it follows a call, which is the place that is meant */
	const struct unwind_rule *rule; /* unwind.c's */
	const char *source;		/* binary.c's */
	int line;
};

const struct code_object *code_object(enum code_kind kind, const char *path, const char *build_id);

/* @symbol may be mangled. */
const struct function *function_named(const struct code_object *object, const char *symbol);
const struct function *function_at(const struct code_object *object, uint64_t address);

/* Gives a location of no binary. */
struct location *location_in(const struct function *function, uint64_t address, uint64_t offset);
struct location *location_of_remark(const char *text);

#endif
