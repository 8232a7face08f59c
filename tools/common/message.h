/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Messages on standard error. Each gets "spoor: " before it and a newline after it, and is made
 * safe for a terminal, so users' text can be passed as it is. %m works, and errno is kept.
 */
#ifndef SPOOR_COMMON_MESSAGE_H
#define SPOOR_COMMON_MESSAGE_H

#include "tools/common/util.h"

struct option;

/* The exit status for a command line that makes no sense; other failures give EXIT_FAILURE. */
#define EXIT_USAGE 2

__printf(1, 2) void message(const char *format, ...);
__printf(1, 2) __attribute__((noreturn)) void die(const char *format, ...);
/* Adds where to find help for "spoor @command", and exits with EXIT_USAGE. */
__printf(2, 3)
	__attribute__((noreturn)) void die_usage(const char *command, const char *format, ...);
/* The same for the '?' or ':' of a getopt_long() whose option string begins with ":" or "+:". */
__attribute__((noreturn)) void die_option(const char *command, int result,
					  const struct option *options, char *const argv[]);

/* Reads the options of a command that has none but --help, and exits if there is any. */
void take_only_help(const char *command, const char *usage, int argc, char **argv);

/*
 * The errno of the first write to standard output that failed, or 0. A stream forgets the cause, so
 * ask before other calls can change errno. flush_output() flushes first.
 */
int output_error(void);
int flush_output(void);

/* Flushes standard output. Returns the exit status: a failure, with a message, if it was lost. */
int finish_output(void);

/* Why a function failed and what to do about it, ready for message("%s"). */
struct spoor_error {
	char text[4096];
};

/* Fills @error and returns -1. */
__printf(2, 3) int spoor_fail(struct spoor_error *error, const char *format, ...);
/* Adds to its text and returns -1. */
__printf(2, 3) int spoor_fail_more(struct spoor_error *error, const char *format, ...);

#endif
