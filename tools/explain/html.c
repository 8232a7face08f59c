// SPDX-License-Identifier: GPL-2.0
/* An explanation as one page. */
#include <stdlib.h>

#include "tools/common/format.h"
#include "tools/common/html.h"
#include "tools/explain/lanes.h"
#include "tools/explain/outline.h"
#include "tools/explain/sentence.h"

#define MAX_SEGMENTS 60
#define INDENT_PX    20

static void put_figures(FILE *out, uint64_t ns, uint64_t whole)
{
	fprintf(out,
		"<td>%s<td class=left><span class=share><i style=\"width:%.1f%%\"></i></span>%u%%",
		DURATION(ns), 100.0 * ns / whole, percent_of(ns, whole));
}

static void put_path(FILE *out, const struct path *path)
{
	struct outline outline = outline_of(path, MAX_SEGMENTS);

	fputs("<section><h2>The critical path</h2><p class=note>Below each wait stands what the threads that it waited for did meanwhile. The way to the main cause is bold.</p>\n<table class=path>",
	      out);
	for (const struct outline_row *row = outline.rows; row < outline.rows + outline.count;
	     row++) {
		const char *detail;

		fputs(row->segment && leads_to_main(path, row->segment) ? "<tr class=main>" :
									  "<tr>",
		      out);
		put_figures(out, row->ns, path->root.ns);
		fprintf(out, "<td class=text><div style=\"margin-left:%dpx\">",
			MIN(row->depth, 20) * INDENT_PX);
		put_html(out, outline_text(path, row));
		detail = row->segment ? sentence_of_detail(path, row->segment) : NULL;
		if (detail)
			put_element(out, "<p class=note>", detail, "</p>");
		fputs("</div>\n", out);
	}
	fputs("</table></section>\n", out);
	free(outline.rows);
}

static void put_limits(FILE *out, const struct explanation *explanation)
{
	if (!explanation->nr_limits)
		return;
	fputs("<section><h2>What the trace does not show</h2><table class=path>", out);
	for (size_t i = 0; i < explanation->nr_limits; i++) {
		fputs("<tr>", out);
		put_figures(out, explanation->limits[i].ns, explanation->path.root.ns);
		put_element(out, "<td class=text>", sentence_of_limit(&explanation->limits[i]),
			    "\n");
	}
	fputs("</table></section>\n", out);
}

void explanation_put_html(FILE *out, const struct explanation *explanation)
{
	const struct machine *machine = explanation->history.machine;
	const char *usual;

	html_begin(out, "explain", explanation->trace, explanation->trace);
	put_element(out, "<p>", machine->hostname, " &middot; Linux ");
	put_element(out, "", machine->release, " &middot; ");
	fprintf(out, "%s, from %s on %.10s</p></header>\n<main>\n",
		sentence_of_choice(&explanation->stall), CLOCK(explanation->date),
		DATE(explanation->date));
	put_element(out, "<section id=cause><h2>", sentence_of_cause(explanation), "</h2>\n");
	put_element(out, "<p>", sentence_of_chain(explanation), "</p>\n");
	usual = sentence_of_usual(explanation);
	if (usual)
		put_element(out, "<p>", usual, "</p>\n");
	fputs("</section>\n", out);
	lanes_put_html(out, &explanation->path);
	put_path(out, &explanation->path);
	put_limits(out, explanation);
	fputs("</main>\n</html>\n", out);
}
