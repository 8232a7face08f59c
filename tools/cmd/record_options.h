/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_CMD_RECORD_OPTIONS_H
#define SPOOR_CMD_RECORD_OPTIONS_H

#include <getopt.h>

#include "tools/record/options.h"

/* The value of the first long option that a command has for itself. */
#define OPT_OF_COMMAND 512

#define LIVE_HELP                                                                                   \
	"  -o, --output DIR   keep the trace as well\n"                                             \
	"  -h, --help         show this\n"                                                          \
	"\n"                                                                                        \
	"The other options are those of 'spoor record --help', such as -e, -s, -k, -F and -w for\n" \
	"events, -f for a filter, and -a, -p and --cgroup for the scope. The standard output of\n"  \
	"COMMAND goes to standard error.\n"

/**
 * struct recording_command - what a command adds to the options of "spoor record"
 * @usage: its help
 * @options: its own, which end with an empty one; or NULL
 * @take_option: is given each of those, with its value in optarg
 * @imply: adds to what the user has asked for; or NULL
 */
struct recording_command {
	const char *usage;
	const struct option *options;
	void (*take_option)(int option);
	void (*imply)(struct record_options *options);
};

/* Fills in and completes @options, which options_init() has begun, or exits with a message. */
void parse_record_options(struct record_options *options, const struct recording_command *command,
			  int argc, char **argv);

#endif
