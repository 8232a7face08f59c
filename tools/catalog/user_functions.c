// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>

#include "tools/catalog/user_functions.h"
#include "tools/common/text.h"
#include "tools/function/dwarf_types.h"
#include "tools/function/exits.h"
#include "tools/function/symbol_match.h"
#include "tools/function/usdt.h"

/* What is left of an event's name for that of its function. */
#define NAME_ROOM (SPOOR_NAME_SIZE - strlen("uprobe_return_") - strlen("#1024"))

/* One message about several functions of a pattern. It names the first, and counts the rest. */
struct remark {
	size_t count;
	char *function;
	const char *why;
};

struct user_match {
	struct function_set *set;
	struct function_matches *matches;
	struct elf_file *file;
	struct remark refused, entry_only, tail_calls, inlined, semaphores;
	struct spoor_error *error;
};

struct elf_file **user_binary_of(const struct binary_search *search, const char *text,
				 const char **rest, struct spoor_error *error)
{
	struct elf_file **files = NULL;
	struct spoor_error later;

	/* A path may have colons of its own. */
	for (const char *end = text; !files && *end; end += !!*end) {
		bool is_first = end == text;
		char *name;

		end = strchrnul(end, ':');
		name = xstrndup(text, end - text);
		*rest = end + !!*end;
		if (*name && (is_first || strchr(name, '/')))
			files = locate_binary(search, name, is_first ? error : &later);
		else if (is_first)
			spoor_fail(error, "a program or a library should come before the ':'");
		free(name);
	}
	return files;
}

bool names_usdt_probe(const char *rest)
{
	const char *colon = rest + strcspn(rest, ":(<[");

	return *colon == ':' && colon[1] != ':';
}

static void remark(struct remark *remark, const char *function, const char *why)
{
	if (!remark->count++)
		*remark = (struct remark){ 1, xstrdup(function), why };
}

static void tell(struct remark *remark, const char *what)
{
	if (remark->count > 1)
		message("%s and %zu more: %s%s", remark->function, remark->count - 1, what,
			remark->why);
	else if (remark->count)
		message("%s: %s%s", remark->function, what, remark->why);
	free(remark->function);
}

/* Return: where the name of the function with this entry is kept, which is NULL if it is new. */
static const char **name_at(const struct user_match *match, uint64_t place, bool is_usdt)
{
	uint64_t key[] = { (uintptr_t)match->file, place, is_usdt };

	return table_get(&match->set->by_site, key, sizeof(key), sizeof(char *));
}

static struct probed_function *add_function(struct user_match *match, const char *wanted)
{
	char name[SPOOR_NAME_SIZE];
	struct probed_function *function;
	size_t length;

	snprintf(name, NAME_ROOM, "%s", wanted);
	length = strlen(name);
	for (int copy = 2; function_set_find(match->set, SPOOR_PROBE_UPROBE, name); copy++)
		snprintf(name + length, sizeof(name) - length, "#%d", copy);
	function = function_set_add(match->set, SPOOR_PROBE_UPROBE, name);
	function->file = match->file;
	function->types = dwarf_scope(match->file);
	return function;
}

static void describe(struct user_match *match, struct probed_function *function,
		     const struct elf_function *symbol)
{
	const struct convention *convention = match->file->is_go ? go_convention() :
								   native_convention();
	struct dwarf_function found;

	function->is_mangled = starts_with(symbol->name, "_Z");
	function->nr_words = SPOOR_MAX_ARGUMENTS;
	for (unsigned int word = 0; word < function->nr_words; word++)
		function->sites->arguments[word] = convention_location(convention, word);
	for (size_t i = 0; i < function->nr_sites; i++)
		function->has_tail_calls |= function->sites[i].flags & SPOOR_SITE_TAIL_CALL;
	if (function->has_tail_calls)
		remark(&match->tail_calls, function->name, "");
	function->has_prototype = dwarf_describe(match->file, symbol, &found);
	if (!function->has_prototype)
		return;
	function->prototype = found.prototype;
	if (found.is_inlined)
		remark(&match->inlined, function->name, "");
}

static void add_symbol(struct user_match *match, const struct elf_function *symbol,
		       const char *name)
{
	const char **known = name_at(match, symbol->address, false);
	struct probed_function *function;
	struct function_sites sites = {
		.why = "it only picks one of several versions for this processor; probe that version, which the debug symbols name"
	};

	if (!*known) {
		if (!symbol->indirect)
			sites = find_sites(match->file, symbol);
		if (!sites.count) {
			remark(&match->refused, name, sites.why);
			free(sites.list);
			return;
		}
		function = add_function(match, name);
		function->sites = sites.list;
		function->nr_sites = sites.count;
		if (sites.why)
			remark(&match->entry_only, function->name, sites.why);
		describe(match, function, symbol);
		*known = function->name;
	}
	*APPEND(match->matches->names, match->matches->count) = *known;
}

static bool is_overloaded(const struct symbol_matches *all, const struct symbol_match *one)
{
	for (size_t i = 0; one->signature && i < all->count; i++)
		if (all->list[i].signature && !strcmp(all->list[i].name, one->name) &&
		    strcmp(all->list[i].signature, one->signature))
			return true;
	return false;
}

/* Return: the last pair of parentheses that is in no other, or the last that is never closed; or NULL. */
static const char *last_group(const char *text)
{
	const char *group = NULL;
	int depth = 0;

	for (; *text; text++) {
		if (*text == '(' && !depth++)
			group = text;
		depth -= *text == ')' && depth;
	}
	return group;
}

/* Parentheses may be part of a name in C++ and in Go, so the whole is tried first. */
static int match_symbols(struct user_match *match, const char *rest, const char **list)
{
	struct symbol_matches found = {};
	const char *group = last_group(rest);
	char *name = xstrndup(rest, group ? (size_t)(group - rest) : SIZE_MAX);
	size_t nr_new = 0;
	int err;

	if (group && !is_wildcard(rest))
		found = symbols_match(match->file, rest);
	*list = found.count ? NULL : group;
	if (!found.count)
		found = symbols_match(match->file, name);
	match->matches->is_wild = is_wildcard(name);
	for (size_t i = 0; i < found.count; i++)
		nr_new += !*name_at(match, found.list[i].function->address, false);
	err = function_set_check_room(match->set, name, nr_new, match->error);
	if (!err && !found.count) {
		spoor_fail(match->error, "%s has no function '%s'", match->file->path, name);
		symbols_suggest(match->file, name, match->error);
	}
	for (size_t i = 0; !err && i < found.count; i++)
		add_symbol(match, found.list[i].function,
			   is_overloaded(&found, &found.list[i]) ? found.list[i].signature :
								   found.list[i].name);
	symbol_matches_free(&found);
	free(name);
	return err;
}

static int add_probe(struct user_match *match, const struct usdt_probe *probe)
{
	const char **known = name_at(match, probe->sites->offset, true);
	struct probed_function *function;
	char *name;

	if (probe->nr_sites > SPOOR_MAX_SITES) {
		remark(&match->refused, probe->name, "it lies in too many places");
		return 0;
	}
	if (!*known) {
		if (function_set_check_room(match->set, probe->name, 1, match->error))
			return -1;
		name = xstrdup(probe->name);
		*strchr(name, ':') = '_';
		function = add_function(match, name);
		usdt_describe(probe, function);
		if (probe->sites->semaphore &&
		    elf_file_maps_twice(match->file, probe->sites->semaphore))
			remark(&match->semaphores, probe->name, "");
		*known = function->name;
		free(name);
	}
	*APPEND(match->matches->names, match->matches->count) = *known;
	return 0;
}

static int match_probes(struct user_match *match, const char *rest, const char **list)
{
	char *pattern = xstrndup(rest, strcspn(rest, "("));
	struct suggestion suggestion = { pattern };
	struct usdt_probe *probes;
	size_t count = usdt_read(match->file, &probes);
	int err = 0;

	*list = strchr(rest, '(');
	match->matches->is_wild = is_wildcard(pattern);
	for (size_t i = 0; i < count; i++)
		suggest(&suggestion, probes[i].name);
	spoor_fail(match->error, "%s has no USDT probe '%s'", match->file->path, pattern);
	if (suggestion.best)
		spoor_fail_more(match->error, "; did you mean '%s'?", suggestion.best);
	else
		spoor_fail_more(match->error, count ? "; 'spoor list -u' shows those that it has" :
						      ", nor any other");
	for (size_t i = 0; !err && i < count; i++)
		if (usdt_matches(&probes[i], pattern))
			err = add_probe(match, &probes[i]);
	usdt_free(probes, count);
	free(pattern);
	return err;
}

static int match_in_files(struct user_match *match, struct elf_file **files, const char *text,
			  const char *rest)
{
	const char *list = NULL;

	for (; *files; files++) {
		match->file = *files;
		if (names_usdt_probe(rest) ? match_probes(match, rest, &list) :
					     match_symbols(match, rest, &list))
			return -1;
	}
	if (!match->matches->count && match->refused.count)
		spoor_fail(match->error, "cannot probe %s: %s", match->refused.function,
			   match->refused.why);
	if (!match->matches->count)
		return -1;
	return function_set_take_list(match->set, SPOOR_PROBE_UPROBE, match->matches, text, list,
				      match->error);
}

int user_functions_match(struct function_set *set, const char *text,
			 struct function_matches *matches, struct spoor_error *error)
{
	const struct probed_function *known = function_set_find(set, SPOOR_PROBE_UPROBE, text);
	struct user_match match = { set, matches, .error = error };
	struct elf_file **files;
	const char *rest;
	int err;

	if (known) {
		*APPEND(matches->names, matches->count) = known->name;
		return 0;
	}
	if (!like(text, "*:?*"))
		return spoor_fail(
			error,
			"'%s' is not BINARY:FUNCTION, like libc:malloc, nor BINARY:PROVIDER:NAME",
			text);
	files = user_binary_of(&set->search, text, &rest, error);
	if (!files)
		return -1;
	err = match_in_files(&match, files, text, rest);
	free(files);
	if (err)
		return err;
	tell(&match.refused, "left out, since ");
	tell(&match.entry_only, "only the entry is recorded, since ");
	tell(&match.tail_calls,
	     "a call that ends by jumping to other code is timed only up to that jump");
	tell(&match.inlined, "the calls that the compiler has inlined are not seen");
	tell(&match.semaphores,
	     "the file maps its semaphore twice, so the kernel may raise the wrong one in a program that starts later; attach with -p");
	return 0;
}
