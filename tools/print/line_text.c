// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "tools/common/format.h"
#include "tools/print/line.h"
#include "tools/model/value.h"

#define GAP_WIDTH    7
#define CPU_WIDTH    3
#define THREAD_WIDTH 23
#define EVENT_COLUMN 61

#define PLAIN  "\033[m"
#define BOLD   "\033[1m"
#define FAINT  "\033[2m"
#define RED    "\033[1;31m"
#define GREEN  "\033[32m"
#define YELLOW "\033[1;33m"
#define BLUE   "\033[34m"
#define PURPLE "\033[35m"
#define CYAN   "\033[36m"

static bool colored;

static void put(const char *text)
{
	fputs_unlocked(text, stdout);
}

static void paint(const char *color)
{
	if (colored)
		put(color);
}

static void put_right(const char *text, int width)
{
	put_spaces(stdout, width - strlen(text));
	put(text);
}

void line_put_heading(int64_t time, bool color)
{
	const char *date = DATE(time);

	colored = color;
	paint(FAINT);
	printf("# %.10s %-6s since above  CPU  %-*s event", date, strrchr(date, ' ') + 1,
	       THREAD_WIDTH, "thread");
	paint(PLAIN);
	put("\n");
}

void line_put_step(int64_t step)
{
	paint(FAINT);
	printf("# the dates below go by a wall clock that is %s %s: a step, or a suspend",
	       DURATION(llabs(step)), step < 0 ? "behind" : "ahead");
	paint(PLAIN);
	put("\n");
}

static void put_place(const struct event *event, uint64_t gap)
{
	char buffer[FORMAT_SIZE];

	put(format_clock(buffer, event->date));
	paint(FAINT);
	put("  gap ");
	put_right(format_duration(buffer, gap), GAP_WIDTH);
	paint(PLAIN);
	put("  ");
	put_right(event->cpu == NO_CPU ? "-" : format_unsigned(buffer, event->cpu), CPU_WIDTH);
	put("  ");
}

static void put_thread(const struct thread *thread)
{
	char name[4 * THREAD_NAME_SIZE], buffer[FORMAT_SIZE];
	const char *tid;

	if (!thread) {
		put("-");
		put_spaces(stdout, THREAD_WIDTH);
		return;
	}
	safe_text(name, sizeof(name), thread->name, strlen(thread->name));
	tid = thread->tid == NO_TID ? "-" : format_unsigned(buffer, thread->tid);
	if (thread->tid == NO_TID && thread->pid) {
		snprintf(buffer, sizeof(buffer), "pid %d", thread->pid);
		tid = buffer;
	}
	paint(CYAN);
	put(name);
	put("[");
	put(tid);
	put("]");
	paint(PLAIN);
	put_spaces(stdout, THREAD_WIDTH - text_width(name) - strlen(tid) - strlen("[]"));
	put(" ");
}

static void put_label(const char *name)
{
	put(" ");
	paint(FAINT);
	put_text(stdout, name);
	put("=");
	paint(PLAIN);
}

static void put_field(const struct event *event, const struct field *field)
{
	struct value value = field_value(event, field);
	const char *error = NULL;

	put_label(field->name);
	if (field->style == STYLE_RESULT)
		error = dictionary_error(event->trace->abi, value.number);
	if (!error) {
		value_put(stdout, event, field, value);
		return;
	}
	paint(RED);
	put_signed(stdout, value.number);
	put(" ");
	put(error);
	paint(PLAIN);
}

/* The path is repeated from the entry, so that a search for an error finds the file too. */
static void put_call(const struct event *event)
{
	const struct call *call = event->call;
	const struct field *path = event->kind->path;

	if (call->has_path && path && !field_is_telling(event, path)) {
		put_label(path->name);
		put_quoted(stdout, call->path, strlen(call->path));
	}
	if (call->late)
		return;
	paint(BOLD);
	put(call->unsure ? " took at most " : " took ");
	put(DURATION(event->time - call->time));
	paint(PLAIN);
}

static void put_context(const struct event *event)
{
	const struct kind *kind = event->kind;
	struct value stack = {};
	const struct field *field, *frames = NULL;
	const char *opening = " |";

	for_each_field(field, &kind->context) {
		if (field->style == STYLE_SYMBOL) {
			frames = field;
			stack = field_value(event, field);
		} else if (field != kind->tid && !(field == kind->procname && event->thread) &&
			   field->style != STYLE_LENGTH) {
			put(opening);
			opening = "";
			put_field(event, field);
		}
	}
	if (!value_is(stack, TYPE_ARRAY))
		return;
	for (uint64_t i = 0; i < stack.length; i++) {
		put("\n");
		put_spaces(stdout, EVENT_COLUMN);
		put("<- ");
		value_put(stdout, event, frames, value_item(stack, i));
	}
}

static const char *color_of(const struct kind *kind)
{
	if (kind->call)
		return GREEN;
	if (kind->role == ROLE_MARK || !kind->trace->part->spoor)
		return YELLOW;
	return starts_with(kind->name, "sched_") ? BLUE : PURPLE;
}

static void put_record(const struct event *event)
{
	const struct field *field;

	put_thread(event->thread);
	paint(color_of(event->kind));
	put_text(stdout, event->kind->name);
	paint(PLAIN);
	for_each_field(field, &event->kind->payload)
		if (field_is_telling(event, field))
			put_field(event, field);
	if (event->call)
		put_call(event);
	put_context(event);
}

static void put_missing(const char *path)
{
	put("LOST a stream: its file is missing: ");
	put_quoted(stdout, path, strlen(path));
}

static void put_loss(const struct event *event)
{
	const char *count = event->lost ? COUNT(event->lost) : "some", *s = plural(event->lost);

	put_thread(NULL);
	paint(event->type == EVENT_EARLIER ? FAINT : RED);
	if (event->type == EVENT_DROPPED)
		printf("LOST %s event%s: dropped, with no room in the ring", count, s);
	else if (event->type == EVENT_OVERWRITTEN)
		printf("LOST %s event%s: overwritten, or in a part that is not here", count, s);
	else if (event->type == EVENT_LOST_PACKETS)
		printf("LOST %s packet%s", count, s);
	else if (event->type == EVENT_MISSING)
		put_missing(event->file);
	else
		printf("(this CPU's record begins here, after %s earlier event%s)", count, s);
	paint(PLAIN);
}

void line_put_text(const struct event *event, uint64_t gap, bool color)
{
	colored = color;
	put_place(event, gap);
	if (event->type == EVENT_RECORD)
		put_record(event);
	else
		put_loss(event);
	put("\n");
}
