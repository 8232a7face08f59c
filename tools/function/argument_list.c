// SPDX-License-Identifier: GPL-2.0
/*
 *	list = "(" [ item { "," item } ] ")" [ [ "->" ] TYPE ]
 *	item = TYPE [ NAME ] | [ NAME "=" ] EXPRESSION
 *
 * Declarations take the place of the prototype, and so come before the expressions.
 */
#include <stdio.h>
#include <stdlib.h>

#include "tools/function/argument_list.h"
#include "tools/function/convention.h"
#include "tools/function/fetch.h"

struct list_parser {
	struct scanner scanner;
	struct probed_function function; /* a copy, with @asked for its own */
	struct typed_fetch asked[MAX_ASKED];
	struct parameter declared[SPOOR_MAX_ARGUMENTS];
	size_t nr_declared;
	bool has_fetches;
};

static void place_declared(struct list_parser *parser)
{
	struct probed_function *function = &parser->function;

	/* A USDT probe's other arguments stay as its note has them. */
	for (size_t i = parser->nr_declared; function->is_usdt && i < function->nr_words; i++)
		parser->declared[i] = function->prototype.parameters[i];
	function->prototype.parameters = parser->declared;
	function->has_prototype = true;
	function->is_declared = true;
	if (function->is_usdt)
		return;
	function->prototype.count = parser->nr_declared;
	convention_place(native_convention(), &function->prototype, true);
}

static bool parse_declaration(struct list_parser *parser, const char *at, struct c_type *type)
{
	struct scanner *scanner = &parser->scanner;
	char name[WORD_ROOM] = "";

	scan_word(scanner, name);
	if (scan_takes(scanner, "[]"))
		type = c_pointer(type);
	if (parser->function.is_mangled && !*name && type->kind != C_VOID)
		return scan_fail(
			scanner, at,
			"no overload has these types, as 'spoor list -u' shows; to declare parameters, give them names");
	if (parser->has_fetches)
		return scan_fail(scanner, at, "declarations come before the values to fetch");
	if (type->kind != C_VOID && parser->nr_declared == parser->function.nr_words)
		return scan_fail(scanner, at, "a probe can get only %u arguments here",
				 parser->function.nr_words);
	if (type->kind != C_VOID && type->kind != C_FLOAT && !fits_register(type))
		return scan_fail(scanner, at, "%s does not fit in a register", type->name);
	if (type->kind != C_VOID) {
		parser->declared[parser->nr_declared] =
			(struct parameter){ c_keep(xstrdup(name)), type, parser->nr_declared };
		parser->nr_declared++;
	}
	place_declared(parser);
	return true;
}

static bool add_asked(struct list_parser *parser, const char *at, struct typed_fetch *field)
{
	struct probed_function *function = &parser->function;
	struct spoor_fetch *fetch = &field->fetch;

	/* These are recorded anyway, unless they are now to be something else. */
	if (like(fetch->name, "@(arg[0-5]|ret)") && !fetch->nr_loads &&
	    field->type->kind == C_POINTER)
		return true;
	if (is_reserved_field(fetch->name))
		fetch->name[strlen(fetch->name)] = '_';
	for (size_t i = 0; i < function->nr_asked; i++)
		if (!strcmp(parser->asked[i].fetch.name, fetch->name))
			return !memcmp(&parser->asked[i].fetch, fetch, sizeof(*fetch)) ||
			       scan_fail(&parser->scanner, at,
					 "two values are called '%s'; name one, as in other=...",
					 fetch->name);
	if (function->nr_asked == MAX_ASKED)
		return scan_fail(&parser->scanner, at, "a function may fetch %d values at most",
				 MAX_ASKED);
	parser->asked[function->nr_asked++] = *field;
	return true;
}

static bool parse_item(struct list_parser *parser)
{
	struct scanner *scanner = &parser->scanner, ahead = *scanner;
	char word[WORD_ROOM] = "";
	const char *at = scanner->at;
	bool is_named = scan_word(&ahead, word) && scan_takes(&ahead, "=");
	struct typed_fetch field;
	struct c_type *type = NULL;

	if (scan_takes(scanner, "..."))
		return true;
	if (!is_named && *word && !fetch_knows(&parser->function, word))
		type = scan_type(scanner);
	if (type)
		return parse_declaration(parser, at, type);
	if (is_named)
		*scanner = ahead;
	parser->has_fetches = true;
	if (!fetch_parse(scanner, &parser->function, &field))
		return false;
	if (is_named) {
		memset(field.fetch.name, 0, sizeof(field.fetch.name));
		snprintf(field.fetch.name, FIELD_NAME_ROOM, "%s", word);
	}
	return add_asked(parser, at, &field);
}

/* It is read first, since expressions may begin with "ret". */
static bool parse_result(struct list_parser *parser, const char *end)
{
	struct scanner scanner = parser->scanner;

	scanner.at = end;
	if (!scan_takes(&scanner, "->") && !*scanner.at)
		return true;
	parser->function.prototype.result = scan_type(&scanner);
	scan_sees(&scanner, "");
	return (parser->function.prototype.result && !*scanner.at) ||
	       scan_fail(&scanner, scanner.at,
			 "only the result's type may come here, as in '-> int'");
}

static bool parse_list(struct list_parser *parser)
{
	struct scanner *scanner = &parser->scanner;
	const char *last = strrchr(scanner->at, ')');

	if (!last)
		return scan_fail(scanner, scanner->at, "this parenthesis is never closed");
	if (!parse_result(parser, last + 1))
		return false;
	scan_takes(scanner, "(");
	while (!scan_sees(scanner, ")")) {
		if (!parse_item(parser))
			return false;
		if (!scan_takes(scanner, ",") && !scan_sees(scanner, ")"))
			return scan_fail(scanner, scanner->at, "',' or ')' should come here");
	}
	return scanner->at == last || scan_fail(scanner, scanner->at, "this ')' is one too many");
}

static void *copy_of(const void *array, size_t count, size_t size)
{
	return memcpy(xcalloc(count, size), array, count * size);
}

int argument_list_take(struct probed_function *function, const char *text, const char *list,
		       struct spoor_error *error)
{
	struct list_parser parser = { { text, list, function->name, function->types, error },
				      *function };

	if (function->fields)
		return spoor_fail(error, "the values to fetch from %s belong in its -k or -u",
				  function->name);
	if (function->nr_asked)
		memcpy(parser.asked, function->asked, function->nr_asked * sizeof(*parser.asked));
	if (!parse_list(&parser))
		return -1;

	free(function->asked);
	*function = parser.function;
	function->asked = copy_of(parser.asked, function->nr_asked, sizeof(*parser.asked));
	if (function->prototype.parameters == parser.declared)
		function->prototype.parameters = c_keep(copy_of(
			parser.declared, function->prototype.count, sizeof(*parser.declared)));
	return 0;
}
