// SPDX-License-Identifier: GPL-2.0
/* Make numbered calls: COUNT of them, or until SIGTERM if it is 0, and then print how many. */
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "numbered.h"

static volatile sig_atomic_t stopped;

static void stop(int signal)
{
	stopped = 1;
}

static void pin(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set)) {
		perror("numbered: cannot run on that CPU");
		exit(1);
	}
}

static int usage_error(void)
{
	fputs("usage: numbered [-c CPU] [-f FIRST] [-w WRITER] [-p MICROSECONDS [-b BURST]] COUNT\n",
	      stderr);
	return 2;
}

int main(int argc, char **argv)
{
	long first = 0, pause_us = 0, burst = 1, count, made = 0;
	int option, writer = 0;

	while ((option = getopt(argc, argv, "b:c:f:p:w:")) != -1) {
		if (option == 'b')
			burst = atol(optarg);
		else if (option == 'c')
			pin(atoi(optarg));
		else if (option == 'f')
			first = atol(optarg);
		else if (option == 'p')
			pause_us = atol(optarg);
		else if (option == 'w')
			writer = atoi(optarg);
		else
			return usage_error();
	}
	if (optind != argc - 1 || burst < 1)
		return usage_error();
	count = atol(argv[optind]);
	if (!count)
		signal(SIGTERM, stop);

	while (count ? made < count : !stopped) {
		numbered_call(writer, first + made++);
		if (pause_us && made % burst == 0)
			usleep(pause_us);
	}
	if (!count)
		printf("%ld\n", made);
	return 0;
}
