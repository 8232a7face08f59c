/* SPDX-License-Identifier: GPL-2.0 */
/* What spoor's pages share. They run no script and fetch nothing. */
#ifndef SPOOR_COMMON_HTML_H
#define SPOOR_COMMON_HTML_H

#include <stdio.h>

/* Writes anybody's bytes so that they stay text, in an element or an attribute. */
void put_html(FILE *out, const char *text);
/* The same between two pieces of markup. */
void put_element(FILE *out, const char *opening, const char *text, const char *closing);

/* Begins the page of "spoor @command @path". The caller closes its header. */
void html_begin(FILE *out, const char *command, const char *path, const char *heading);

#endif
