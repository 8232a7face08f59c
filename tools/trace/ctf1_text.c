// SPDX-License-Identifier: GPL-2.0
/* The text of CTF 1.8 metadata, in memory. */
#include <stdlib.h>

#include "tools/common/message.h"
#include "tools/common/text.h"
#include "tools/trace/ctf1_text.h"

void ctf_text_open(struct ctf_text *text)
{
	text->file = open_memstream(&text->data, &text->length);
	if (!text->file)
		die("out of memory");
}

void ctf_text_sync(struct ctf_text *text)
{
	if (fflush(text->file) || ferror(text->file))
		die("out of memory");
}

/* @text->data stays, for the caller to free. */
void ctf_text_close(struct ctf_text *text)
{
	ctf_text_sync(text);
	fclose(text->file);
}

/* Readers disagree on numeric escapes, so a control character is spelt out as text. */
void ctf_put_escaped(FILE *out, const char *text)
{
	size_t length = strlen(text), size = 4 * length + 1;
	char *safe = safe_text(xcalloc(size, 1), size, text, length);

	for (const char *at = safe; *at; at++) {
		if (*at == '"' || *at == '\\')
			putc('\\', out);
		putc(*at, out);
	}
	free(safe);
}
