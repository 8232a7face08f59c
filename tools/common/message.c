// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/common/message.h"
#include "tools/common/text.h"

/* Allocates nothing, since it also reports that memory has run out. */
static __printf(1, 0) void vmessage(const char *format, va_list args)
{
	char text[8192], safe[sizeof(text)];
	const char *prefix = "spoor: ";
	int saved = errno;
	char *rest = text;

	vsnprintf(text, sizeof(text), format, args);
	flockfile(stderr);
	while (rest) {
		const char *line = strsep(&rest, "\n");

		/* Further lines are indented, so that no text can pose as a message. */
		fprintf(stderr, "%s%s\n", prefix,
			safe_text(safe, sizeof(safe), line, strlen(line)));
		prefix = "       ";
	}
	funlockfile(stderr);
	errno = saved;
}

void message(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vmessage(format, args);
	va_end(args);
}

void die(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vmessage(format, args);
	va_end(args);
	exit(EXIT_FAILURE);
}

void die_usage(const char *command, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vmessage(format, args);
	va_end(args);
	fprintf(stderr, "Try 'spoor %s%s--help'.\n", command, *command ? " " : "");
	exit(EXIT_USAGE);
}

/* Whether @word is "--NAME=VALUE" for the option in optopt. NAME may be abbreviated. */
static bool has_unwanted_value(const char *word, const struct option *options)
{
	const char *name = after_prefix(word, "--"), *equals = strchr(word, '=');

	for (; name && equals && options->name; options++)
		if (options->val == optopt && options->has_arg == no_argument &&
		    !strncmp(options->name, name, equals - name))
			return true;
	return false;
}

void die_option(const char *command, int result, const struct option *options, char *const argv[])
{
	/* In the middle of a group such as -vv, this is still the argument before the group. */
	const char *word = argv[optind - 1];

	if (result == ':')
		die_usage(command, "the option '%s' needs a value", word);
	if (optopt && !has_unwanted_value(word, options))
		die_usage(command, "unknown option '-%c'", optopt);
	if (optopt)
		die_usage(command, "the option '%.*s' takes no value", (int)strcspn(word, "="),
			  word);
	die_usage(command, "unknown or ambiguous option '%s'", word);
}

void take_only_help(const char *command, const char *usage, int argc, char **argv)
{
	static const struct option options[] = { { "help", no_argument, NULL, 'h' }, {} };
	int option = getopt_long(argc, argv, ":h", options, NULL);

	if (option == -1)
		return;
	if (option != 'h')
		die_option(command, option, options, argv);
	fputs(usage, stdout);
	exit(finish_output());
}

int output_error(void)
{
	static int first;

	if (!first && ferror(stdout))
		first = errno;
	return first;
}

int flush_output(void)
{
	fflush(stdout);
	return output_error();
}

int finish_output(void)
{
	int err = flush_output();

	if (!err)
		return EXIT_SUCCESS;
	if (err != EPIPE)
		message("cannot write to standard output: %s", strerror(err));
	return EXIT_FAILURE;
}

int spoor_fail(struct spoor_error *error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(error->text, sizeof(error->text), format, args);
	va_end(args);
	return -1;
}

int spoor_fail_more(struct spoor_error *error, const char *format, ...)
{
	size_t used = strlen(error->text);
	va_list args;

	va_start(args, format);
	vsnprintf(error->text + used, sizeof(error->text) - used, format, args);
	va_end(args);
	return -1;
}
