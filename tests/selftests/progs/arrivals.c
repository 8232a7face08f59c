// SPDX-License-Identifier: GPL-2.0
/* Copies JSON objects, one to a line, and gives each the member "arrived_ns": when it was read. */
#include <stdio.h>
#include <time.h>

int main(void)
{
	char line[BUFSIZ];

	while (fgets(line, sizeof(line), stdin)) {
		struct timespec now;

		clock_gettime(CLOCK_MONOTONIC, &now);
		printf("{\"arrived_ns\":%lld,%s", now.tv_sec * 1000000000LL + now.tv_nsec,
		       line + 1);
		fflush(stdout);
	}
	return 0;
}
