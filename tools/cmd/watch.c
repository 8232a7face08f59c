// SPDX-License-Identifier: GPL-2.0
#include "tools/cmd/read_commands.h"
#include "tools/cmd/record_options.h"
#include "tools/common/format.h"
#include "tools/print/print.h"
#include "tools/record/record.h"

static const char usage[] =
	"Usage: spoor watch [OPTION...] [-- COMMAND...]\n"
	"Print kernel events as they happen, until COMMAND ends or Ctrl-C.\n"
	"\n"
	"  spoor watch -s openat,execve                    every open and exec on the machine\n"
	"  spoor watch -s '*' -f 'duration > 10ms' -p 42   one server's slow calls\n"
	"\n"
	"      --no-calls     a line for each entry and exit, and not one for each call\n"
	"      --json         one JSON object on a line for each event\n"
	"      --color WHEN   auto, always or never\n" LIVE_HELP;

enum {
	NO_CALLS = OPT_OF_COMMAND,
	JSON,
	COLOR
};

static const struct option own_options[] = {
	{ "no-calls", no_argument, NULL, NO_CALLS },
	{ "json", no_argument, NULL, JSON },
	{ "color", required_argument, NULL, COLOR },
	{ "colour", required_argument, NULL, COLOR },
	{},
};

static struct print_request request = { .calls = true };

static void take_option(int option)
{
	if (option == NO_CALLS)
		request.calls = false;
	else if (option == JSON)
		request.printer.json = true;
	else
		request.printer.color = wants_color("watch", optarg);
}

static int show(int input)
{
	return print_live(&request, input);
}

int watch_main(int argc, char **argv)
{
	static const struct recording_command command = { usage, own_options, take_option };
	static struct record_options options;

	request.printer.color = wants_color("watch", NULL);
	options_init(&options, "watch", true);
	parse_record_options(&options, &command, argc, argv);
	/* With more channels, one's hidden copy of a call could stand in for another's. */
	options.channels->implies_names = options.nr_channels == 1;
	return record_run(&options, show);
}
