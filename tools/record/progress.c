// SPDX-License-Identifier: GPL-2.0
/* The line of progress on a terminal. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#include "tools/common/parse.h"
#include "tools/record/progress.h"

/*
 * The line keeps to the right edge and leaves the cursor where it was, since a
 * command may be writing to the same terminal.
 */
#define AT_RIGHT_EDGE "\0337\033[999C\033[%dD%*s\0338"

static int shown;

/**
 * progress_can_show() - whether there is a terminal to show progress on
 *
 * Return: true if so.
 */
bool progress_can_show(void)
{
	const char *type = getenv("TERM");

	return isatty(STDERR_FILENO) && strcmp(type ?: "", "dumb");
}

/* Not from the background, and not over an editor or a pager. */
static bool terminal_is_free(void)
{
	struct termios modes;

	return tcgetpgrp(STDERR_FILENO) == getpgrp() && !tcgetattr(STDERR_FILENO, &modes) &&
	       modes.c_lflag & ICANON;
}

static void draw(const char *text)
{
	int length = strlen(text), width = length > shown ? length : shown;

	if (width && terminal_is_free())
		fprintf(stderr, AT_RIGHT_EDGE, width, width, text);
	shown = length;
}

/**
 * progress_show() - draw the line
 * @elapsed: nanoseconds since tracing began
 * @events: written to the rings so far
 * @dropped: so far
 */
void progress_show(uint64_t elapsed, uint64_t events, uint64_t dropped)
{
	uint64_t seconds = elapsed / NSEC_PER_SEC;
	char text[96];

	snprintf(text, sizeof(text), "[%" PRIu64 " s, %" PRIu64 " events, %" PRIu64 " dropped]",
		 seconds, events, dropped);
	draw(text);
}

/**
 * progress_clear() - erase the line, if it is there
 */
void progress_clear(void)
{
	draw("");
}
