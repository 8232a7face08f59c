/* SPDX-License-Identifier: GPL-2.0 */
/* The stretch of time that --from and --to select. */
#ifndef SPOOR_MODEL_WINDOW_H
#define SPOOR_MODEL_WINDOW_H

#include "tools/model/input.h"

#define WINDOW_HELP                                                                        \
	"      --from TIME        begin at a time of day (13:05:09.25), some time after\n" \
	"                         the start (1.5s), or before the end (-20ms)\n"           \
	"      --to TIME          end there\n"

struct window {
	const char *from_text, *to_text; /* as typed, or NULL */
	int64_t from, to;		 /* positions in the input, and both inside */
};

/* Turns the texts into positions in the open @input, or ends the program with @command's usage. */
void window_resolve(struct window *window, const char *command, const struct input *input);

#endif
