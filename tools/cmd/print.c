// SPDX-License-Identifier: GPL-2.0
#include <getopt.h>
#include <limits.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/cmd/read_commands.h"
#include "tools/common/format.h"
#include "tools/print/line.h"
#include "tools/model/selection.h"
#include "tools/model/window.h"

static const char help[] =
	"Usage: spoor print [OPTION...] DIR...\n"
	"Print the events of one or more traces, merged by time. The gap on each line is the\n"
	"time since the line above; a system call's own duration follows 'took' on its exit.\n"
	"\n"
	"  -e, --event PATTERNS   only these events: sched_switch, 'irq:*', openat, '!softirq*'\n"
	"  -s, --syscall PATTERNS only these system calls, besides any events of -e\n"
	"      --failed           only the exits of system calls that failed\n"
	"  -t, --thread LIST      only these threads, by id or name, with their wake-ups\n"
	"  -p, --pid LIST         only the threads of these processes\n"
	"  -C, --cpus LIST        only these CPUs\n" WINDOW_HELP
	"      --state            also the threads, files and devices at the start\n"
	"      --json             one JSON object on a line for each event\n"
	"      --color WHEN       auto, always or never\n"
	"  -h, --help             show this help\n";

enum {
	FAILED = 256,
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
	{ "help", no_argument, NULL, 'h' },	     {},
};

struct request {
	struct selection selection;
	struct window window;
	bool json, color;
};

static void take_option(struct request *request, int option, char **argv)
{
	struct selection *selection = &request->selection;

	switch (option) {
	case 'e':
	case 's':
		selection_add_events(selection, optarg, option == 's');
		break;
	case 't':
		selection_add_threads(selection, optarg);
		break;
	case 'p':
		selection_add_numbers(&selection->pids, "--pid", optarg, INT_MAX);
		break;
	case 'C':
		selection_add_numbers(&selection->cpus, "--cpus", optarg, MAX_CPUS - 1);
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
		request->json = true;
		break;
	case COLOR:
		request->color = wants_color("print", optarg);
		break;
	case 'h':
		fputs(help, stdout);
		exit(finish_reading());
	default:
		die_option("print", option, argv);
	}
}

/* Of @last, only the times and the machine may be used. */
static void print_event(const struct request *request, const struct event *event,
			const struct event *last)
{
	int64_t gap = last->machine ? event->date - last->date : 0, step = 0;

	if (event->machine == last->machine) {
		step = gap - (event->time - last->time);
		gap -= step;
	}
	if (request->json) {
		line_put_json(event, MAX(gap, 0));
		return;
	}
	if (step)
		line_put_step(step);
	if (step || !last->machine)
		line_put_heading(event->date, request->color);
	line_put_text(event, MAX(gap, 0), request->color);
}

static void print_events(const struct request *request, struct input *input)
{
	bool goes_back = input->stepped && input->nr_sources > 1;
	const struct event *event;
	struct event last = {};

	while (!ferror(stdout) && (event = input_next(input))) {
		int64_t position = input_position(input, event);

		if (position > request->window.to && !goes_back)
			break;
		if (position < request->window.from || position > request->window.to ||
		    !selection_takes(&request->selection, event))
			continue;
		print_event(request, event, &last);
		last = *event;
	}
}

int print_main(int argc, char **argv)
{
	static char buffer[64 << 10];
	static struct request request;
	static struct input input;
	struct stat output;
	int option, status;

	request.color = wants_color("print", NULL);
	while ((option = getopt_long(argc, argv, ":e:s:t:p:C:h", options, NULL)) != -1)
		take_option(&request, option, argv);
	if (optind == argc)
		die_usage("print", "name the directory of a trace");

	input_open(&input, argv + optind, false);
	window_resolve(&request.window, "print", &input);
	selection_check(&request.selection, &input);
	/* On a terminal or in a pager, the lines are their own sign of progress. */
	input.show_progress &= !fstat(STDOUT_FILENO, &output) && S_ISREG(output.st_mode);
	if (!isatty(STDOUT_FILENO))
		setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));
	__fsetlocking(stdout, FSETLOCKING_BYCALLER);

	print_events(&request, &input);
	status = finish_reading();
	input_close(&input);
	return status;
}
