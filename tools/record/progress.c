// SPDX-License-Identifier: GPL-2.0
/* The line of progress on a terminal. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#include "tools/common/parse.h"
#include "tools/record/recording.h"

/*
 * The line keeps to the right edge and leaves the cursor where it was, since a
 * command may be writing to the same terminal.
 */
#define AT_RIGHT_EDGE "\0337\033[999C\033[%dD%*s\0338"

static int shown;

/**
 * progress_wanted() - whether there is a terminal to show progress on
 * @recording: the recording
 *
 * Return: true if so.
 */
bool progress_wanted(const struct recording *recording)
{
	const char *type = getenv("TERM");

	return !recording->options.quiet && isatty(STDERR_FILENO) && strcmp(type ?: "", "dumb");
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
 * @recording: the recording
 */
void progress_show(const struct recording *recording)
{
	uint64_t seconds = (spoor_clock_now() - recording->started) / NSEC_PER_SEC;
	uint64_t events = 0, dropped = 0;
	char text[96];

	for_each_stream(stream, recording) {
		struct spoor_stream_status status = stream_status(stream);

		events += status.written;
		dropped += status.dropped;
	}
	snprintf(text, sizeof(text), "[%" PRIu64 " s, %" PRIu64 " events, %" PRIu64 " dropped]",
		 seconds, events, dropped);
	draw(text);
}

/**
 * progress_clear() - rub the line out, if it is there
 */
void progress_clear(void)
{
	draw("");
}
