// SPDX-License-Identifier: GPL-2.0
/*
 * The parser of filters.
 *
 *	any   = all { "||" all }
 *	all   = one { "&&" one }
 *	one   = { "!" } ( "(" any ")" | test )
 *	test  = FIELD OPERATOR ( value | "(" value ")" )
 *	value = STRING | WORD { "|" WORD }
 *
 * A test of bits, in parentheses or not, may go on with "== value" or "!= value".
 */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "tools/common/point.h"
#include "tools/select/expression.h"

#define SPACES " \t\r\n\v\f"

struct expr_parser {
	const char *text;
	const char *at;
	unsigned int depth;
	struct spoor_error *error;
};

static const struct {
	const char *sign;
	enum expr_comparison comparison;
	bool negated;
} operators[] = {
	{ "==", EXPR_EQ },  { "!=", EXPR_EQ, true },   { "<=", EXPR_LE },
	{ "<", EXPR_LT },   { ">=", EXPR_LT, true },   { ">", EXPR_LE, true },
	{ "~", EXPR_GLOB }, { "!~", EXPR_GLOB, true }, { "&", EXPR_ANY_BIT },
};

static void *fail(struct expr_parser *parser, const char *what)
{
	spoor_fail(parser->error, "bad filter: %s", what);
	point_at(parser->error, parser->text, parser->at);
	return NULL;
}

static bool sees(struct expr_parser *parser, const char *token)
{
	parser->at += strspn(parser->at, SPACES);
	return starts_with(parser->at, token);
}

static bool takes(struct expr_parser *parser, const char *token)
{
	if (!sees(parser, token))
		return false;
	parser->at += strlen(token);
	return true;
}

static bool take_string(struct expr_parser *parser)
{
	const char *at = parser->at + 1;

	while (*at && *at != *parser->at)
		at += *at == '\\' && at[1] ? 2 : 1;
	if (!*at)
		return fail(parser, "this quote is never closed");
	parser->at = at + 1;
	return true;
}

static bool take_words(struct expr_parser *parser, struct expr_word *value)
{
	value->start = parser->at + strspn(parser->at, SPACES);
	do {
		size_t length;

		parser->at += strspn(parser->at, SPACES);
		length = strcspn(parser->at, SPACES "()&|=<>!~\"'");
		if (!length)
			return fail(parser,
				    "a value should come here: a number, a name or \"text\"");
		parser->at += length;
		value->length = parser->at - value->start;
		/* A device may be written "8, 1". */
	} while (parser->at[-1] == ',' || (!sees(parser, "||") && takes(parser, "|")));
	return true;
}

static bool take_value(struct expr_parser *parser, struct expr_word *value)
{
	bool enclosed = takes(parser, "(");

	if (sees(parser, "\"") || sees(parser, "'")) {
		value->start = parser->at;
		if (!take_string(parser))
			return false;
		value->length = parser->at - value->start;
	} else if (!take_words(parser, value)) {
		return false;
	}
	return !enclosed || takes(parser, ")") || fail(parser, "')' should come here");
}

static bool take_operator(struct expr_parser *parser, struct expr *test)
{
	for (size_t i = 0; !sees(parser, "&&") && i < ARRAY_SIZE(operators); i++) {
		const char *start = parser->at;

		if (takes(parser, operators[i].sign)) {
			test->comparison = operators[i].comparison;
			test->negated = operators[i].negated;
			test->sign = (struct expr_word){ start, parser->at - start };
			return true;
		}
	}
	if (sees(parser, "=~"))
		return fail(parser, "write '~' to match a pattern, which has *, ? and []");
	if (sees(parser, "="))
		return fail(parser, "write '==' to compare");
	return fail(parser, "one of == != < <= > >= & ~ !~ should come here");
}

static bool take_masked_comparison(struct expr_parser *parser, struct expr *test)
{
	if (test->kind != EXPR_TEST || test->comparison != EXPR_ANY_BIT || test->negated ||
	    !(sees(parser, "==") || sees(parser, "!=")))
		return true;
	test->mask = test->value;
	return take_operator(parser, test) && take_value(parser, &test->value);
}

static bool take_test(struct expr_parser *parser, struct expr *test)
{
	const char *at = parser->at;

	at += strspn(at, "*");
	if (!isalpha((unsigned char)*at) && *at != '_')
		return fail(parser, "the name of a field should come here");
	/* A fetched value is named by its expression. */
	while (isalnum((unsigned char)*at) || (*at && strchr("_.[]", *at)) || starts_with(at, "->"))
		at += *at == '-' ? 2 : 1;
	test->field = (struct expr_word){ parser->at, at - parser->at };
	parser->at = at;
	return take_operator(parser, test) && take_value(parser, &test->value);
}

static struct expr *parse_list(struct expr_parser *parser, enum expr_kind kind);

static struct expr *parse_one(struct expr_parser *parser)
{
	bool negated = false, good;
	struct expr *expr;

	while (takes(parser, "!"))
		negated = !negated;

	if (sees(parser, "(") && parser->depth == SPOOR_FILTER_MAX_DEPTH) {
		spoor_fail(parser->error, "bad filter: parentheses may nest %d deep at most",
			   SPOOR_FILTER_MAX_DEPTH);
		point_at(parser->error, parser->text, parser->at);
		return NULL;
	}
	if (!takes(parser, "(")) {
		expr = xcalloc(1, sizeof(*expr));
		good = take_test(parser, expr);
	} else {
		parser->depth++;
		expr = parse_list(parser, EXPR_OR);
		parser->depth--;
		good = expr &&
		       (takes(parser, ")") || fail(parser, "')', && or || should come here"));
	}
	if (!good || !take_masked_comparison(parser, expr)) {
		expr_free(expr);
		return NULL;
	}
	expr->negated ^= negated;
	return expr;
}

static struct expr *parse_list(struct expr_parser *parser, enum expr_kind kind)
{
	struct expr *first = NULL, **tail = &first, *list;

	do {
		*tail = kind == EXPR_OR ? parse_list(parser, EXPR_AND) : parse_one(parser);
		if (!*tail) {
			expr_free(first);
			return NULL;
		}
		tail = &(*tail)->next;
	} while (takes(parser, kind == EXPR_OR ? "||" : "&&"));

	if (!first->next)
		return first;
	list = xcalloc(1, sizeof(*list));
	list->kind = kind;
	list->first = first;
	return list;
}

struct expr *expr_parse(const char *text, struct spoor_error *error)
{
	struct expr_parser parser = { .text = text, .at = text, .error = error };
	struct expr *expr;

	if (strnlen(text, SPOOR_FILTER_MAX_LENGTH + 1) > SPOOR_FILTER_MAX_LENGTH) {
		spoor_fail(error, "bad filter: it may have %d bytes at most",
			   SPOOR_FILTER_MAX_LENGTH);
		return NULL;
	}
	expr = parse_list(&parser, EXPR_OR);
	if (!expr || !*parser.at)
		return expr;
	expr_free(expr);
	return fail(&parser, *parser.at == ')' ? "this ')' closes nothing" :
						 "&& or || should come here, or the end");
}

/* Frees those after it in its list too. */
void expr_free(struct expr *expr)
{
	while (expr) {
		struct expr *next = expr->next;

		expr_free(expr->first);
		free(expr);
		expr = next;
	}
}

int spoor_filter_check(const char *text, struct spoor_error *error)
{
	struct expr *expr = expr_parse(text, error);
	int ret = expr ? 0 : -1;

	expr_free(expr);
	return ret;
}

void spoor_filter_append(char **filter, const char *text)
{
	char *earlier = *filter;

	*filter = earlier ? xasprintf("(%s) && (%s)", earlier, text) : xstrdup(text);
	free(earlier);
}

static bool tests_field(const struct expr *expr, const char *field)
{
	for (const struct expr *member = expr->first; member; member = member->next)
		if (tests_field(member, field))
			return true;
	return expr->field.length == strlen(field) && starts_with(expr->field.start, field);
}

bool spoor_filter_tests(const char *text, const char *field)
{
	struct spoor_error error;
	struct expr *expr = expr_parse(text, &error);
	bool tests = expr && tests_field(expr, field);

	expr_free(expr);
	return tests;
}
