// SPDX-License-Identifier: GPL-2.0
#include <getopt.h>
#include <stdlib.h>

#include "tools/cmd/read_commands.h"
#include "tools/common/format.h"
#include "tools/explain/explain.h"

static const char help[] =
	"Usage: spoor explain [OPTION...] DIR\n"
	"Say why a call or a thread was slow, by following what it waited for.\n"
	"With no option, explain what triggered the snapshot, or else the slowest call of a\n"
	"probed function, or else the worst stall.\n"
	"\n"
	"      --function NAME    the slowest call of this function, which -k or -u has probed\n"
	"  -t, --thread LIST      the worst stall of these threads, by id or name; with --from\n"
	"                         or --to, all that one thread did in that time\n"
	"  -p, --pid LIST         the same for the threads of these processes\n" WINDOW_HELP
	"      --json             write JSON\n"
	"      --html             write one self-contained page, with a lane for each thread\n"
	"  -o, --output FILE      write there; a name that ends in .html or .json picks the form\n"
	"      --color WHEN       auto, always or never\n"
	"  -h, --help             show this help\n";

static const struct option options[] = {
	{ "thread", required_argument, NULL, 't' },   { "pid", required_argument, NULL, 'p' },
	{ "function", required_argument, NULL, 'N' }, { "from", required_argument, NULL, 'F' },
	{ "to", required_argument, NULL, 'T' },	      { "json", no_argument, NULL, 'J' },
	{ "html", no_argument, NULL, 'H' },	      { "output", required_argument, NULL, 'o' },
	{ "color", required_argument, NULL, 'C' },    { "colour", required_argument, NULL, 'C' },
	{ "help", no_argument, NULL, 'h' },	      {},
};

int explain_main(int argc, char **argv)
{
	static struct explain_request request;
	const char *color = NULL;
	int option;

	while ((option = getopt_long(argc, argv, ":t:p:o:h", options, NULL)) != -1) {
		switch (option) {
		case 't':
			choice_add_threads(&request.threads, "explain", optarg);
			break;
		case 'p':
			choice_add_processes(&request.threads, "explain", optarg);
			break;
		case 'N':
			request.function = optarg;
			break;
		case 'F':
			request.window.from_text = optarg;
			break;
		case 'T':
			request.window.to_text = optarg;
			break;
		case 'J':
		case 'H':
			form_choose(&request.form, "explain",
				    option == 'J' ? OUTPUT_JSON : OUTPUT_HTML);
			break;
		case 'o':
			request.output = optarg;
			break;
		case 'C':
			color = optarg;
			break;
		case 'h':
			fputs(help, stdout);
			return finish_reading();
		default:
			die_option("explain", option, options, argv);
		}
	}
	if (optind == argc)
		die_usage("explain", "name the directory of a trace");
	if (!strcmp(argv[optind], "-"))
		die_usage("explain",
			  "a pipe cannot be read twice; keep it with 'spoor receive DIR' first");
	form_settle(&request.form, "explain", request.output, argv + optind);
	request.color = wants_color("explain", color ?: request.output ? "never" : NULL);
	return explain_trace(&request, argv + optind);
}
