/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the file that BINARY stands for in -u. */
#ifndef SPOOR_FUNCTION_LOCATE_H
#define SPOOR_FUNCTION_LOCATE_H

#include "tools/function/elf_file.h"

/**
 * struct binary_search - where to look
 * @pids: processes, in each of whose mount namespaces it is looked up; or none, for the caller's
 * @nr_pids: how many
 * @command: the program that is about to be run, or NULL
 */
struct binary_search {
	unsigned int *pids;
	size_t nr_pids;
	const char *command;
};

/* Returns the files with NULL after the last, for free(); or NULL if there is none. */
struct elf_file **locate_binary(const struct binary_search *search, const char *name,
				struct spoor_error *error);

#endif
