// SPDX-License-Identifier: GPL-2.0
/* The commands that read traces. They are apart so that the recorder needs no libbabeltrace2. */
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>

#include "tools/common/message.h"
#include "tools/cmd/read_commands.h"

static const struct {
	const char *name;
	int (*main)(int argc, char **argv);
	bool records; /* it may run a command, which must inherit nothing of ours */
} commands[] = {
	{ "print", print_main },     { "report", report_main },	    { "explain", explain_main },
	{ "export", export_main },   { "watch", watch_main, true }, { "top", top_main, true },
	{ "recover", recover_main },
};

int main(int argc, char **argv)
{
	occupy_standard_descriptors();
	setlocale(LC_CTYPE, "");
	tzset();
	for (size_t i = 0; argc > 1 && i < ARRAY_SIZE(commands); i++) {
		if (strcmp(argv[1], commands[i].name))
			continue;
		if (commands[i].records) {
			prctl(PR_SET_NAME, "spoor");
		} else {
			signal(SIGPIPE, SIG_IGN);
			/* Every stream is open at once, and a large machine has very many. */
			raise_file_limit();
		}
		return commands[i].main(argc - 1, argv + 1);
	}
	die_usage("",
		  "this program serves the commands of spoor that read events; run spoor itself");
}
