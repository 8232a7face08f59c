/* SPDX-License-Identifier: GPL-2.0 */
/* The instructions at which a program's function is entered and left. */
#ifndef SPOOR_FUNCTION_EXITS_H
#define SPOOR_FUNCTION_EXITS_H

#include "tools/function/elf_file.h"
#include "tools/trace/source.h"

/**
 * struct function_sites - where its breakpoints go
 * @list: the entry first, without its arguments; for free()
 * @count: 0 if it cannot be probed
 * @why: the reason that it cannot be probed, or that only its entry is; else NULL
 */
struct function_sites {
	struct spoor_site *list;
	size_t count;
	const char *why;
};

struct function_sites find_sites(const struct elf_file *file, const struct elf_function *function);

#endif
