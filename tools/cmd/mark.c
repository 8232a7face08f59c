// SPDX-License-Identifier: GPL-2.0
/* spoor mark: a note on the timeline. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/catalog/device.h"
#include "tools/cmd/commands.h"

static const char usage[] =
	"Usage: spoor mark TEXT...\n"
	"Put a note, as the event 'mark', in every trace that is being recorded.\n"
	"Several arguments are joined by spaces. A program can write() to " SPOOR_DEVICE
	" instead.\n";

static void join(char text[SPOOR_MARK_MAX + 1], char **words)
{
	size_t length = 0;

	for (char **word = words; *word; word++)
		length += strlen(*word) + (word != words);
	if (length > SPOOR_MARK_MAX)
		die("this mark has %zu bytes, and the limit is %d; shorten it or make several",
		    length, SPOOR_MARK_MAX);
	if (!length)
		die_usage("mark", "a mark needs some text");
	for (char **word = words; *word; word++)
		text = stpcpy(stpcpy(text, word != words ? " " : ""), *word);
}

int cmd_mark(int argc, char **argv)
{
	char text[SPOOR_MARK_MAX + 1];
	int fd, ret;

	/* There are no other options, so text may begin with a dash. */
	if (argc == 2 && (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h"))) {
		fputs(usage, stdout);
		return finish_output();
	}
	join(text, argv + 1 + (argc > 1 && !strcmp(argv[1], "--")));

	fd = spoor_open_marks();
	if (!spoor_module_is_loaded())
		die("the module is not loaded, so nothing is being recorded; start 'spoor record' first");
	if (fd == -EACCES)
		die("no permission to write to " SPOOR_DEVICE
		    "; use sudo, or let everybody make marks: chmod 622 " SPOOR_DEVICE);
	ret = fd < 0 ? fd : spoor_mark(fd, text);
	if (ret)
		die("cannot write to " SPOOR_DEVICE ": %s; try 'spoor status'", strerror(-ret));
	close(fd);
	return EXIT_SUCCESS;
}
