// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "tools/decode/event.h"

const struct field *fields_find(const struct fields *fields, const char *name)
{
	const struct field *field;

	for_each_field(field, fields)
		if (*field->name == *name && !strcmp(field->name, name))
			return field;
	return NULL;
}

const bt_field *value_unwrap(const bt_field *value)
{
	while (value) {
		bt_field_class_type type = bt_field_get_class_type(value);

		if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_VARIANT))
			value = bt_field_variant_borrow_selected_option_field_const(value);
		else if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_OPTION))
			value = bt_field_option_borrow_field_const(value);
		else
			break;
	}
	return value;
}

static const bt_field *scope_of(const bt_event *record, enum scope scope)
{
	if (scope == SCOPE_PAYLOAD)
		return bt_event_borrow_payload_field_const(record);
	if (scope == SCOPE_STREAM_CONTEXT)
		return bt_event_borrow_common_context_field_const(record);
	return bt_event_borrow_specific_context_field_const(record);
}

const bt_field *event_value(const struct event *event, const struct field *field)
{
	const bt_field *value;

	if (!field)
		return NULL;
	value = scope_of(event->record, field->scope);
	value = bt_field_structure_borrow_member_field_by_index_const(value, field->index);
	return value_unwrap(value);
}

static uint64_t member_number(const bt_field *value, const char *name)
{
	return value_number(bt_field_structure_borrow_member_field_by_name_const(value, name));
}

int64_t value_number(const bt_field *value)
{
	bt_field_class_type type;

	if (!value)
		return 0;
	type = bt_field_get_class_type(value);
	if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER))
		return bt_field_integer_signed_get_value(value);
	if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER))
		return bt_field_integer_unsigned_get_value(value);
	if (type == BT_FIELD_CLASS_TYPE_STRUCTURE)
		return member_number(value, "major") << DEVICE_MINOR_BITS |
		       member_number(value, "minor");
	return 0;
}

struct text value_text(const bt_field *value)
{
	/* Past its length, libbabeltrace2 2.0 leaves the text of an earlier record. */
	if (!value || bt_field_get_class_type(value) != BT_FIELD_CLASS_TYPE_STRING ||
	    !bt_field_string_get_length(value))
		return (struct text){ "", 0 };
	return (struct text){ bt_field_string_get_value(value), bt_field_string_get_length(value) };
}

int64_t event_number(const struct event *event, const char *name)
{
	return value_number(event_value(event, fields_find(&event->kind->payload, name)));
}

struct text event_text(const struct event *event, const char *name)
{
	return value_text(event_value(event, fields_find(&event->kind->payload, name)));
}
