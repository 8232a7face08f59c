// SPDX-License-Identifier: GPL-2.0
/* spoor receive: the other end of "spoor record -o -". */
#include <fcntl.h>
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/common/message.h"
#include "tools/cmd/commands.h"
#include "tools/trace/receiver.h"

static const char usage[] =
	"Usage: spoor receive DIR\n"
	"Write into DIR, which is new or empty, what \"spoor record -o -\" sends to standard input:\n"
	"\n"
	"  spoor record -o - | ssh HOST spoor receive DIR\n";

static int dev_null;

/* To the receiver this is a cut connection, from which it leaves a readable trace. */
static void cut_input(int number)
{
	dup2(dev_null, STDIN_FILENO);
}

/*
 * Ctrl-C reaches both ends of a local pipeline, and the recorder still has its
 * last packets to send. So the first SIGINT is let pass.
 */
static void interrupt(int number)
{
	signal(SIGINT, cut_input);
}

static void handle_unless_ignored(int number, void (*handler)(int))
{
	if (signal(number, handler) == SIG_IGN)
		signal(number, SIG_IGN);
}

int cmd_receive(int argc, char **argv)
{
	take_only_help("receive", usage, argc, argv);
	if (argc - optind != 1)
		die_usage("receive", "name one directory to receive into");
	if (isatty(STDIN_FILENO))
		die_usage("receive",
			  "standard input is a terminal; pipe \"spoor record -o -\" to it");

	dev_null = open("/dev/null", O_RDONLY | O_CLOEXEC);
	if (dev_null < 0)
		die("cannot open /dev/null: %m");
	handle_unless_ignored(SIGINT, interrupt);
	handle_unless_ignored(SIGTERM, cut_input);
	handle_unless_ignored(SIGHUP, cut_input);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	return receive_frames(STDIN_FILENO, argv[optind]) ? EXIT_SUCCESS : EXIT_FAILURE;
}
