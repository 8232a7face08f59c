/* SPDX-License-Identifier: GPL-2.0 */
/* What a program's DWARF says of its functions. */
#ifndef SPOOR_FUNCTION_DWARF_TYPES_H
#define SPOOR_FUNCTION_DWARF_TYPES_H

#include "tools/function/convention.h"
#include "tools/function/elf_file.h"

struct dwarf_function {
	struct prototype prototype;
	bool is_inlined; /* somewhere, as well as being a function of its own */
};

bool dwarf_describe(const struct elf_file *file, const struct elf_function *function,
		    struct dwarf_function *found);

struct type_scope dwarf_scope(const struct elf_file *file);

#endif
