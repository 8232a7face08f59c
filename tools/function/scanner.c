// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/common/point.h"
#include "tools/function/scanner.h"

#define BLANKS " \t\r\n"

bool scan_sees(struct scanner *scanner, const char *token)
{
	scanner->at += strspn(scanner->at, BLANKS);
	return starts_with(scanner->at, token);
}

bool scan_takes(struct scanner *scanner, const char *token)
{
	bool sees = scan_sees(scanner, token);

	scanner->at += sees ? strlen(token) : 0;
	return sees;
}

bool scan_word(struct scanner *scanner, char word[WORD_ROOM])
{
	size_t length = 0;

	scan_sees(scanner, "");
	while (isalnum((unsigned char)scanner->at[length]) || scanner->at[length] == '_')
		length++;
	if (!length || length >= WORD_ROOM || isdigit((unsigned char)*scanner->at))
		return false;
	*(char *)mempcpy(word, scanner->at, length) = '\0';
	scanner->at += length;
	return true;
}

void scan_explain(struct scanner *scanner, const char *place, const char *format, ...)
{
	va_list arguments;
	char *what;

	va_start(arguments, format);
	what = xvasprintf(format, arguments);
	va_end(arguments);
	spoor_fail(scanner->error, "bad argument for %s: %s", scanner->function, what);
	point_at(scanner->error, scanner->text, place + strspn(place, BLANKS));
	free(what);
}

static bool takes_word_like(struct scanner *scanner, const char *pattern, char word[WORD_ROOM])
{
	const char *start = scanner->at;

	if (scan_word(scanner, word) && like(word, pattern))
		return true;
	scanner->at = start;
	return false;
}

/* Return: whether one of them is "const". */
static bool take_qualifiers(struct scanner *scanner)
{
	char word[WORD_ROOM];
	bool is_const = false;

	while (takes_word_like(scanner, "@(const|volatile|?(__)restrict|__user)", word))
		is_const |= *word == 'c';
	return is_const;
}

static struct c_type *take_basic_type(struct scanner *scanner)
{
	char word[WORD_ROOM], name[WORD_ROOM] = "";

	while (takes_word_like(scanner, "@(?(un)signed|char|short|int|long|float|double)", word))
		snprintf(strchr(name, '\0'), sizeof(name) - strlen(name), "%s%s", *name ? " " : "",
			 word);
	if (!*name)
		return NULL;
	if (like(name, "*@(float|double)*"))
		return c_new(C_FLOAT, name, strstr(name, "long") ? 16 : *name == 'f' ? 4 : 8);
	return c_integer(name,
			 strstr(name, "char")  ? 1 :
			 strstr(name, "short") ? 2 :
			 strstr(name, "long")  ? 8 :
						 4,
			 !strstr(name, "unsigned"));
}

/* Those that people write without a thought for headers. */
static struct c_type *find_usual_type(const char *name)
{
	static const struct {
		const char *names;
		unsigned int size;
		bool is_signed;
	} usual[] = {
		{ "@(bool|_Bool)", 1 },
		{ "@(uintptr|size|pthread)_t", 8 },
		{ "@(ssize|?(l)off|time|intptr|ptrdiff)_t", 8, true },
		{ "@(uid|gid|mode|socklen)_t", 4 },
		{ "@(pid|clockid)_t", 4, true },
	};

	if (!strcmp(name, "void"))
		return c_void();
	if (like(name, "str?(ing)"))
		return c_pointer(c_integer("char", 1, true));
	if (like(name, "@(?(__)[usi]@(8|16|32|64)|?(u)int@(8|16|32|64)_t)"))
		return c_integer(name, strtoul(strpbrk(name, "1368"), NULL, 10) / 8,
				 !strchr(name, 'u'));
	for (size_t i = 0; i < ARRAY_SIZE(usual); i++)
		if (like(name, usual[i].names))
			return c_integer(name, usual[i].size, usual[i].is_signed);
	return NULL;
}

/* A pointer to a type that is not known can still be recorded. */
static struct c_type *take_named_type(struct scanner *scanner)
{
	char tag[WORD_ROOM], word[WORD_ROOM], name[2 * WORD_ROOM];
	bool has_tag = takes_word_like(scanner, "@(struct|union|enum|class)", tag);
	struct c_type *type;

	if (!scan_word(scanner, word))
		return NULL;
	snprintf(name, sizeof(name), "%s%s%s", has_tag ? tag : "", has_tag ? " " : "", word);
	type = find_usual_type(name);
	if (!type && scanner->types.find)
		type = scanner->types.find(scanner->types.origin, name);
	if (!type && has_tag && *tag == 'e')
		return c_integer(name, sizeof(int), true);
	if (!type && (scan_sees(scanner, "*") || scan_sees(scanner, "&")))
		return c_new(C_RECORD, name, 0);
	return type;
}

struct c_type *scan_type(struct scanner *scanner)
{
	const char *start = scanner->at;
	bool is_const = take_qualifiers(scanner);
	struct c_type *type = take_basic_type(scanner) ?: take_named_type(scanner);

	if (!type) {
		scanner->at = start;
		return NULL;
	}
	if (take_qualifiers(scanner) || is_const)
		type = c_const(type);
	for (int depth = 0;
	     depth < MAX_TYPE_DEPTH && (scan_takes(scanner, "*") || scan_takes(scanner, "&"));
	     depth++) {
		type = c_pointer(type);
		take_qualifiers(scanner);
	}
	return type;
}
