// SPDX-License-Identifier: GPL-2.0
/* The commands that read traces. They are apart so that the recorder needs no libbabeltrace2. */
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

#include "tools/common/message.h"
#include "tools/read/commands.h"

static const struct {
	const char *name;
	int (*main)(int argc, char **argv);
} commands[] = {
	{ "print", print_main },
	{ "report", report_main },
	{ "export", export_main },
};

/* Every stream is open at once, and a large machine has more of them than the usual limit. */
static void allow_many_files(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

int main(int argc, char **argv)
{
	setlocale(LC_CTYPE, "");
	tzset();
	signal(SIGPIPE, SIG_IGN);
	allow_many_files();
	for (size_t i = 0; argc > 1 && i < ARRAY_SIZE(commands); i++)
		if (!strcmp(argv[1], commands[i].name))
			return commands[i].main(argc - 1, argv + 1);
	die_usage("", "this program serves 'spoor print', 'spoor report' and 'spoor export'");
}
