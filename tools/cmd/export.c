// SPDX-License-Identifier: GPL-2.0
#include <getopt.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/cmd/read_commands.h"
#include "tools/export/export.h"
#include "tools/common/format.h"

static const char help[] =
	"Usage: spoor export --to perfetto|lttng DIR -o OUT\n"
	"Convert a trace for another viewer.\n"
	"\n"
	"      --to perfetto      one protobuf file, for Perfetto's viewer and trace_processor\n"
	"      --to lttng         a directory of CTF in LTTng's names and values, for Trace\n"
	"                         Compass and lttng-analyses\n"
	"  -o, --output OUT       the file, or - for standard output; or a new directory\n"
	"  -h, --help             show this help\n";

static const struct option options[] = {
	{ "to", required_argument, NULL, 't' },
	{ "output", required_argument, NULL, 'o' },
	{ "help", no_argument, NULL, 'h' },
	{},
};

int export_main(int argc, char **argv)
{
	const char *form = NULL, *output = NULL;
	bool perfetto;
	int option;

	while ((option = getopt_long(argc, argv, ":o:h", options, NULL)) != -1) {
		switch (option) {
		case 't':
			form = optarg;
			break;
		case 'o':
			output = optarg;
			break;
		case 'h':
			fputs(help, stdout);
			return finish_reading();
		default:
			die_option("export", option, argv);
		}
	}
	if (!form || (strcasecmp(form, "perfetto") && strcasecmp(form, "lttng")))
		die_usage("export", "choose '--to perfetto' or '--to lttng'");
	if (optind == argc)
		die_usage("export", "name the directory of a trace");
	if (!strcmp(argv[optind], "-"))
		die_usage("export",
			  "a pipe cannot be exported; keep it with 'spoor receive DIR' first");
	perfetto = !strcasecmp(form, "perfetto");
	if (!output || (!strcmp(output, "-") && (!perfetto || isatty(STDOUT_FILENO))))
		die_usage("export", "name the %s to write with -o",
			  perfetto ? "file" : "directory");
	return (perfetto ? export_perfetto : export_lttng)(argv + optind, output);
}
