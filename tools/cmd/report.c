// SPDX-License-Identifier: GPL-2.0
#include <getopt.h>
#include <stdlib.h>

#include "tools/cmd/read_commands.h"
#include "tools/common/format.h"
#include "tools/report/report.h"

static const char help[] =
	"Usage: spoor report [OPTION...] DIR\n"
	"Sum a trace up: CPU time, a profile, waits, processes, system calls, files, input and\n"
	"output, wake-up latency, interrupts, block devices and probed functions.\n"
	"With - for DIR, read what 'spoor record -o -' sends to standard input.\n"
	"\n"
	"      --html             write one self-contained page, with a timeline\n"
	"      --json             write JSON\n"
	"  -o, --output FILE      write there; a name that ends in .html or .json picks the form\n"
	"      --only SECTIONS    of cpu, profile, waits, processes, syscalls, files, io,\n"
	"                         wakeups, interrupts, block, events and functions\n"
	"  -t, --thread LIST      only these threads, by id or name\n"
	"  -p, --pid LIST         only the threads of these processes\n"
	"      --top N            rows of each table, or 'all' (default 10; in JSON, all)\n" WINDOW_HELP
	"      --color WHEN       auto, always or never\n"
	"  -h, --help             show this help\n";

enum {
	HTML = 256,
	JSON,
	ONLY,
	TOP,
	FROM,
	TO,
	COLOR
};

static const struct option options[] = {
	{ "html", no_argument, NULL, HTML },
	{ "json", no_argument, NULL, JSON },
	{ "output", required_argument, NULL, 'o' },
	{ "only", required_argument, NULL, ONLY },
	{ "thread", required_argument, NULL, 't' },
	{ "pid", required_argument, NULL, 'p' },
	{ "top", required_argument, NULL, TOP },
	{ "from", required_argument, NULL, FROM },
	{ "to", required_argument, NULL, TO },
	{ "color", required_argument, NULL, COLOR },
	{ "colour", required_argument, NULL, COLOR },
	{ "help", no_argument, NULL, 'h' },
	{},
};

static void take_sections(struct report_request *request, char *list)
{
	const char *word;

	while ((word = next_word(&list))) {
		if (!report_add_section(request, word))
			die_usage(
				"report",
				"there is no section '%s'; there are functions, cpu, profile, waits, processes, syscalls, files, io, wakeups, interrupts, block and events",
				word);
	}
}

static void take_option(struct report_request *request, int option, char **argv)
{
	switch (option) {
	case HTML:
		form_choose(&request->form, "report", OUTPUT_HTML);
		break;
	case JSON:
		form_choose(&request->form, "report", OUTPUT_JSON);
		break;
	case 'o':
		request->output = optarg;
		break;
	case ONLY:
		take_sections(request, optarg);
		break;
	case 't':
		choice_add_threads(&request->threads, "report", optarg);
		break;
	case 'p':
		choice_add_processes(&request->threads, "report", optarg);
		break;
	case TOP:
		report_set_top(request, "report", optarg);
		break;
	case FROM:
		request->window.from_text = optarg;
		break;
	case TO:
		request->window.to_text = optarg;
		break;
	case COLOR:
		request->color = optarg;
		wants_color("report", optarg);
		break;
	case 'h':
		fputs(help, stdout);
		exit(finish_reading());
	default:
		die_option("report", option, options, argv);
	}
}

static void parse_arguments(struct report_request *request, int argc, char **argv)
{
	int option;

	while ((option = getopt_long(argc, argv, ":o:t:p:h", options, NULL)) != -1)
		take_option(request, option, argv);
	if (optind == argc)
		die_usage("report", "name the directory of a trace");
	form_settle(&request->form, "report", request->output, argv + optind);
	if (request->output && !request->color)
		request->color = "never";
	request->top = request->top ?: request->form == OUTPUT_JSON ? SIZE_MAX : DEFAULT_TOP;
}

int report_main(int argc, char **argv)
{
	static struct report_request request;

	parse_arguments(&request, argc, argv);
	return report_trace(&request, argv + optind);
}
