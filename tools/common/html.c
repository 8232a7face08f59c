// SPDX-License-Identifier: GPL-2.0
#include "tools/common/format.h"
#include "tools/common/html.h"

static const char page_style[] = {
#include "page.css.h"
};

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

void put_element(FILE *out, const char *opening, const char *text, const char *closing)
{
	fputs(opening, out);
	put_html(out, text);
	fputs(closing, out);
}

void html_begin(FILE *out, const char *command, const char *path, const char *heading)
{
	fputs("<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
	      "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
	      "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n",
	      out);
	put_element(out, "<title>", path, "");
	fprintf(out, " - spoor %s</title>\n<style>%s</style>\n<header><p class=brand>spoor %s</p>",
		command, page_style, command);
	put_element(out, "<h1>", heading, "</h1>\n");
}
