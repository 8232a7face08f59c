// SPDX-License-Identifier: GPL-2.0
#include "tools/trace/lexer.h"

static const char unexpected[] = "has something that spoor does not write";

static bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static bool is_word_character(char c)
{
	return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' ||
	       c == '.' || c == '-';
}

static const char *skip_blanks(const char *at, const char *end)
{
	while (at < end) {
		const char *close;

		if (*at == ' ' || *at == '\t' || *at == '\n' || *at == '\r') {
			at++;
			continue;
		}
		if (end - at < 2 || memcmp(at, "/*", 2))
			break;
		close = memmem(at + 2, end - at - 2, "*/", 2);
		if (!close)
			break;
		at = close + 2;
	}
	return at;
}

/* Return: what follows the closing quote, or NULL if the string is not one that spoor writes. */
static const char *skip_string(const char *at, const char *end)
{
	for (at++; at < end && *at && *at != '\n'; at++) {
		if (*at == '"')
			return at + 1;
		if (*at == '\\' && (++at == end || (*at != '"' && *at != '\\')))
			break;
	}
	return NULL;
}

void lexer_next(struct lexer *lexer)
{
	const char *at;

	if (lexer->fault)
		return;
	at = skip_blanks(lexer->token + lexer->length, lexer->end);
	lexer->token = at;
	if (at < lexer->end && *at == '"')
		at = skip_string(at, lexer->end);
	else if (at < lexer->end && is_word_character(*at++))
		while (at < lexer->end && is_word_character(*at))
			at++;
	if (at)
		lexer->length = at - lexer->token;
	else
		lexer_fail(lexer, "has a string that is not whole");
}

void lexer_init(struct lexer *lexer, const char *text, size_t length)
{
	*lexer = (struct lexer){ .text = text, .end = text + length, .token = text };
	lexer_next(lexer);
}

void lexer_fail(struct lexer *lexer, const char *fault)
{
	if (!lexer->fault)
		lexer->fault = lexer->token + lexer->length == lexer->end ? "is cut short" : fault;
	lexer->length = 0;
}

size_t lexer_line(const struct lexer *lexer)
{
	size_t line = 1;

	for (const char *at = lexer->text; at < lexer->token; at++)
		line += *at == '\n';
	return line;
}

static bool accept_bytes(struct lexer *lexer, const char *bytes, size_t length)
{
	if (lexer->length != length || memcmp(lexer->token, bytes, length))
		return false;
	lexer_next(lexer);
	return true;
}

bool lexer_accept(struct lexer *lexer, const char *word)
{
	return accept_bytes(lexer, word, strlen(word));
}

void lexer_expect(struct lexer *lexer, const char *text)
{
	struct lexer wanted;

	for (lexer_init(&wanted, text, strlen(text)); wanted.length; lexer_next(&wanted))
		if (!accept_bytes(lexer, wanted.token, wanted.length))
			lexer_fail(lexer, unexpected);
}

bool lexer_in_block(struct lexer *lexer)
{
	if (!lexer->length)
		lexer_fail(lexer, unexpected);
	return lexer->length && !lexer_accept(lexer, "}");
}

char *lexer_word(struct lexer *lexer)
{
	char *word;

	if (!lexer->length || !is_word_character(*lexer->token))
		lexer_fail(lexer, unexpected);
	word = xstrndup(lexer->token, lexer->length);
	lexer_next(lexer);
	return word;
}

char *lexer_string(struct lexer *lexer)
{
	char *text, *end;

	if (!lexer_at_string(lexer))
		lexer_fail(lexer, unexpected);
	text = xcalloc(lexer->length, 1);
	end = text;
	for (size_t i = 1; i + 1 < lexer->length; i++) {
		i += lexer->token[i] == '\\';
		*end++ = lexer->token[i];
	}
	lexer_next(lexer);
	return text;
}

uint64_t lexer_number(struct lexer *lexer, uint64_t max)
{
	bool negative = lexer->length && *lexer->token == '-';
	const char *digits = lexer->token + negative;
	size_t count = lexer->length - negative;
	/* With a zero in front, a number would be octal. */
	bool valid = count == 1 || (count && *digits != '0');
	uint64_t number = 0;

	for (size_t i = 0; valid && i < count; i++)
		valid = is_digit(digits[i]) && !__builtin_mul_overflow(number, 10, &number) &&
			!__builtin_add_overflow(number, digits[i] - '0', &number);
	if (negative)
		number = -number;
	if (!valid || number > max) {
		lexer_fail(lexer, "has an impossible number");
		return 0;
	}
	lexer_next(lexer);
	return number;
}
