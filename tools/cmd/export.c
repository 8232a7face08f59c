// SPDX-License-Identifier: GPL-2.0
#include <getopt.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/cmd/read_commands.h"
#include "tools/export/export.h"
#include "tools/common/format.h"

static const char help[] =
	"Usage: spoor export --to perfetto|lttng|folded|pprof DIR -o OUT\n"
	"Convert a trace for another viewer.\n"
	"\n"
	"      --to perfetto      one protobuf file, for Perfetto's viewer and trace_processor\n"
	"      --to lttng         a directory of CTF in LTTng's names and values, for Trace\n"
	"                         Compass and lttng-analyses\n"
	"      --to folded        stacks, one to a line, for flame graph tools\n"
	"      --to pprof         stacks, for 'go tool pprof'\n"
	"      --what WHAT        samples or waits: which stacks folded and pprof add up\n"
	"  -o, --output OUT       the file, or - for standard output; or a new directory\n"
	"  -h, --help             show this help\n";

static const struct option options[] = {
	{ "to", required_argument, NULL, 't' },
	{ "what", required_argument, NULL, 'w' },
	{ "output", required_argument, NULL, 'o' },
	{ "help", no_argument, NULL, 'h' },
	{},
};

static const struct export_form {
	const char *name;
	int (*export)(const struct export_request *request);
	bool is_directory, is_text, is_profile;
} forms[] = {
	{ "perfetto", export_perfetto },
	{ "lttng", export_lttng, .is_directory = true },
	{ "folded", export_folded, .is_text = true, .is_profile = true },
	{ "pprof", export_pprof, .is_profile = true },
};

static const struct export_form *find_form(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(forms); i++)
		if (!strcasecmp(name, forms[i].name))
			return &forms[i];
	die_usage("export", "choose '--to perfetto', '--to lttng', '--to folded' or '--to pprof'");
}

int export_main(int argc, char **argv)
{
	const char *to = "", *what = NULL, *output = NULL;
	const struct export_form *form;
	int option;

	while ((option = getopt_long(argc, argv, ":o:h", options, NULL)) != -1) {
		switch (option) {
		case 't':
			to = optarg;
			break;
		case 'w':
			what = optarg;
			break;
		case 'o':
			output = optarg;
			break;
		case 'h':
			fputs(help, stdout);
			return finish_reading();
		default:
			die_option("export", option, options, argv);
		}
	}
	form = find_form(to);
	if (what && !form->is_profile)
		die_usage("export", "--what is for '--to folded' and '--to pprof'");
	if (what && strcasecmp(what, "samples") && strcasecmp(what, "waits"))
		die_usage("export", "there is no '--what %s'; choose samples or waits", what);
	if (optind == argc)
		die_usage("export", "name the directory of a trace");
	if (!strcmp(argv[optind], "-"))
		die_usage("export",
			  "a pipe cannot be exported; keep it with 'spoor receive DIR' first");
	if (!output && form->is_text)
		output = "-";
	if (!output || (!strcmp(output, "-") &&
			(form->is_directory || (!form->is_text && isatty(STDOUT_FILENO)))))
		die_usage("export", "name the %s to write with -o",
			  form->is_directory ? "directory" : "file");
	return form->export(&(struct export_request){ argv + optind, output,
						      what && !strcasecmp(what, "waits") });
}
