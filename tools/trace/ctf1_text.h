/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_TRACE_CTF1_TEXT_H
#define SPOOR_TRACE_CTF1_TEXT_H

#include <stdio.h>

/* Text that grows. @data and @length are good after ctf_text_sync(). */
struct ctf_text {
	FILE *file;
	char *data;
	size_t length;
};

void ctf_text_open(struct ctf_text *text);
void ctf_text_sync(struct ctf_text *text);
void ctf_text_close(struct ctf_text *text);

/* Writes @text as the inside of a string literal. */
void ctf_put_escaped(FILE *out, const char *text);

#endif
