// SPDX-License-Identifier: GPL-2.0
#include "tools/common/format.h"
#include "tools/print/line.h"
#include "tools/model/value.h"

static struct scratch spelling;

static void put(const char *text)
{
	fputs_unlocked(text, stdout);
}

static void put_key(const char *key)
{
	put(",\"");
	put(key);
	put("\":");
}

static void put_number(const char *key, bool known, int64_t number)
{
	put_key(key);
	if (known)
		put_signed(stdout, number);
	else
		put("null");
}

static void put_string(const char *key, const char *text)
{
	put_key(key);
	if (!text) {
		put("null");
		return;
	}
	put_json_text(stdout, text);
	put_json_hex(stdout, key, text, strlen(text));
}

static void put_member(const char **separator, const struct field *field)
{
	put(*separator);
	*separator = ",";
	put_json_text(stdout, field->name);
	put(":");
}

static void put_fields(const char *key, const struct event *event, const struct fields *fields)
{
	const char *separator = "";
	const struct field *field;

	put_key(key);
	put("{");
	for_each_field(field, fields) {
		struct value value = field_value(event, field);

		if (field->style == STYLE_LENGTH)
			continue;
		put_member(&separator, field);
		value_put_json(stdout, value);
		if (value_is(value, TYPE_TEXT))
			put_json_hex(stdout, field->name, value.bytes, value.length);
	}
	put("}");
}

static void put_frames(const struct event *event, const struct field *field, struct value stack)
{
	put("[");
	for (uint64_t i = 0; i < stack.length; i++) {
		put(i ? "," : "");
		value_put(scratch_begin(&spelling), event, field, value_item(stack, i));
		put_json_text(stdout, scratch_end(&spelling));
	}
	put("]");
}

static bool may_have_meaning(const struct field *field, struct value value)
{
	return field->names || (value.type && value.type->nr_labels) ||
	       (field->style != STYLE_PLAIN && field->style != STYLE_TEXT);
}

static void put_meanings(const char **separator, const struct event *event,
			 const struct fields *fields)
{
	const struct field *field;

	for_each_field(field, fields) {
		struct value value = field_value(event, field);

		if (field->style == STYLE_SYMBOL && value_is(value, TYPE_ARRAY)) {
			put_member(separator, field);
			put_frames(event, field, value);
		} else if (may_have_meaning(field, value) &&
			   value_spell(scratch_begin(&spelling), event, field, value)) {
			put_member(separator, field);
			put_json_text(stdout, scratch_end(&spelling));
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
}

static void put_record(const struct event *event)
{
	const struct thread *thread = event->thread;
	const char *separator = "";

	put_number("tid", thread && thread->tid != NO_TID, thread ? thread->tid : 0);
	put_string("thread", thread && *thread->name ? thread->name : NULL);
	put_string("event", event->kind->name);
	put_fields("fields", event, &event->kind->payload);
	put_fields("context", event, &event->kind->context);
	put_key("decoded");
	put("{");
	put_meanings(&separator, event, &event->kind->payload);
	put_meanings(&separator, event, &event->kind->context);
	put("}");
	if (event->kind->role == ROLE_CALL_EXIT)
		put_exit(event);
}

void line_put_json(const struct event *event, uint64_t gap)
{
	static const char *const losses[] = {
		[EVENT_DROPPED] = "dropped",	  [EVENT_OVERWRITTEN] = "overwritten",
		[EVENT_LOST_PACKETS] = "packets", [EVENT_EARLIER] = "earlier",
		[EVENT_MISSING] = "missing",
	};

	put("{\"time\":\"");
	put(ISO(event->date));
	put("\"");
	put_number("clock_ns", true, event->clock);
	put_number("gap_ns", true, gap);
	put_number("cpu", event->cpu != NO_CPU, event->cpu);
	if (event->type == EVENT_RECORD) {
		put_record(event);
	} else {
		put_string("lost", losses[event->type]);
		put_number("count", event->lost, event->lost);
		if (event->type == EVENT_MISSING)
			put_string("file", event->file);
	}
	put("}\n");
}
