// SPDX-License-Identifier: GPL-2.0
/* Patterns as people type and save them, and what each of them matches. */
#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>

#include "tools/catalog/probes.h"
#include "tools/catalog/syscall_names.h"
#include "tools/common/text.h"
#include "tools/select/filter.h"
#include "tools/select/pattern.h"

#define MAX_FILE_SIZE (1 << 20)
#define MAX_PATTERNS  16384
#define BLANKS	      " \t\v\f"
#define SEPARATORS    BLANKS "\r\n,;\"'"

static bool is_wild(const char *text)
{
	return strpbrk(text, "*?[");
}

static bool glob(const char *pattern, const char *name)
{
	return is_wild(pattern) ? !fnmatch(pattern, name, 0) : !strcmp(pattern, name);
}

/* A negated pattern is matched against the source's name, and its binary is ignored. */
static bool fits_function(const struct spoor_pattern *pattern, const char *name)
{
	const char *rest = strchr(pattern->name, ':');

	if (pattern->negated)
		return glob(pattern->name, name) ||
		       (pattern->probe == SPOOR_PROBE_UPROBE && rest && glob(rest + 1, name));
	for (size_t i = 0; i < pattern->nr_functions; i++)
		if (!strcmp(pattern->functions[i], name))
			return true;
	return false;
}

enum spoor_fit spoor_pattern_fit(const struct spoor_pattern *pattern, const char *name)
{
	enum spoor_fit fit = pattern->wild ? SPOOR_FIT_WILD : SPOOR_FIT_EXACT;
	const char *colon = strchr(name, ':');
	char system[SPOOR_NAME_SIZE];

	if (probe_ops(pattern->probe)->match)
		return fits_function(pattern, name) ? fit : SPOOR_FIT_NONE;
	if (!colon || colon - name >= SPOOR_NAME_SIZE || !probe_ops(pattern->probe)->has_systems)
		return glob(pattern->name, name) ? fit : SPOOR_FIT_NONE;
	*(char *)mempcpy(system, name, colon - name) = '\0';
	if (pattern->system && !glob(pattern->system, system))
		return SPOOR_FIT_NONE;
	if (glob(pattern->name, colon + 1))
		return fit;
	/* A system's name alone stands for all its events. */
	return !pattern->system && !strcmp(pattern->name, system) ? SPOOR_FIT_WILD : SPOOR_FIT_NONE;
}

bool spoor_pattern_means_syscalls(const struct spoor_pattern *pattern)
{
	if (pattern->system)
		return !strcmp(pattern->system, "syscalls");
	return !strcmp(pattern->name, "syscalls") || starts_with(pattern->name, "sys_enter_") ||
	       starts_with(pattern->name, "sys_exit_");
}

enum spoor_fit spoor_pattern_fit_call(const struct spoor_pattern *pattern, const char *call)
{
	const char *function = after_prefix(pattern->name, "sys_enter_") ?:
				       after_prefix(pattern->name, "sys_exit_");
	char name[2 * SPOOR_NAME_SIZE];
	enum spoor_fit fit;

	if (!spoor_pattern_means_syscalls(pattern))
		return SPOOR_FIT_NONE;
	if (function && !strcmp(spoor_syscall_of_function(function), call))
		return SPOOR_FIT_EXACT;
	snprintf(name, sizeof(name), "syscalls:sys_enter_%s", call);
	fit = spoor_pattern_fit(pattern, name);
	snprintf(name, sizeof(name), "syscalls:sys_exit_%s", call);
	return fit ?: spoor_pattern_fit(pattern, name);
}

static int add_pattern(struct spoor_selection *selection, enum spoor_probe_id probe,
		       const char *word, struct spoor_error *error)
{
	bool negated = *word == '!';
	const char *text = word + negated;
	const char *colon = probe_ops(probe)->has_systems ? strpbrk(text, ":/") : NULL;
	struct spoor_pattern *pattern;

	if (!*text)
		return spoor_fail(error, "'!' needs a pattern after it, as in '!irq:*'");
	if (probe != SPOOR_PROBE_UPROBE &&
	    strcspn(text, probe_ops(probe)->match ? "(" : "") >= SPOOR_NAME_SIZE)
		return spoor_fail(error,
				  "'%.40s...' is too long for a name, which has %d bytes at most",
				  text, SPOOR_NAME_SIZE - 1);
	if (selection->nr_patterns == MAX_PATTERNS)
		return spoor_fail(error,
				  "a channel takes %d names at most; use patterns like 'ext4:*'",
				  MAX_PATTERNS);

	pattern = APPEND(selection->patterns, selection->nr_patterns);
	pattern->text = xstrdup(text);
	pattern->system = colon && colon != text ? xstrndup(text, colon - text) : NULL;
	pattern->name = xstrdup(!colon ? text : colon[1] ? colon + 1 : "*");
	pattern->probe = probe;
	pattern->option = selection->nr_options;
	pattern->negated = negated;
	pattern->wild = is_wild(text) || is_wild(pattern->name);
	return 0;
}

/*
 * Blanks separate patterns, except after a '!', around a ':' and before a '('. The Unicode spaces
 * in text that was pasted from a web page count as blanks.
 */
static void normalise_blanks(char *text)
{
	static const char *const odd_blanks[] = { "\u00a0", "\u200b", "\u202f", "\ufeff" };
	char *to = text;

	for (size_t i = 0; i < ARRAY_SIZE(odd_blanks); i++)
		for (char *at = text; (at = strstr(at, odd_blanks[i]));)
			memset(at, ' ', strlen(odd_blanks[i]));

	for (const char *at = text; *at;) {
		size_t blanks = strspn(at, BLANKS);

		if (blanks && to != text && !strchr("!:", to[-1]) &&
		    !strchr(":(", at[blanks] ?: ' '))
			*to++ = ' ';
		else if (!blanks)
			*to++ = *at++;
		at += blanks;
	}
	*to = '\0';
}

/* As strsep(), but what is in parentheses or a template's brackets stays whole. */
static char *next_item(char **rest, const char *separators)
{
	char *item = *rest, *at = item;
	int parentheses = 0, brackets = 0;
	bool is_operator = false; /* such as operator<, whose sign is no bracket */

	for (; at && *at && (parentheses || brackets || !strchr(separators, *at)); at++) {
		parentheses += (*at == '(') - (*at == ')' && parentheses);
		is_operator |= !parentheses && !brackets && starts_with(at, "operator");
		if (!parentheses && !is_operator)
			brackets += (*at == '<') - (*at == '>' && brackets);
	}
	*rest = at && *at ? at + 1 : NULL;
	if (*rest)
		*at = '\0';
	return item;
}

/* Blanks separate functions only where neither a path nor a type can have them. */
static char *next_pattern(char **rest, enum spoor_probe_id probe)
{
	char *word, *end;

	if (!probe_ops(probe)->match || (probe == SPOOR_PROBE_KPROBE && !strchr(*rest ?: "", '(')))
		return *rest ? strtok_r(*rest, SEPARATORS, rest) : NULL;
	do {
		word = next_item(rest, "\r\n,;");
		if (!word)
			return NULL;
		word += strspn(word, BLANKS);
	} while (!*word);
	for (end = strchr(word, '\0'); strchr(BLANKS, end[-1]);)
		*--end = '\0';
	return word;
}

static int add_words(struct spoor_selection *selection, enum spoor_probe_id probe, char *text,
		     struct spoor_error *error)
{
	const char *word;

	normalise_blanks(text);
	while ((word = next_pattern(&text, probe))) {
		if (*word == '@')
			return spoor_fail(
				error, "'%s' must stand alone or after a comma, and not in a file",
				word);
		if (add_pattern(selection, probe, word, error))
			return -1;
	}
	return 0;
}

/* Windows saves UTF-16, with a mark to say so. Returns the length in UTF-8, or -1. */
static ssize_t from_utf16(char **text, size_t size)
{
	size_t room = 2 * size;
	char *result = xcalloc(room + 1, 1), *in = *text, *out = result;
	iconv_t converter = iconv_open("UTF-8", "UTF-16");
	bool good = (intptr_t)converter != -1;

	if (good) {
		good = iconv(converter, &in, &size, &out, &room) != (size_t)-1;
		iconv_close(converter);
	}
	free(*text);
	*text = result;
	return good ? out - result : -1;
}

static char *read_list(const char *path, struct spoor_error *error)
{
	char *text = xcalloc(MAX_FILE_SIZE + 2, 1);
	FILE *file = fopen(path, "re");
	ssize_t size = file ? fread(text, 1, MAX_FILE_SIZE + 1, file) : 0;
	int ret = 0;

	if (!file || ferror(file))
		ret = spoor_fail(error, "cannot read the list '%s': %m", path);
	else if (size > MAX_FILE_SIZE)
		ret = spoor_fail(error, "the list '%s' is longer than the limit of 1 MiB", path);
	else if (!memcmp(text, "\xff\xfe", 2) || !memcmp(text, "\xfe\xff", 2))
		size = from_utf16(&text, size);
	if (!ret && (size < 0 || strlen(text) != (size_t)size))
		ret = spoor_fail(error, "the list '%s' is not text; save it as UTF-8", path);
	if (file)
		fclose(file);
	if (!ret)
		return text;
	free(text);
	return NULL;
}

static int add_file(struct spoor_selection *selection, enum spoor_probe_id probe, const char *path,
		    struct spoor_error *error)
{
	char *text = read_list(path, error);
	size_t before = selection->nr_patterns;
	int ret;

	if (!text)
		return -1;
	for (char *at = text; (at = strchr(at, '#'));)
		memset(at, ' ', strcspn(at, "\r\n"));
	ret = add_words(selection, probe, text, error);
	free(text);
	if (ret)
		return spoor_fail_more(error, "\nThat is in the list '%s'.", path);
	if (selection->nr_patterns == before)
		return spoor_fail(error, "the list '%s' names nothing; put one name on each line",
				  path);
	return 0;
}

/* A selection that begins by taking something away begins with everything. */
static void imply_all(struct spoor_selection *selection, size_t first)
{
	struct spoor_pattern *pattern = &selection->patterns[first], all = *pattern;

	if (!pattern->negated || spoor_pattern_means_syscalls(pattern) ||
	    probe_ops(pattern->probe)->match)
		return;
	for (size_t i = 0; i < first; i++)
		if (selection->patterns[i].probe == pattern->probe)
			return;
	all.text = xstrdup("*");
	all.name = xstrdup("*");
	all.system = NULL;
	all.negated = false;
	all.wild = true;
	all.implied = true;
	*APPEND(selection->patterns, selection->nr_patterns) = all;
	pattern = &selection->patterns[first];
	memmove(pattern + 1, pattern, (selection->nr_patterns - first - 1) * sizeof(*pattern));
	*pattern = all;
}

/* In "libc:malloc,free", the second function is of the first one's binary. */
static void imply_binaries(struct spoor_selection *selection, size_t first)
{
	for (size_t i = first + 1; i < selection->nr_patterns; i++) {
		struct spoor_pattern *pattern = &selection->patterns[i];
		const char *before = pattern[-1].text, *colon = strchr(pattern->text, ':');

		if ((colon && colon[1] != ':') || !strchr(before, ':'))
			continue;
		free(pattern->text);
		pattern->text = xasprintf("%.*s:%s", (int)strcspn(before, ":"), before,
					  pattern->name);
		free(pattern->name);
		pattern->name = xstrdup(pattern->text);
	}
}

int spoor_selection_add(struct spoor_selection *selection, enum spoor_probe_id probe,
			const char *patterns, struct spoor_error *error)
{
	char *copy = xstrdup(patterns), *rest = copy;
	size_t first = selection->nr_patterns;
	int ret = 0;

	selection->nr_options++;
	while (rest && !ret) {
		char *item = next_item(&rest, ",");

		item += strspn(item, BLANKS);
		ret = *item == '@' ? add_file(selection, probe, item + 1, error) :
				     add_words(selection, probe, item, error);
	}
	free(copy);
	if (ret)
		return ret;
	if (selection->nr_patterns == first)
		return spoor_fail(error, "'%s' names nothing; 'spoor list' shows what there is",
				  patterns);
	imply_all(selection, first);
	if (probe == SPOOR_PROBE_UPROBE)
		imply_binaries(selection, first);
	return 0;
}

int spoor_selection_filter(struct spoor_selection *selection, const char *text,
			   struct spoor_error *error)
{
	if (!selection->nr_patterns)
		return spoor_fail(error,
				  "a filter must follow the -e, -s, -k or -u that it is for");
	if (spoor_filter_check(text, error))
		return -1;

	for (size_t i = 0; i < selection->nr_patterns; i++)
		if (selection->patterns[i].option == selection->nr_options)
			spoor_filter_append(&selection->patterns[i].filter, text);
	return 0;
}

const char *spoor_selection_unmatched(const struct spoor_selection *selection)
{
	for (size_t i = 0; i < selection->nr_patterns; i++)
		if (!selection->patterns[i].matched && !selection->patterns[i].negated)
			return selection->patterns[i].text;
	return NULL;
}

bool spoor_selection_follows_modules(const struct spoor_selection *selection)
{
	for (size_t i = 0; i < selection->nr_patterns; i++)
		if (probe_ops(selection->patterns[i].probe)->follows_modules)
			return true;
	return false;
}

bool spoor_selection_matches(struct spoor_selection *selection, const char *name)
{
	/* imply_all() puts no '*' before '!syscalls:*', which in a recording applies to -s. */
	bool matches = selection->nr_patterns && selection->patterns->negated;

	for (size_t i = 0; i < selection->nr_patterns; i++) {
		struct spoor_pattern *pattern = &selection->patterns[i];

		if (spoor_pattern_fit(pattern, name)) {
			pattern->matched = true;
			matches = !pattern->negated;
		}
	}
	return matches;
}

bool spoor_selection_mentions(const struct spoor_selection *selection, const char *part)
{
	for (size_t i = 0; i < selection->nr_patterns; i++)
		if (!selection->patterns[i].negated && strstr(selection->patterns[i].text, part))
			return true;
	return false;
}

bool spoor_selection_names(const struct spoor_selection *selection, const char *word)
{
	for (size_t i = 0; i < selection->nr_patterns; i++)
		if (!strcmp(selection->patterns[i].text, word))
			return true;
	return false;
}

void spoor_selection_free(struct spoor_selection *selection)
{
	for (size_t i = 0; i < selection->nr_patterns; i++) {
		free(selection->patterns[i].text);
		free(selection->patterns[i].system);
		free(selection->patterns[i].name);
		free(selection->patterns[i].filter);
		free(selection->patterns[i].functions);
	}
	free(selection->patterns);
	*selection = (struct spoor_selection){};
}
