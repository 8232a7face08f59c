// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "tools/common/color.h"
#include "tools/model/file_name.h"
#include "tools/model/function_call.h"
#include "tools/model/value.h"
#include "tools/print/line.h"
#include "tools/print/line_buffer.h"
#include "tools/stack/stack.h"

#define CLOCK_WIDTH  18
#define GAP_WIDTH    7
#define CPU_WIDTH    3
#define THREAD_WIDTH 23
#define EVENT_COLUMN 61

#define RED    "\033[1;31m"
#define GREEN  "\033[32m"
#define YELLOW "\033[1;33m"
#define BLUE   "\033[34m"
#define PURPLE "\033[35m"
#define CYAN   "\033[36m"

static bool colored;

static inline void paint(const char *color)
{
	if (colored)
		add(color);
}

static inline void add_right(const char buffer[FORMAT_SIZE], const char *text, int width)
{
	add_spaces(width - formatted_length(buffer, text));
	add_formatted(text);
}

static void end_line(void)
{
	add("\n");
	line_flush();
}

void line_put_heading(const struct event *event, bool color)
{
	const char *date = DATE(event->date);

	colored = color;
	paint(FAINT);
	if (event->undated)
		fprintf(line_flush(), "# %-*s", CLOCK_WIDTH - 1, "no clock");
	else
		fprintf(line_flush(), "# %.10s %-6s", date, strrchr(date, ' ') + 1);
	printf(" since above  CPU  %-*s event", THREAD_WIDTH, "thread");
	paint(PLAIN);
	end_line();
}

void line_put_step(int64_t step)
{
	paint(FAINT);
	fprintf(line_flush(),
		"# the dates below go by a wall clock that is %s %s: a step, or a suspend",
		DURATION(llabs(step)), step < 0 ? "behind" : "ahead");
	paint(PLAIN);
	end_line();
}

static void put_time(int64_t date, uint64_t gap)
{
	char buffer[FORMAT_SIZE];

	add_formatted(format_clock(buffer, date));
	paint(FAINT);
	add("  gap ");
	add_right(buffer, format_duration(buffer, gap), GAP_WIDTH);
	paint(PLAIN);
}

static void put_place(const struct event *event, uint64_t gap)
{
	char buffer[FORMAT_SIZE];

	if (event->undated)
		fprintf(line_flush(), "%-*s      %*s", CLOCK_WIDTH, "-", GAP_WIDTH, "-");
	else
		put_time(event->date, gap);
	add("  ");
	if (event->cpu == NO_CPU)
		add("  -");
	else
		add_right(buffer, format_unsigned(buffer, event->cpu), CPU_WIDTH);
	add("  ");
}

/* Returns the columns that it takes. */
static int put_thread_name(const char name[THREAD_NAME_SIZE])
{
	size_t length = plain_ascii_length(name);
	char safe[4 * THREAD_NAME_SIZE];

	if (!name[length] && length <= PIECE_SIZE) {
		add_piece(name, length);
		return length;
	}
	add(safe_text(safe, sizeof(safe), name, strlen(name)));
	return text_width(safe);
}

static void put_thread(const struct thread *thread)
{
	char buffer[FORMAT_SIZE];
	const char *tid;
	int width;

	if (!thread) {
		add("-");
		add_spaces(THREAD_WIDTH);
		return;
	}
	tid = thread->tid == NO_TID ? "-" : format_unsigned(buffer, thread->tid);
	if (thread->tid == NO_TID && thread->pid) {
		snprintf(buffer, sizeof(buffer), "pid %d", thread->pid);
		tid = buffer;
	}
	paint(CYAN);
	width = put_thread_name(thread->name) + strlen("[]");
	add("[");
	width += add_formatted(tid);
	add("]");
	paint(PLAIN);
	add_spaces(THREAD_WIDTH - width);
	add(" ");
}

static inline void put_name(const struct word *name)
{
	paint(FAINT);
	add_word(name);
	add("=");
	paint(PLAIN);
}

static inline void put_label(const struct word *name)
{
	add(" ");
	put_name(name);
}

static void put_error(int64_t result, const char *error)
{
	paint(RED);
	add_signed(result);
	add(" ");
	add_text(error);
	paint(PLAIN);
}

static void put_descriptor(const struct event *event, const struct field *field, struct value value)
{
	const char *name = file_name_of(event, field, value);

	add_decimal(&value);
	if (!name)
		return;
	if (strchr(name, '>')) {
		put_file_name(line_flush(), name);
		return;
	}
	add("<");
	add_text(name);
	add(">");
}

static inline void put_value(const struct event *event, const struct field *field)
{
	struct value value = line_value(event, field);
	const char *name = NULL;

	if (field->style == STYLE_RESULT)
		name = dictionary_error(event->trace->abi, value.number);
	if (name)
		put_error(value.number, name);
	else if (is_unfetched(event, field) || !find_simple_name(field, &value, &name) ||
		 value.type->base == 8)
		value_put(line_flush(), event, field, value);
	else if (name)
		add_text(name);
	else if (field->is_fd && value.type->base == 10)
		put_descriptor(event, field, value);
	else if (value.type->base == 16)
		add_hex(value_bits(value));
	else
		add_decimal(&value);
}

static void put_field(const struct event *event, const struct field *field,
		      const struct word *label)
{
	put_label(label);
	put_value(event, field);
}

static inline bool is_shown(const struct event *event, const struct field *field)
{
	return (field->style == STYLE_PLAIN && !field->status) || field_is_telling(event, field);
}

static void put_duration(const struct event *event)
{
	const struct call *call = event->call;
	char buffer[FORMAT_SIZE];

	if (call->late)
		return;
	paint(BOLD);
	add(" took ");
	if (call->unsure)
		add("at most ");
	add_formatted(format_duration(buffer, event->time - call->time));
	paint(PLAIN);
}

static void put_function_duration(const struct event *event)
{
	char buffer[FORMAT_SIZE];

	paint(BOLD);
	add(left_by_tail_call(event) ? " jumped on after " : " took ");
	add_formatted(format_duration(buffer, function_duration(event)));
	paint(PLAIN);
}

/* The path is repeated from the entry, so that a search for an error finds the file too. */
static void put_call(const struct event *event, const struct word *labels)
{
	const struct call *call = event->call;
	const struct field *path = event->kind->path;

	if (call->has_path && path && !field_is_telling(event, path)) {
		put_label(&labels[path - event->kind->payload.items]);
		put_quoted(line_flush(), call->path, strlen(call->path));
		put_file_name(stdout, file_name_of(event, path, (struct value){}));
	}
	put_duration(event);
}

static void put_stack(const struct event *event)
{
	const struct stack *stack = stack_of(event);

	for (size_t i = 0; i < stack->count; i++) {
		add("\n");
		add_spaces(EVENT_COLUMN);
		add("<- ");
		stack_put_frame(line_flush(), stack, i);
	}
}

static void put_context(const struct event *event, const struct word *labels)
{
	const struct kind *kind = event->kind;
	const char *opening = " |";
	const struct field *field;

	for_each_field(field, &kind->context) {
		if (field == kind->tid || (field == kind->procname && event->thread) ||
		    field->style == STYLE_LENGTH || field->style == STYLE_SYMBOL ||
		    field->style == STYLE_USER_STACK)
			continue;
		add(opening);
		opening = "";
		put_field(event, field, &labels[field - kind->context.items]);
	}
	if (has_stack(kind))
		put_stack(event);
}

static const char *color_of(const struct kind *kind)
{
	if (kind->call || kind->function)
		return GREEN;
	if (kind->role == ROLE_MARK || !kind->trace->part->spoor)
		return YELLOW;
	return starts_with(kind->name, "sched_") ? BLUE : PURPLE;
}

static void put_record(const struct event *event)
{
	const struct kind *kind = event->kind;
	const struct kind_words *words = words_of(kind);
	const struct field *field;

	put_thread(event->thread);
	if (colored)
		add(color_of(kind));
	add_word(&words->name);
	paint(PLAIN);
	for_each_field(field, &kind->payload)
		if (is_shown(event, field))
			put_field(event, field, &words->payload[field - kind->payload.items]);
	if (event->call)
		put_call(event, words->payload);
	else if (kind->function_event == FUNCTION_RETURN)
		put_function_duration(event);
	put_context(event, words->context);
}

static void put_missing(const char *path)
{
	add("LOST a stream: its file is missing: ");
	put_quoted(line_flush(), path, strlen(path));
}

/* "spoor recover" counts a ring's torn records with its last drops, in a packet of their own. */
static const char *cause_of_drop(const struct trace *trace)
{
	if (trace->packet && !trace->packet->records && schema_number(&trace->schema, "recovered"))
		return "dropped, or being written when the machine stopped";
	return "dropped, with no room in the ring, or missed";
}

static void put_loss(const struct event *event)
{
	const char *count = event->lost ? COUNT(event->lost) : "some", *s = plural(event->lost);

	put_thread(NULL);
	paint(event->type == EVENT_EARLIER ? FAINT : RED);
	line_flush();
	if (event->type == EVENT_DROPPED)
		printf("LOST %s event%s: %s", count, s, cause_of_drop(event->trace));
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
	end_line();
}

void line_put_arguments_text(const struct event *entry, bool color)
{
	const struct word *names = words_of(entry->kind)->payload;
	const struct field *field;
	const char *separator = "";

	colored = color;
	for_each_field(field, &entry->kind->payload) {
		if (!is_shown(entry, field) || field->style == STYLE_TIMING ||
		    field == entry->kind->keyed[KEY(began)])
			continue;
		add(separator);
		separator = ", ";
		put_name(&names[field - entry->kind->payload.items]);
		put_value(entry, field);
	}
}

static void put_results(const struct event *event)
{
	const struct kind *kind = event->kind;
	const struct kind_words *words = words_of(kind);
	const struct field *field, *result = kind->function ? NULL : kind->keyed[KEY(ret)];

	if (result)
		put_value(event, result);
	for_each_field(field, &kind->payload)
		if (field != result && is_shown(event, field))
			put_field(event, field, &words->payload[field - kind->payload.items]);
	if (event->call)
		put_duration(event);
	else if (kind->function)
		put_function_duration(event);
	put_context(event, words->context);
}

void line_put_call_text(const struct event *event, const struct call_line *call, uint64_t gap,
			bool color)
{
	colored = color;
	put_place(event, gap);
	put_thread(call->thread);
	paint(GREEN);
	add_text(call->name);
	paint(PLAIN);
	add("(");
	add(call->arguments ?: "...");
	add(call->returned && event->kind->function ? ")" : ") = ");
	if (call->returned)
		put_results(event);
	else
		add(call->blocked ? "? (unfinished)" : "?");
	end_line();
}
