// SPDX-License-Identifier: GPL-2.0
/* spoor repair: makes a trace readable after its recorder was killed. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/common/message.h"
#include "tools/cmd/commands.h"
#include "tools/trace/repair.h"

static const char usage[] =
	"Usage: spoor repair DIR\n"
	"Make a trace readable after its recorder was killed or its machine went down. Only whole\n"
	"packets stay in the streams of DIR and of its chunks and snapshots. Whatever else may hold\n"
	"events is saved beside each stream, in a hidden file.\n";

int cmd_repair(int argc, char **argv)
{
	struct repair_result result = {};

	take_only_help("repair", usage, argc, argv);
	if (argc - optind != 1)
		die_usage("repair", "name one directory to repair");

	repair_directory(argv[optind], &result);
	if (result.failed)
		return EXIT_FAILURE;
	if (!result.traces)
		die("%s holds no trace; name the directory that \"spoor record -o\" was given",
		    argv[optind]);
	if (!result.changes)
		message("%s is whole; nothing was changed", argv[optind]);
	return EXIT_SUCCESS;
}
