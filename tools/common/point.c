// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>

#include "tools/common/point.h"
#include "tools/common/text.h"

#define MARGIN 36 /* bytes shown on either side */

static bool continues_character(char byte)
{
	return (byte & 0xc0) == 0x80;
}

/* Adds the text on one line, as it will be shown, and returns the columns that it takes. */
static int show(struct spoor_error *error, const char *from, const char *to)
{
	char plain[2 * MARGIN + 8], safe[4 * sizeof(plain)];
	int length = 0, columns = 0;

	for (; from < to && length < (int)sizeof(plain); from++)
		plain[length++] = isspace((unsigned char)*from) ? ' ' : *from;
	spoor_fail_more(error, "%s", safe_text(safe, sizeof(safe), plain, length));
	for (const char *at = safe; *at; at++)
		columns += !continues_character(*at);
	return columns;
}

int point_at(struct spoor_error *error, const char *text, const char *place)
{
	const char *from = place - text > MARGIN ? place - MARGIN : text;
	const char *to = place + strnlen(place, MARGIN);
	int column = from != text ? strlen("...") : 0;

	while (from != text && from < place && continues_character(*from))
		from++;
	while (to > place && continues_character(*to))
		to--;
	spoor_fail_more(error, "\n%s", column ? "..." : "");
	column += show(error, from, place);
	show(error, place, to);
	return spoor_fail_more(error, "%s\n%*s^", *to ? "..." : "", column, "");
}
