// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "tools/top/layout.h"
#include "tools/top/screen.h"
#include "tools/top/top.h"

/* How often the keys, the window's size and the pipe's reader are looked at. */
#define CHECK_PERIOD (NSEC_PER_SEC / 20)

/* A string's own newlines are escaped, so all that are left stand between members. */
static void put_json_line(const struct document *document)
{
	static struct scratch json;

	document_put_json(scratch_begin(&json), document);
	for (const char *at = scratch_end(&json); at < json.text + json.length; at++)
		if (*at != '\n')
			putchar_unlocked(*at);
}

static void append_intervals(const struct top_request *request, struct input *input)
{
	static struct document document;

	do {
		if (!report_read_interval(&request->report, input, CHECK_PERIOD, &document))
			continue;
		if (request->report.form == OUTPUT_JSON)
			put_json_line(&document);
		else
			document_put_text(stdout, &document, request->color);
		putchar('\n');
		flush_output();
	} while (input->paused && !output_error() && !is_output_closed());
}

static void draw(const struct top_request *request, const struct document *document)
{
	static struct scratch page;
	FILE *out = scratch_begin(&page);

	if (document->nr_sections)
		layout_put(out, document, screen_height(), request->color);
	else
		fprintf(out, "The first interval, of %s, is under way.\n",
			DURATION(request->report.interval));
	scratch_end(&page);
	screen_draw(page.text, page.length);
}

static void redraw_intervals(const struct top_request *request, struct input *input)
{
	static struct document document;
	unsigned int nr_intervals = 0;

	screen_open(request->takes_keys);
	do {
		bool ended = report_read_interval(&request->report, input, CHECK_PERIOD, &document);

		nr_intervals += ended;
		if (screen_is_stale() || ended)
			draw(request, &document);
	} while (input->paused && !screen_has_quit() && !is_output_closed());
	screen_close();
	/* A short command's only interval would vanish with the screen. */
	if (nr_intervals == 1 && !input->paused)
		layout_put(stdout, &document, screen_height(), request->color);
}

int top_run(struct top_request *request, int fd)
{
	static struct input input;

	input_open_live(&input, fd);
	window_resolve(&request->report.window, "top", &input);
	if (request->on_screen)
		redraw_intervals(request, &input);
	else
		append_intervals(request, &input);
	return finish_reading() ?: input.cut_short;
}
