// SPDX-License-Identifier: GPL-2.0
/* The spoor command. Those that read traces are another program, so this one stays small. */
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/common/message.h"
#include "tools/common/text.h"
#include "tools/cmd/commands.h"
#include "version.h"

#define READER "spoor-read"

static int run_reader(int argc, char **argv)
{
	static const char *const places[] = { ".", "../libexec/spoor" };
	const char **arguments = xcalloc(argc + 2, sizeof(*arguments));
	char self[PATH_MAX] = "";
	const char *home;

	if (readlink("/proc/self/exe", self, sizeof(self) - 1) < 0)
		die("cannot find " READER ", which lies beside this program: /proc/self/exe: %m");
	home = dirname(self);
	arguments[0] = READER;
	memcpy(arguments + 1, argv, argc * sizeof(*argv));

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		char *path = xasprintf("%s/%s/" READER, home, places[i]);

		execv(path, (char *const *)arguments);
		if (errno != ENOENT)
			die("cannot run %s: %m", path);
		free(path);
	}
	die("'spoor %s' needs the program " READER ", which is not installed\n"
	    "Install the package spoor-read, or run 'make tools' with libbabeltrace2-dev and libkdumpfile-dev installed.",
	    argv[0]);
}

static const struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
} commands[] = {
	{ "list", cmd_list, "show the events that this kernel has" },
	{ "record", cmd_record, "record a trace" },
	{ "watch", run_reader, "print events as they happen" },
	{ "top", run_reader, "sum up each second as it passes" },
	{ "snapshot", cmd_snapshot, "have a flight recorder write out what it holds" },
	{ "mark", cmd_mark, "put a note in the traces being recorded" },
	{ "status", cmd_status, "say whether tracing works here, and if not, what to do" },
	{ "repair", cmd_repair, "make a trace readable after its recorder was killed" },
	{ "recover", run_reader, "make a trace from the memory dump of a crashed machine" },
	{ "receive", cmd_receive, "store what 'spoor record -o -' sends" },
	{ "print", run_reader, "print a trace's events" },
	{ "report", run_reader, "sum up a trace" },
	{ "explain", run_reader, "say why a call or a thread was slow" },
	{ "export", run_reader, "convert a trace for Perfetto, pprof or another viewer" },
};

static void usage(FILE *out)
{
	fputs("Usage: spoor COMMAND [ARGUMENT...]\n"
	      "Trace the Linux kernel.\n\n",
	      out);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(out, "  %-10s%s\n", commands[i].name, commands[i].summary);
	fputs("\n"
	      "  spoor record -o trace -- make     record a command and all that it starts\n"
	      "  spoor report trace                see where its time went\n\n"
	      "'spoor COMMAND --help' describes a command, and 'spoor --version' gives the release.\n",
	      out);
}

static const struct command *find_command(const char *name)
{
	struct suggestion suggestion = { name };

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (!strcmp(commands[i].name, name))
			return &commands[i];
		suggest(&suggestion, commands[i].name);
	}
	if (suggestion.best)
		die_usage("", "there is no command '%s'; did you mean '%s'?", name,
			  suggestion.best);
	die_usage("", *name == '-' ? "a command must come before '%s'" : "there is no command '%s'",
		  name);
}

int main(int argc, char **argv)
{
	occupy_standard_descriptors();
	if (argc < 2) {
		usage(stderr);
		return EXIT_USAGE;
	}
	if (!strcmp(argv[1], "--version") || !strcmp(argv[1], "-V") ||
	    !strcmp(argv[1], "version")) {
		puts("spoor " SPOOR_VERSION);
		return finish_output();
	}
	if (strcmp(argv[1], "--help") && strcmp(argv[1], "-h") && strcmp(argv[1], "help"))
		return find_command(argv[1])->run(argc - 1, argv + 1);
	if (argc > 2)
		return find_command(argv[2])->run(2, (char *[]){ argv[2], "--help", NULL });
	usage(stdout);
	return finish_output();
}
