// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "tools/catalog/span.h"

static const char *skip_quoted(const char *at, const char *end)
{
	char quote = *at++;

	while (at < end && *at != quote)
		at += *at == '\\' && at + 1 < end ? 2 : 1;
	return at < end ? at : end - 1;
}

const char *span_find(struct span span, const char *stops)
{
	int depth = 0;

	for (const char *at = span.start; at < span.end; at++) {
		if (!depth && strchr(stops, *at))
			return at;
		if (*at == '"' || *at == '\'')
			at = skip_quoted(at, span.end);
		else if (strchr("([{", *at))
			depth++;
		else if (strchr(")]}", *at) && !depth--)
			return at;
	}
	return span.end;
}

struct span span_trim(struct span span)
{
	while (span.start < span.end && isspace((unsigned char)*span.start))
		span.start++;
	while (span.start < span.end && isspace((unsigned char)span.end[-1]))
		span.end--;
	return span;
}

struct span span_cut(struct span *list, const char *stop)
{
	struct span first = { list->start, span_find(*list, stop) };

	list->start = first.end + (first.end < list->end);
	return span_trim(first);
}

bool span_is_quoted(struct span span)
{
	return width(span) >= 2 && *span.start == '"' &&
	       skip_quoted(span.start, span.end) == span.end - 1;
}

struct span span_unwrap(struct span span)
{
	for (span = span_trim(span); width(span) && *span.start == '('; span = span_trim(span)) {
		struct span rest = { span.start + 1, span.end };
		struct span inside = span_cut(&rest, ")");

		if (!width(rest))
			span = inside;
		else if (!memchr(inside.start, '>', width(inside)))
			span = rest;
		else
			break;
	}
	return span;
}
