/* SPDX-License-Identifier: GPL-2.0 */
/* The terminal on standard output, as a screen of its own. Any exit or signal gives it back. */
#ifndef SPOOR_TOP_SCREEN_H
#define SPOOR_TOP_SCREEN_H

#include <stdbool.h>
#include <stddef.h>

/* With @takes_keys, standard input is read key by key, and not echoed. */
void screen_open(bool takes_keys);
void screen_close(void);

int screen_height(void);

/* Whether it must be drawn afresh, after a change of size or a stop. */
bool screen_is_stale(void);

/* Shows lines of safe text and colours, as far as they fit. */
void screen_draw(const char *text, size_t length);

bool screen_has_quit(void);

#endif
