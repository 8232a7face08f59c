// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "tools/common/demangle.h"
#include "tools/common/text.h"
#include "tools/function/symbol_match.h"

/* Each is tried only if those before it have found nothing. */
enum strictness {
	BY_SYMBOL,
	BY_NAME,
	BY_LAST_NAMES,
	BY_OUTDATED,
	NR_STRICTNESSES
};

bool is_wildcard(const char *pattern)
{
	size_t length = strcspn(pattern, "(<");

	return strcspn(pattern, "*?[") < length && !strstr(pattern, "operator");
}

static void remove_all(char *text, const char *from, const char *to)
{
	for (char *at = text, *end; (at = strstr(at, from)) && (end = strstr(at, to));)
		memmove(at, end + strlen(to), strlen(end + strlen(to)) + 1);
}

/* A compiler's copy of a function keeps its suffix, such as ".isra.0". NULL if it is not mangled. */
static char *demangled(const char *symbol, char *(*by)(const char *symbol))
{
	char *stem = like(symbol, "_[ZR]*") ? xstrndup(symbol, strcspn(symbol, ".")) : NULL;
	char *bare = stem ? by(stem) : NULL, *name = NULL;

	if (bare) {
		remove_all(bare, "[abi:", "]");
		name = xasprintf("%s%s", bare, symbol + strlen(stem));
	}
	free(bare);
	free(stem);
	return name;
}

/* People put "const" and blanks where they like. */
static char *normalised(const char *signature)
{
	char *text = xstrdup(signature);

	remove_all(text, "const", "const");
	remove_all(text, "__cxx11", "::");
	remove_all(text, " ", " ");
	return text;
}

bool is_compiler_suffix(const char *suffix)
{
	return like(suffix, "+(.@(isra|constprop|lto_priv|llvm).+([0-9]))");
}

/* Calls of a function also go to the copies that are made for some of its callers. */
static bool is_named(const char *pattern, const char *name, bool is_wild)
{
	const char *suffix = after_prefix(name, pattern);

	if (is_wild)
		return !fnmatch(pattern, name, 0) && !like(name, "*.@(cold|part)?(.*)");
	return suffix && (!*suffix || is_compiler_suffix(suffix));
}

static bool fits(const char *pattern, const char *name, bool is_wild, enum strictness strictness)
{
	const char *end = name + strcspn(name, "(<");

	while (!is_named(pattern, name, is_wild)) {
		name = strictness >= BY_LAST_NAMES ? strstr(name, "::") : NULL;
		if (!name || name > end)
			return false;
		name += 2;
	}
	return true;
}

static bool matches(const struct elf_function *function, const char *pattern,
		    enum strictness strictness)
{
	bool has_types = strchr(pattern, '(') && !like(pattern, "*operator()");
	bool is_wild = is_wildcard(pattern), result;
	char *name, *wanted;

	if (function->outdated && strictness < BY_OUTDATED)
		return false;
	if (is_named(pattern, function->name, is_wild) &&
	    (!is_wild || !like(function->name, "_Z*")))
		return true;
	if (strictness == BY_SYMBOL && !is_wild)
		return false;
	name = demangled(function->name, has_types ? demangle_with_parameters : demangle);
	if (!name || !has_types) {
		result = name && fits(pattern, name, is_wild, strictness);
		free(name);
		return result;
	}
	wanted = normalised(pattern);
	pattern = normalised(name);
	result = fits(wanted, pattern, false, strictness);
	free((char *)pattern);
	free(wanted);
	free(name);
	return result;
}

struct symbol_matches symbols_match(const struct elf_file *file, const char *pattern)
{
	struct symbol_matches found = {};

	for (int strictness = 0; strictness < NR_STRICTNESSES && !found.count; strictness++) {
		for (const struct elf_function *function = file->functions;
		     function && function < file->functions + file->nr_functions; function++) {
			if ((found.count &&
			     found.list[found.count - 1].function->address == function->address) ||
			    !matches(function, pattern, strictness))
				continue;
			*APPEND(found.list, found.count) = (struct symbol_match){
				function,
				demangled(function->name, demangle) ?: xstrdup(function->name),
				demangled(function->name, demangle_with_parameters),
			};
		}
	}
	return found;
}

void symbol_matches_free(struct symbol_matches *matches)
{
	for (size_t i = 0; i < matches->count; i++) {
		free(matches->list[i].name);
		free(matches->list[i].signature);
	}
	free(matches->list);
	*matches = (struct symbol_matches){};
}

int symbols_suggest(const struct elf_file *file, const char *pattern, struct spoor_error *error)
{
	struct symbol_matches all = symbols_match(file, "*");
	struct suggestion suggestion = { pattern };
	GElf_Shdr header;

	for (size_t i = 0; i < all.count; i++)
		suggest(&suggestion, all.list[i].name);
	if (suggestion.best)
		spoor_fail_more(error, "; did you mean '%s'?", suggestion.best);
	else if (!file->dwarf && !elf_find_section(file->elf, ".symtab", &header))
		spoor_fail_more(
			error,
			"; the file is stripped, so install its debug symbols, or see what is left with 'spoor list -u'");
	else
		spoor_fail_more(
			error,
			"; it may have been inlined, or be in a library; 'spoor list -u' shows what there is");
	symbol_matches_free(&all);
	return -1;
}
