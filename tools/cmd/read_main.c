// SPDX-License-Identifier: GPL-2.0
/* The commands that read traces. They are apart so that the recorder needs no libbabeltrace2. */
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "tools/common/message.h"
#include "tools/cmd/read_commands.h"

static const struct {
	const char *name;
	int (*main)(int argc, char **argv);
} commands[] = {
	{ "print", print_main },
	{ "report", report_main },
	{ "explain", explain_main },
	{ "export", export_main },
};

int main(int argc, char **argv)
{
	setlocale(LC_CTYPE, "");
	tzset();
	signal(SIGPIPE, SIG_IGN);
	/* Every stream is open at once, and a large machine has more of them than the usual limit. */
	raise_file_limit();
	for (size_t i = 0; argc > 1 && i < ARRAY_SIZE(commands); i++)
		if (!strcmp(argv[1], commands[i].name))
			return commands[i].main(argc - 1, argv + 1);
	die_usage(
		"",
		"this program serves 'spoor print', 'spoor report', 'spoor explain' and 'spoor export'");
}
