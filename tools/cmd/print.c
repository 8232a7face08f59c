// SPDX-License-Identifier: GPL-2.0
#include <getopt.h>
#include <stdlib.h>

#include "tools/cmd/read_commands.h"
#include "tools/common/format.h"
#include "tools/print/print.h"

static const char help[] =
	"Usage: spoor print [OPTION...] DIR...\n"
	"Print the events of one or more traces, merged by time. The gap on each line is the\n"
	"time since the line above; a system call's own duration follows 'took' on its exit.\n"
	"With - for DIR, print what 'spoor record -o -' sends to standard input, as it comes.\n"
	"\n"
	"  -e, --event PATTERNS   only these events: sched_switch, irq, openat, '!softirq*', @FILE\n"
	"  -s, --syscall PATTERNS only these system calls, besides any events of -e\n"
	"  -f, --filter EXPR      only what passes a filter, as in record: 'duration > 10ms'\n"
	"      --failed           only the exits of system calls that failed\n"
	"  -t, --thread LIST      only these threads, by id or name, with their wake-ups\n"
	"  -p, --pid LIST         only the threads of these processes\n"
	"  -C, --cpus LIST        only these CPUs\n" WINDOW_HELP
	"      --state            also the threads, files and devices at the start\n"
	"      --calls            one line for each system call, with its arguments and result\n"
	"      --json             one JSON object on a line for each event\n"
	"      --color WHEN       auto, always or never\n"
	"  -h, --help             show this help\n";

enum {
	FAILED = 256,
	CALLS,
	FROM,
	TO,
	STATE,
	JSON,
	COLOR
};

static const struct option options[] = {
	{ "event", required_argument, NULL, 'e' },   { "syscall", required_argument, NULL, 's' },
	{ "failed", no_argument, NULL, FAILED },     { "thread", required_argument, NULL, 't' },
	{ "pid", required_argument, NULL, 'p' },     { "cpus", required_argument, NULL, 'C' },
	{ "from", required_argument, NULL, FROM },   { "to", required_argument, NULL, TO },
	{ "state", no_argument, NULL, STATE },	     { "json", no_argument, NULL, JSON },
	{ "color", required_argument, NULL, COLOR }, { "colour", required_argument, NULL, COLOR },
	{ "filter", required_argument, NULL, 'f' },  { "calls", no_argument, NULL, CALLS },
	{ "help", no_argument, NULL, 'h' },	     {},
};

static void take_option(struct print_request *request, int option, char **argv)
{
	struct selection *selection = &request->selection;

	switch (option) {
	case 'e':
	case 's':
		rules_add(&selection->events, optarg, option == 's');
		break;
	case 't':
		choice_add_threads(&selection->threads, "print", optarg);
		break;
	case 'p':
		choice_add_processes(&selection->threads, "print", optarg);
		break;
	case 'C':
		numbers_add(&selection->cpus, "print", "--cpus", optarg, MAX_CPUS - 1);
		break;
	case 'f':
		condition_add(&request->condition, optarg);
		break;
	case CALLS:
		request->calls = true;
		break;
	case FAILED:
		selection->failed = true;
		break;
	case STATE:
		selection->state = true;
		break;
	case FROM:
		request->window.from_text = optarg;
		break;
	case TO:
		request->window.to_text = optarg;
		break;
	case JSON:
		request->printer.json = true;
		break;
	case COLOR:
		request->printer.color = wants_color("print", optarg);
		break;
	case 'h':
		fputs(help, stdout);
		exit(finish_reading());
	default:
		die_option("print", option, options, argv);
	}
}

int print_main(int argc, char **argv)
{
	static struct print_request request;
	int option;

	request.printer.color = wants_color("print", NULL);
	while ((option = getopt_long(argc, argv, ":e:s:f:t:p:C:h", options, NULL)) != -1)
		take_option(&request, option, argv);
	if (optind == argc)
		die_usage("print", "name the directory of a trace");
	return print_traces(&request, argv + optind);
}
