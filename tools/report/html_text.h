/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_REPORT_HTML_TEXT_H
#define SPOOR_REPORT_HTML_TEXT_H

#include <stdio.h>

/**
 * put_html() - write anybody's bytes so that they stay text, in an element or an attribute
 * @out: where
 * @text: the bytes
 */
void put_html(FILE *out, const char *text);

#endif
