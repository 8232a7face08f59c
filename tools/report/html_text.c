// SPDX-License-Identifier: GPL-2.0
#include "tools/common/format.h"
#include "tools/report/html_text.h"

void put_html(FILE *out, const char *text)
{
	static struct scratch scratch;

	put_text(scratch_begin(&scratch), text);
	for (text = scratch_end(&scratch); *text; text++) {
		if (strchr("<>&\"'", *text))
			fprintf(out, "&#%d;", *text);
		else
			putc(*text, out);
	}
}
