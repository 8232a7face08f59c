/* SPDX-License-Identifier: GPL-2.0 */
/* What a value of -u stands for. */
#ifndef SPOOR_CATALOG_USER_FUNCTIONS_H
#define SPOOR_CATALOG_USER_FUNCTIONS_H

#include "tools/catalog/function_set.h"

/* Splits "BINARY:REST", or takes a BINARY alone. Returns as locate_binary() does. */
struct elf_file **user_binary_of(const struct binary_search *search, const char *text,
				 const char **rest, struct spoor_error *error);

/* Whether what follows the binary is "PROVIDER:NAME". */
bool names_usdt_probe(const char *rest);

/* Adds the functions that @text stands for to the set. It may also name one that is there. */
int user_functions_match(struct function_set *set, const char *text,
			 struct function_matches *matches, struct spoor_error *error);

#endif
