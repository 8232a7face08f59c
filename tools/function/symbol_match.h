/* SPDX-License-Identifier: GPL-2.0 */
/* Which of a file's functions a name or a wildcard stands for. */
#ifndef SPOOR_FUNCTION_SYMBOL_MATCH_H
#define SPOOR_FUNCTION_SYMBOL_MATCH_H

#include "tools/function/elf_file.h"

/* @name is demangled and has no parameters. @signature has them, or is NULL if not mangled. */
struct symbol_match {
	const struct elf_function *function;
	char *name, *signature;
};

/* One for each address. */
struct symbol_matches {
	struct symbol_match *list;
	size_t count;
};

bool is_wildcard(const char *pattern);

/* Whether it marks a whole function that the compiler has copied or renamed: ".isra.0", ".llvm.123". */
bool is_compiler_suffix(const char *suffix);

/* A C++ @pattern may have its parameters' types, or lack its namespaces. */
struct symbol_matches symbols_match(const struct elf_file *file, const char *pattern);
void symbol_matches_free(struct symbol_matches *matches);

/* Adds to @error what may have been meant, and where to look. Returns -1. */
int symbols_suggest(const struct elf_file *file, const char *pattern, struct spoor_error *error);

#endif
