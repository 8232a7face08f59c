/* SPDX-License-Identifier: GPL-2.0 */
/* The functions and USDT probes that one recording has asked for, by the names of their sources. */
#ifndef SPOOR_CATALOG_FUNCTION_SET_H
#define SPOOR_CATALOG_FUNCTION_SET_H

#include "tools/function/kernel_btf.h"
#include "tools/function/locate.h"
#include "tools/function/probed.h"

/* In a recording, and so for one wildcard. */
#define MAX_FUNCTIONS 1024

/* Set the first three, and zero the rest. A set that is only listed needs no @word_size. */
struct function_set {
	unsigned int word_size; /* the kernel's, in bytes */
	struct kernel_btf btf;
	struct binary_search search;
	struct table by_name[2]; /* struct probed_function, for kprobes and for uprobes */
	struct table by_site;	 /* the uprobes' names */
	char *traceable; /* tracefs's list of the kernel's functions, once it has been read */
};

/* What one value of -k or -u stands for. The names are the set's. */
struct function_matches {
	const char **names;
	size_t count;
	bool is_wild;
};

/* Returns NULL if it is not in the set. */
struct probed_function *function_set_find(const struct function_set *set, enum spoor_probe_id probe,
					  const char *name);

/* Returns a function that has only its probe and its name. No other may have that. */
struct probed_function *function_set_add(struct function_set *set, enum spoor_probe_id probe,
					 const char *name);

/* Fails if @more functions would be too many. */
int function_set_check_room(const struct function_set *set, const char *text, size_t more,
			    struct spoor_error *error);

/* Gives each match the list of arguments at @list in @text. A wildcard needs it to suit only one. */
int function_set_take_list(struct function_set *set, enum spoor_probe_id probe,
			   const struct function_matches *matches, const char *text,
			   const char *list, struct spoor_error *error);

/* Settles what a function records, and gives its parameters for the module. */
const struct spoor_function_params *function_set_params(const struct function_set *set,
							struct probed_function *function);

void function_set_clear(struct function_set *set);

#endif
