// SPDX-License-Identifier: GPL-2.0
#include "tools/model/file.h"
#include "tools/model/file_name.h"
#include "tools/model/function_call.h"
#include "tools/model/value.h"
#include "tools/print/line.h"
#include "tools/print/line_buffer.h"
#include "tools/stack/binary.h"
#include "tools/stack/stack.h"

static struct scratch spelling;

static inline __attribute__((always_inline)) void put_key(const char *key)
{
	add(",\"");
	add(key);
	add("\":");
}

static inline void put_number(const char *key, bool known, int64_t number)
{
	put_key(key);
	if (known)
		add_signed(number);
	else
		add("null");
}

static inline void put_string(const char *key, const char *text)
{
	put_key(key);
	if (!text) {
		add("null");
		return;
	}
	add_json_text(text);
	if (text[plain_ascii_length(text)])
		put_json_hex(line_flush(), key, text, strlen(text));
}

static void put_word(const struct word *word)
{
	if (!word->length) {
		add_json_text(word->text);
		return;
	}
	add("\"");
	add_word(word);
	add("\"");
}

static void put_member(bool *is_first, const struct word *name)
{
	if (!*is_first)
		add(",");
	*is_first = false;
	put_word(name);
	add(":");
}

/* Return: false if a function's value is what its record holds. */
static bool put_absence(const struct event *event, const struct field *field)
{
	bool is_empty = field_number(event, field->status) == SPOOR_READ_EMPTY;

	if (!is_empty && !is_unfetched(event, field))
		return false;
	add(is_empty ? "\"\"" : "null");
	return true;
}

static void put_fields(const char *key, const struct event *event, const struct fields *fields,
		       const struct word *names)
{
	bool is_first = true;
	const struct field *field;

	put_key(key);
	add("{");
	for_each_field(field, fields) {
		struct value value = line_value(event, field);

		if (field->style == STYLE_LENGTH || field->style == STYLE_USER_STACK)
			continue;
		put_member(&is_first, &names[field - fields->items]);
		if (field->is_fetched && put_absence(event, field))
			continue;
		if (value_is(value, TYPE_INTEGER))
			add_decimal(&value);
		else
			value_put_json(line_flush(), value);
		if (value_is(value, TYPE_TEXT))
			put_json_hex(line_flush(), field->name, value.bytes, value.length);
	}
	add("}");
}

static void put_frames(const struct event *event, const struct field *field, struct value stack)
{
	add("[");
	for (uint64_t i = 0; i < stack.length; i++) {
		add(i ? "," : "");
		value_put(scratch_begin(&spelling), event, field, value_item(stack, i));
		add_json_text(scratch_end(&spelling));
	}
	add("]");
}

static void put_user_frame(struct location *location, bool is_sure)
{
	const struct function *function = location->function;
	const char *source = location_source(location);

	add("{\"address\":");
	add_unsigned(location->address);
	put_string("function", function->has_symbol ? function->name : NULL);
	put_number("offset", function->has_symbol, location->offset);
	put_string("binary", function->object->path);
	put_string("build_id", *function->object->build_id ? function->object->build_id : NULL);
	put_string("file", source);
	put_number("line", source, location->line);
	put_key("sure");
	add(is_sure ? "true}" : "false}");
}

static void put_user_stack(const struct stack *stack)
{
	add("{\"frames\":[");
	for (size_t i = stack->nr_kernel; i < stack->count - !!stack->end; i++) {
		add(i > stack->nr_kernel ? "," : "");
		put_user_frame(stack->frames[i], !stack->first_unsure || i < stack->first_unsure);
	}
	add("]");
	put_string("cut", stack->end ? stack_end_text(stack->end) : NULL);
	add("}");
}

static const char *meaning_of(const struct event *event, const struct field *field,
			      struct value value)
{
	const char *name;

	if (value_is(value, TYPE_TEXT) || is_unfetched(event, field))
		return NULL;
	if (find_simple_name(field, &value, &name) && !(name && name[plain_ascii_length(name)]))
		return name;
	if (!value_spell(scratch_begin(&spelling), event, field, value))
		return NULL;
	return scratch_end(&spelling);
}

/* An array of descriptors has null for those that have no name. */
static void put_file_names(bool *is_first, const struct event *event, const struct field *field,
			   const struct word *key)
{
	struct value fds = field_value(event, field);
	bool has_name = false;

	for (uint64_t i = 0; i < fds.length && !has_name; i++)
		has_name = file_name_of(event, field, value_item(fds, i));
	if (!has_name)
		return;
	put_member(is_first, key);
	for (uint64_t i = 0; i < fds.length; i++) {
		const char *name = file_name_of(event, field, value_item(fds, i));

		add(i ? "," : "[");
		if (name)
			add_json_text(name);
		else
			add("null");
	}
	add("]");
}

static bool put_file(bool *is_first, const struct event *event, const struct field *field,
		     const struct word *key)
{
	const char *name = file_name_of(event, field, line_value(event, field));

	if (field->type->id == TYPE_ARRAY)
		put_file_names(is_first, event, field, key);
	if (!name)
		return false;
	put_member(is_first, key);
	add_json_text(name);
	if (name[plain_ascii_length(name)])
		put_json_hex(line_flush(), field->name, name, strlen(name));
	return true;
}

static void put_meanings(bool *is_first, const struct event *event, const struct fields *fields,
			 const struct word *names)
{
	const struct field *field;

	for_each_field(field, fields) {
		struct value value = line_value(event, field);
		const char *name;

		if (field->style == STYLE_USER_STACK) {
			if (field == event->kind->user_stack) {
				put_member(is_first, &names[field - fields->items]);
				put_user_stack(stack_of(event));
			}
			continue;
		}
		if (field->style == STYLE_SYMBOL && value_is(value, TYPE_ARRAY)) {
			put_member(is_first, &names[field - fields->items]);
			put_frames(event, field, value);
			continue;
		}
		if ((field->is_fd || field->is_path) &&
		    put_file(is_first, event, field, &names[field - fields->items]))
			continue;
		name = meaning_of(event, field, value);
		if (name) {
			put_member(is_first, &names[field - fields->items]);
			add_json_text(name);
		}
	}
}

static void put_exit(const struct event *event)
{
	const struct call *call = event->call;
	bool timed = call && !call->late;

	put_string("error", dictionary_error(event->trace->abi, event_number(event, KEY(ret))));
	put_number("duration_ns", timed && !call->unsure, timed ? event->time - call->time : 0);
	if (timed && call->unsure)
		put_number("duration_at_most_ns", true, event->time - call->time);
	if (call && call->has_path)
		put_string("path", call->path);
	if (call && call->file)
		put_string("file", call->file->name);
}

static void put_return(const struct event *event)
{
	put_number("duration_ns", !left_by_tail_call(event), function_duration(event));
	if (left_by_tail_call(event))
		put_number("duration_at_least_ns", true, function_duration(event));
}

static void put_thread(const struct thread *thread)
{
	put_number("tid", thread && thread->tid != NO_TID, thread ? thread->tid : 0);
	put_string("thread", thread && *thread->name ? thread->name : NULL);
}

static void put_record(const struct event *event)
{
	const struct kind_words *words = words_of(event->kind);
	bool is_first = true;

	if (words->name.length) {
		put_key("event");
		put_word(&words->name);
	} else {
		put_string("event", event->kind->name);
	}
	put_fields("fields", event, &event->kind->payload, words->payload);
	put_fields("context", event, &event->kind->context, words->context);
	put_key("decoded");
	add("{");
	put_meanings(&is_first, event, &event->kind->payload, words->payload);
	put_meanings(&is_first, event, &event->kind->context, words->context);
	add("}");
	if (event->kind->role == ROLE_CALL_EXIT)
		put_exit(event);
	else if (event->kind->function_event == FUNCTION_RETURN)
		put_return(event);
}

static void put_place(const struct event *event, uint64_t gap)
{
	if (event->undated) {
		add("{\"time\":null");
	} else {
		add("{\"time\":\"");
		add(ISO(event->date));
		add("\"");
	}
	put_number("clock_ns", !event->undated, event->clock);
	put_number("gap_ns", !event->undated, gap);
	put_number("cpu", event->cpu != NO_CPU, event->cpu);
}

void line_put_json(const struct event *event, uint64_t gap)
{
	static const char *const losses[] = {
		[EVENT_DROPPED] = "dropped",	  [EVENT_OVERWRITTEN] = "overwritten",
		[EVENT_LOST_PACKETS] = "packets", [EVENT_EARLIER] = "earlier",
		[EVENT_MISSING] = "missing",
	};

	put_place(event, gap);
	if (event->type == EVENT_RECORD) {
		put_thread(event->thread);
		put_record(event);
	} else {
		put_string("lost", losses[event->type]);
		put_number("count", event->lost, event->lost);
		if (event->type == EVENT_MISSING)
			put_string("file", event->file);
	}
	add("}\n");
	line_flush();
}

void line_put_arguments_json(const struct event *entry)
{
	const struct kind_words *words = words_of(entry->kind);
	bool is_first = true;

	put_fields("arguments", entry, &entry->kind->payload, words->payload);
	put_key("decoded_arguments");
	add("{");
	put_meanings(&is_first, entry, &entry->kind->payload, words->payload);
	add("}");
}

void line_put_call_json(const struct event *event, const struct call_line *call, uint64_t gap)
{
	put_place(event, gap);
	put_thread(call->thread);
	put_string("call", call->name);
	add(call->arguments ?: ",\"arguments\":null,\"decoded_arguments\":null");
	put_key("returned");
	add(call->returned ? "true" : "false");
	if (call->blocked)
		add(",\"unfinished\":true");
	if (call->returned)
		put_record(event);
	add("}\n");
	line_flush();
}
