// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/catalog/kernel_functions.h"
#include "tools/catalog/tracefs.h"
#include "tools/function/convention.h"
#include "tools/function/symbol_match.h"

#define TRACEABLE "available_filter_functions"

static int read_traceable(struct function_set *set, struct spoor_error *error)
{
	int tracefs = set->traceable ? -1 : tracefs_open(error);

	if (tracefs >= 0) {
		set->traceable = tracefs_read(tracefs, TRACEABLE);
		if (!set->traceable)
			spoor_fail(error, "cannot read the kernel's list of functions, " TRACEABLE
					  ": %m; name them in full");
		close(tracefs);
	}
	return set->traceable ? 0 : -1;
}

static int by_name(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

/* A line is "name" or "name [module]". Only a pattern with a module gives names that have one. */
int kernel_functions_list(struct function_set *set, const char *pattern, char ***names,
			  struct spoor_error *error)
{
	bool has_module = strchr(pattern, ':');
	size_t count = 0, kept = 0;

	*names = NULL;
	if (read_traceable(set, error))
		return -1;
	for (const char *line = set->traceable; *line; line += strspn(line, "\n")) {
		int length = strcspn(line, "\n "), rest = strcspn(line + length, "\n");
		int module = has_module && rest > 3 ? rest - 3 : 0;
		char name[2 * SPOOR_NAME_SIZE];

		snprintf(name, sizeof(name), "%.*s%s%.*s", module, line + length + (module ? 2 : 0),
			 module ? ":" : "", length, line);
		line += length + rest;
		if (!fnmatch(pattern, name, 0) && !like(name, "@(*.cold*|*__ftrace_invalid_*)"))
			*APPEND(*names, count) = xstrdup(name);
	}
	if (count)
		qsort(*names, count, sizeof(**names), by_name);
	for (size_t i = 0; i < count; i++) {
		if (kept && !strcmp((*names)[i], (*names)[kept - 1]))
			free((*names)[i]);
		else
			(*names)[kept++] = (*names)[i];
	}
	return kept;
}

char *kernel_function_renamed(FILE *kallsyms, const char *name)
{
	const char *colon = strchr(name, ':'), *function = colon ? colon + 1 : name;
	char *line = NULL, *found = NULL;
	size_t room = 0;

	while (!found && getline(&line, &room, kallsyms) > 0) {
		char symbol[SPOOR_NAME_SIZE], module[SPOOR_NAME_SIZE] = "";
		const char *suffix;

		if (!strstr(line, function) ||
		    sscanf(line, "%*s %*[tT] %127s [%127[^]]", symbol, module) < 1)
			continue;
		suffix = after_prefix(symbol, function);
		if (suffix && is_compiler_suffix(suffix) &&
		    (!colon || after_prefix(name, module) == colon))
			found = xasprintf("%s%s", name, suffix);
	}
	free(line);
	return found;
}

/* Where a 32-bit kernel puts an argument of two words depends on its architecture. */
static bool has_typed_arguments(const struct function_set *set)
{
	return set->word_size == sizeof(uint64_t);
}

static void add_match(struct function_set *set, const char *name, struct function_matches *matches)
{
	struct probed_function *function = function_set_find(set, SPOOR_PROBE_KPROBE, name);

	if (!function) {
		function = function_set_add(set, SPOOR_PROBE_KPROBE, name);
		function->nr_words = native_convention()->kernel_words;
		function->types = kernel_btf_scope(&set->btf);
		function->has_prototype = has_typed_arguments(set) &&
					  kernel_btf_prototype(&set->btf, name,
							       &function->prototype,
							       &function->types);
		convention_place(native_convention(), &function->prototype, true);
	}
	*APPEND(matches->names, matches->count) = function->name;
}

static int match_wildcard(struct function_set *set, const char *pattern,
			  struct function_matches *matches, struct spoor_error *error)
{
	char **names;
	int count = kernel_functions_list(set, pattern, &names, error), err = count < 0 ? -1 : 0;
	size_t more = 0;

	if (!count)
		err = spoor_fail(
			error,
			"no kernel function matches '%s'; load its module first, or look with 'spoor list -k'",
			pattern);
	for (int i = 0; i < count; i++)
		more += !function_set_find(set, SPOOR_PROBE_KPROBE, names[i]);
	err = err ?: function_set_check_room(set, pattern, more, error);
	for (int i = 0; i < count; i++) {
		if (!err)
			add_match(set, names[i], matches);
		free(names[i]);
	}
	free(names);
	return err;
}

int kernel_functions_match(struct function_set *set, const char *text,
			   struct function_matches *matches, struct spoor_error *error)
{
	char *name = xstrndup(text, strcspn(text, "("));
	int err;

	if (strchr(text, '(') && !has_typed_arguments(set)) {
		free(name);
		return spoor_fail(
			error,
			"on a 32-bit kernel a function has only arg0 to arg5; leave out the list in '%s'",
			text);
	}
	matches->is_wild = is_wildcard(name);
	if (matches->is_wild) {
		err = match_wildcard(set, name, matches, error);
	} else {
		err = function_set_check_room(set, name,
					      !function_set_find(set, SPOOR_PROBE_KPROBE, name),
					      error);
		if (!err)
			add_match(set, name, matches);
	}
	free(name);
	return err   ?:
		       function_set_take_list(set, SPOOR_PROBE_KPROBE, matches, text,
					      strchr(text, '('), error);
}
