// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "tools/common/format.h"
#include "tools/common/html.h"
#include "tools/explain/lanes.h"
#include "tools/explain/sentence.h"

#define MAX_LANES  16
#define MAX_ARROWS 400
#define NR_TICKS   5

/* In the picture's units. A lane has its calls, below them its states, and then the path. */
#define LEFT	     190
#define WIDTH	     890
#define RIGHT	     30
#define LANE_HEIGHT  54
#define CALLS_TOP    4
#define STATES_TOP   22
#define PATH_TOP     39
#define BAR_HEIGHT   16
#define PATH_HEIGHT  5
#define AXIS_HEIGHT  22
#define LETTER_WIDTH 6.7
#define LEAST_WIDTH  0.5

struct picture {
	FILE *out;
	const struct path *path;
	const struct lane *lanes[MAX_LANES];
	size_t nr_lanes;
	bool is_full;
};

static double x_of(const struct picture *picture, int64_t time)
{
	const struct history *history = picture->path->history;

	time = MIN(MAX(time, history->from), history->to);
	return LEFT + (double)WIDTH * (time - history->from) / (history->to - history->from);
}

/* Return: -1 if the lane is not drawn. */
static int top_of(const struct picture *picture, const struct lane *lane)
{
	for (size_t i = 0; i < picture->nr_lanes; i++)
		if (picture->lanes[i] == lane)
			return i * LANE_HEIGHT;
	return -1;
}

static void add_lane(struct picture *picture, const struct lane *lane)
{
	if (top_of(picture, lane) >= 0)
		return;
	if (picture->nr_lanes < MAX_LANES)
		picture->lanes[picture->nr_lanes++] = lane;
	else
		picture->is_full = true;
}

/* Adds the threads of the segments that last for @least or longer. */
static void add_lanes(struct picture *picture, const struct segment *segment, uint64_t least)
{
	if (segment->ns < least)
		return;
	add_lane(picture, segment->key.lane);
	for (size_t i = 0; i < segment->nr_children; i++)
		add_lanes(picture, segment->children[i], least);
}

/* Of bars that are too thin to tell apart, only the first is drawn. @edge is where the last one ended. */
static void put_bar(const struct picture *picture, const struct span *span, int top,
		    const char *class, const char *text, double *edge)
{
	double left = x_of(picture, span->from), right = x_of(picture, span->to);
	bool is_path = !strcmp(class, "critical");
	FILE *out = picture->out;

	if (right < *edge + LEAST_WIDTH)
		return;
	*edge = MAX(right, left + LEAST_WIDTH);
	fprintf(out, "<svg x=%.1f y=%d width=%.1f height=%d><title>", left, top, *edge - left,
		is_path ? PATH_HEIGHT : BAR_HEIGHT);
	put_html(out, text);
	fprintf(out, ": %s</title><rect class=%s width=100%% height=100%% />",
		DURATION(span->to - span->from), class);
	if (!is_path && right - left > 5 * LETTER_WIDTH)
		put_element(out, "<text x=4 y=12>", text, "</text>");
	fputs("</svg>\n", out);
}

static void put_state(const struct picture *picture, const struct span *span, int top, double *edge)
{
	char text[80];

	if (span->state == THREAD_RUNNING) {
		snprintf(text, sizeof(text), "on CPU %d", span->cpu);
		put_bar(picture, span, top, "running", text, edge);
	} else if (span->state == THREAD_RUNNABLE) {
		put_bar(picture, span, top, "runnable",
			span->pause->throttled ? "throttled" : "waiting for a CPU", edge);
	} else {
		snprintf(text, sizeof(text), "waiting for %s", cause_text(span->pause->cause));
		put_bar(picture, span, top, "blocked", text, edge);
	}
}

static void put_lane(const struct picture *picture, const struct lane *lane, int top)
{
	const struct path *path = picture->path;
	double edge = 0;

	fprintf(picture->out,
		"<rect class=lane x=%d y=%d width=%d height=%d /><text class=name y=%d>", LEFT,
		top + STATES_TOP, WIDTH, BAR_HEIGHT, top + STATES_TOP + 12);
	put_html(picture->out, *lane->name ? lane->name : "thread");
	fprintf(picture->out, "[%d]</text>\n", lane->tid);
	for (size_t i = 0; i < lane->states.count; i++)
		put_state(picture, &lane->states.items[i], top + STATES_TOP, &edge);
	edge = 0;
	for (size_t i = 0; i < lane->calls.count; i++) {
		const struct span *call = &lane->calls.items[i];
		char *text = xasprintf(call->subject ? "%s(%s)" : "%s", call->name, call->subject);

		put_bar(picture, call, top + CALLS_TOP, "call", text, &edge);
		free(text);
	}
	edge = 0;
	for (const struct stretch *stretch = path->stretches;
	     stretch < path->stretches + path->nr_stretches; stretch++)
		if (stretch->segment->key.lane == lane &&
		    x_of(picture, stretch->to) >= edge + LEAST_WIDTH)
			put_bar(picture, &(struct span){ stretch->from, stretch->to },
				top + PATH_TOP, "critical",
				sentence_of_segment(path, stretch->segment), &edge);
}

static void put_arrows(const struct picture *picture)
{
	const struct path *path = picture->path;
	int count = 0;

	for (size_t i = 0; i < path->nr_handovers && count < MAX_ARROWS; i++) {
		const struct handover *handover = &path->handovers[i];
		int from = top_of(picture, handover->from), to = top_of(picture, handover->to);

		if (from < 0 || to < 0 || handover->time > path->history->to)
			continue;
		fprintf(picture->out,
			"<path class=arrow marker-end=url(#head) d=\"M%.1f %dV%d\"/>\n",
			x_of(picture, handover->time), from + STATES_TOP + BAR_HEIGHT / 2,
			to + STATES_TOP + (to < from ? BAR_HEIGHT : 0));
		count++;
	}
}

static void put_axis(const struct picture *picture, int top)
{
	for (int i = 0; i <= NR_TICKS; i++) {
		int x = LEFT + WIDTH * i / NR_TICKS;

		fprintf(picture->out,
			"<path class=tick d=\"M%d 0V%d\"/><text class=time x=%d y=%d>%s</text>\n",
			x, top + 4, x, top + AXIS_HEIGHT - 4,
			i ? DURATION(picture->path->root.ns / NR_TICKS * i) : "0");
	}
}

void lanes_put_html(FILE *out, const struct path *path)
{
	struct picture picture = { out, path };
	int height;

	add_lanes(&picture, &path->root, path->root.ns / 20);
	add_lanes(&picture, &path->root, path->root.ns / 1000);
	height = picture.nr_lanes * LANE_HEIGHT;
	fprintf(out,
		"<section><h2>Threads</h2><p class=note>Each lane has a thread's calls above its states. An arrow is a wake-up or a fork on the path.%s</p>\n"
		"<div class=scroll><svg class=lanes viewBox=\"0 0 %d %d\">\n"
		"<marker id=head viewBox=\"0 0 8 8\" refX=8 refY=4 markerWidth=6 markerHeight=6 orient=auto><path d=\"M0 0L8 4L0 8z\"/></marker>\n",
		picture.is_full ? " Only the threads that matter most are drawn." : "",
		LEFT + WIDTH + RIGHT, height + AXIS_HEIGHT);
	put_axis(&picture, height);
	for (size_t i = 0; i < picture.nr_lanes; i++)
		put_lane(&picture, picture.lanes[i], i * LANE_HEIGHT);
	put_arrows(&picture);
	fputs("</svg></div>\n<p class=legend><span><i class=running></i>running</span><span><i class=runnable></i>runnable</span>\n"
	      "<span><i class=blocked></i>blocked</span><span><i class=lane></i>not known</span><span><i class=call></i>system call</span>\n"
	      "<span><i class=critical></i>critical path</span></p></section>\n",
	      out);
}
