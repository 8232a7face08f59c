// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <sys/param.h>

#include "tools/catalog/function_set.h"
#include "tools/function/argument_list.h"

/* The calls that can be under way: for each of a few functions, and for each of very many. */
#define KERNEL_CALLS  4096
#define USER_CALLS    8192
#define FEW_FUNCTIONS 32
#define LEAST_CALLS   256

struct probed_function *function_set_find(const struct function_set *set, enum spoor_probe_id probe,
					  const char *name)
{
	if (probe != SPOOR_PROBE_KPROBE && probe != SPOOR_PROBE_UPROBE)
		return NULL;
	return table_find(&set->by_name[probe == SPOOR_PROBE_UPROBE], name, strlen(name));
}

struct probed_function *function_set_add(struct function_set *set, enum spoor_probe_id probe,
					 const char *name)
{
	struct probed_function *function = table_get(&set->by_name[probe == SPOOR_PROBE_UPROBE],
						     name, strlen(name), sizeof(*function));

	function->probe = probe;
	function->word_size = set->word_size;
	function->name = table_key(function);
	return function;
}

static size_t count_functions(const struct function_set *set)
{
	return set->by_name[0].count + set->by_name[1].count;
}

int function_set_check_room(const struct function_set *set, const char *text, size_t more,
			    struct spoor_error *error)
{
	if (count_functions(set) + more <= MAX_FUNCTIONS)
		return 0;
	return spoor_fail(
		error,
		"with '%s' there are %zu functions to probe, and the limit is %d; use a narrower pattern",
		text, count_functions(set) + more, MAX_FUNCTIONS);
}

int function_set_take_list(struct function_set *set, enum spoor_probe_id probe,
			   const struct function_matches *matches, const char *text,
			   const char *list, struct spoor_error *error)
{
	size_t unfit = 0;

	for (size_t i = 0; list && i < matches->count; i++) {
		if (!argument_list_take(function_set_find(set, probe, matches->names[i]), text,
					list, error))
			continue;
		if (++unfit == matches->count)
			return -1;
	}
	if (unfit)
		message("%zu of the %zu functions of '%s' are recorded without those values\n(%.*s)",
			unfit, matches->count, text, (int)strcspn(error->text, "\n"), error->text);
	return 0;
}

const struct spoor_function_params *function_set_params(const struct function_set *set,
							struct probed_function *function)
{
	size_t calls = function->file ? USER_CALLS : KERNEL_CALLS;

	probed_finish(function,
		      MAX(calls * FEW_FUNCTIONS / MAX(count_functions(set), FEW_FUNCTIONS),
			  LEAST_CALLS));
	function->params.fd = function->file ? function->file->fd : 0;
	return &function->params;
}

static void release(void *function)
{
	probed_clear(function);
}

void function_set_clear(struct function_set *set)
{
	for (size_t i = 0; i < ARRAY_SIZE(set->by_name); i++)
		table_clear(&set->by_name[i], release);
	table_clear(&set->by_site, NULL);
	kernel_btf_clear(&set->btf);
	free(set->traceable);
}
