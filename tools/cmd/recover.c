// SPDX-License-Identifier: GPL-2.0
/* spoor recover: traces from the memory dump of a crashed machine. */
#include <fcntl.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/cmd/read_commands.h"
#include "tools/common/message.h"
#include "tools/recover/recover.h"
#include "tools/trace/files.h"

static const char usage[] =
	"Usage: spoor recover DUMP -o DIR\n"
	"Make a trace of each recording that was running when a machine crashed or hung.\n"
	"DUMP is /proc/vmcore, a dump from makedumpfile, QEMU or libvirt, or the directory in\n"
	"/var/crash that holds one.\n\n"
	"  -o, --output DIR  a new or empty directory for the trace\n";

/* kdump-tools keeps each dump in a directory of its own, beside the kernel's log. */
static char *find_dump(const char *path)
{
	char **names = list_names(AT_FDCWD, path), *found = NULL;

	if (!names)
		return xstrdup(path);
	for (char **name = names; *name; name++) {
		if (!like(*name, "@(dump|vmcore)?(.+([0-9])|-incomplete)"))
			continue;
		if (found)
			die("%s holds several dumps; name one of them", path);
		found = xasprintf("%s/%s", path, *name);
	}
	if (!found)
		die("%s is a directory with no dump directly in it; name the dump's file", path);
	free_names(names);
	return found;
}

int recover_main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	const char *output = NULL;
	struct memory *memory;
	char *dump;
	bool whole;
	int option;

	while ((option = getopt_long(argc, argv, ":o:h", options, NULL)) != -1) {
		if (option == 'h') {
			fputs(usage, stdout);
			return finish_output();
		}
		if (option != 'o')
			die_option("recover", option, options, argv);
		output = optarg;
	}
	if (argc - optind != 1)
		die_usage("recover", "name one memory dump");
	if (!output || !*output || !strcmp(output, "-"))
		die_usage("recover", "name a directory for the trace with -o");

	dump = find_dump(argv[optind]);
	memory = kdump_memory_open(dump);
	whole = recover(memory, output);
	kdump_memory_close(memory);
	free(dump);
	return whole ? EXIT_SUCCESS : EXIT_FAILURE;
}
