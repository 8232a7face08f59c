// SPDX-License-Identifier: GPL-2.0
/*
 * Shell patterns for filters. The kernel's glob_match() will not do: in some of
 * the kernels that we run on, "[!a]" matches a text's NUL and reads on beyond it.
 */
#include <linux/string.h>

#include "glob.h"

/* Return: what follows the set that begins at @set, if @c is in it, else NULL. */
static const char *match_set(const char *set, const char *end, u8 c, bool wanted)
{
	bool found = false;

	while (set < end) {
		u8 low = *set++, high = low;

		if (*set == '-' && set + 1 < end) {
			high = set[1];
			set += 2;
		}
		found |= low <= c && c <= high;
	}
	return found == wanted ? end + 1 : NULL;
}

/* Return: what follows the pattern's first item, which is no star, if @c fits it, else NULL. */
static const char *match_item(const char *pattern, char c)
{
	if (*pattern == '?')
		return pattern + 1;
	if (*pattern == '[') {
		bool negated = pattern[1] == '!';
		const char *set = pattern + 1 + negated;
		/* A set may begin with a bracket. One that never ends is plain text. */
		const char *end = *set ? strchr(set + 1, ']') : NULL;

		if (end)
			return match_set(set, end, c, !negated);
	}
	if (*pattern == '\\' && pattern[1])
		pattern++;
	return *pattern == c ? pattern + 1 : NULL;
}

/**
 * spoor_glob_match() - from a probe
 * @pattern: with *, ?, [a-z], [!a-z], and a backslash to make any of them plain
 * @text: to compare it with
 *
 * Return: whether the whole text matches.
 */
bool spoor_glob_match(const char *pattern, const char *text)
{
	const char *after_star = NULL, *star_text = NULL;

	while (*text) {
		if (*pattern == '*') {
			after_star = ++pattern;
			star_text = text;
			if (!*pattern)
				return true;
			continue;
		}
		pattern = match_item(pattern, *text++);
		if (pattern)
			continue;
		if (!after_star)
			return false;

		/* Only the last star need ever take more. */
		pattern = after_star;
		text = ++star_text;
	}
	while (*pattern == '*')
		pattern++;
	return !*pattern;
}
