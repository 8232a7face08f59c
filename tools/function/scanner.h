/* SPDX-License-Identifier: GPL-2.0 */
/* The words of what follows a function's name in -k and -u, and the types that they spell. */
#ifndef SPOOR_FUNCTION_SCANNER_H
#define SPOOR_FUNCTION_SCANNER_H

#include "tools/function/c_type.h"

#define WORD_ROOM 128

/**
 * struct scanner - where the reading has got to
 * @text: all of the option's value, for messages
 * @at: what comes next
 * @function: its name, for messages
 * @types: those that can be named, beside C's own
 * @error: is filled by scan_fail()
 */
struct scanner {
	const char *text;
	const char *at;
	const char *function;
	struct type_scope types;
	struct spoor_error *error;
};

/* Each skips blanks first. The last two move on only if they return true. */
bool scan_sees(struct scanner *scanner, const char *token);
bool scan_takes(struct scanner *scanner, const char *token);
bool scan_word(struct scanner *scanner, char word[WORD_ROOM]);

/* Returns NULL, and does not move on, if no type comes next. */
struct c_type *scan_type(struct scanner *scanner);

__printf(3, 4) void scan_explain(struct scanner *scanner, const char *place, const char *format,
				 ...);

/* Fills the error, pointing at @place, and gives false. */
#define scan_fail(scanner, place, ...) (scan_explain(scanner, place, __VA_ARGS__), false)

#endif
