// SPDX-License-Identifier: GPL-2.0
#include "tools/decode/babeltrace_types.h"
#include "tools/trace/survey.h"

#define IS(type, name) bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_##name)

static const struct type *convert_type(struct schema *schema, const bt_field_class *class);

void convert_environment(struct schema *schema, const bt_trace *trace)
{
	for (uint64_t i = 0; i < bt_trace_get_environment_entry_count(trace); i++) {
		const bt_value *value;
		const char *key;

		bt_trace_borrow_environment_entry_by_index_const(trace, i, &key, &value);
		if (bt_value_is_string(value))
			schema_set(schema, key, bt_value_string_get(value), 0);
		else if (bt_value_is_signed_integer(value))
			schema_set(schema, key, NULL, bt_value_integer_signed_get(value));
	}
}

static const char *keep_text(struct schema *schema, const char *text)
{
	return schema_keep(schema, xstrdup(text));
}

static void add_signed_labels(struct schema *schema, struct type *type, const bt_field_class *class,
			      uint64_t index)
{
	const bt_field_class_enumeration_signed_mapping *mapping =
		bt_field_class_enumeration_signed_borrow_mapping_by_index_const(class, index);
	const bt_integer_range_set_signed *set =
		bt_field_class_enumeration_signed_mapping_borrow_ranges_const(mapping);
	const char *text = keep_text(
		schema,
		bt_field_class_enumeration_mapping_get_label(
			bt_field_class_enumeration_signed_mapping_as_mapping_const(mapping)));
	uint64_t count = bt_integer_range_set_get_range_count(
		bt_integer_range_set_signed_as_range_set_const(set));

	for (uint64_t i = 0; i < count; i++) {
		const bt_integer_range_signed *range =
			bt_integer_range_set_signed_borrow_range_by_index_const(set, i);

		*APPEND(type->labels, type->nr_labels) =
			(struct label){ text, bt_integer_range_signed_get_lower(range),
					bt_integer_range_signed_get_upper(range) };
	}
}

static void add_unsigned_labels(struct schema *schema, struct type *type,
				const bt_field_class *class, uint64_t index)
{
	const bt_field_class_enumeration_unsigned_mapping *mapping =
		bt_field_class_enumeration_unsigned_borrow_mapping_by_index_const(class, index);
	const bt_integer_range_set_unsigned *set =
		bt_field_class_enumeration_unsigned_mapping_borrow_ranges_const(mapping);
	const char *text = keep_text(
		schema,
		bt_field_class_enumeration_mapping_get_label(
			bt_field_class_enumeration_unsigned_mapping_as_mapping_const(mapping)));
	uint64_t count = bt_integer_range_set_get_range_count(
		bt_integer_range_set_unsigned_as_range_set_const(set));

	for (uint64_t i = 0; i < count; i++) {
		const bt_integer_range_unsigned *range =
			bt_integer_range_set_unsigned_borrow_range_by_index_const(set, i);

		*APPEND(type->labels, type->nr_labels) =
			(struct label){ text, bt_integer_range_unsigned_get_lower(range),
					bt_integer_range_unsigned_get_upper(range) };
	}
}

static void convert_integer(struct schema *schema, struct type *type, const bt_field_class *class)
{
	type->id = TYPE_INTEGER;
	type->bits = bt_field_class_integer_get_field_value_range(class);
	type->base = bt_field_class_integer_get_preferred_display_base(class);
	type->is_signed = IS(bt_field_class_get_type(class), SIGNED_INTEGER);
	if (!IS(bt_field_class_get_type(class), ENUMERATION))
		return;
	for (uint64_t i = 0; i < bt_field_class_enumeration_get_mapping_count(class); i++)
		(type->is_signed ? add_signed_labels : add_unsigned_labels)(schema, type, class, i);
	schema_keep(schema, type->labels);
}

static void add_member(struct schema *schema, struct type *type, const char *name,
		       const bt_field_class *class)
{
	*APPEND(type->members, type->nr_members) =
		(struct schema_member){ keep_text(schema, name), convert_type(schema, class) };
}

static void convert_structure(struct schema *schema, struct type *type, const bt_field_class *class)
{
	type->id = TYPE_STRUCT;
	for (uint64_t i = 0; i < bt_field_class_structure_get_member_count(class); i++) {
		const bt_field_class_structure_member *member =
			bt_field_class_structure_borrow_member_by_index_const(class, i);

		add_member(schema, type, bt_field_class_structure_member_get_name(member),
			   bt_field_class_structure_member_borrow_field_class_const(member));
	}
	schema_keep(schema, type->members);
}

/* A variant that has nothing but texts to choose from is a text. */
static void convert_variant(struct schema *schema, struct type *type, const bt_field_class *class)
{
	type->id = TYPE_TEXT;
	for (uint64_t i = 0; i < bt_field_class_variant_get_option_count(class); i++) {
		add_member(schema, type, "",
			   bt_field_class_variant_option_borrow_field_class_const(
				   bt_field_class_variant_borrow_option_by_index_const(class, i)));
		if (type->members[i].type->id != TYPE_TEXT)
			type->id = TYPE_VARIANT;
	}
	schema_keep(schema, type->members);
}

/* CTF 1.8 has no other types than these. */
static const struct type *convert_type(struct schema *schema, const bt_field_class *class)
{
	bt_field_class_type from;
	struct type *type;

	if (!class)
		return NULL;
	from = bt_field_class_get_type(class);
	type = schema_add_type(schema, TYPE_NONE);
	if (IS(from, INTEGER)) {
		convert_integer(schema, type, class);
	} else if (IS(from, STRUCTURE)) {
		convert_structure(schema, type, class);
	} else if (IS(from, VARIANT)) {
		convert_variant(schema, type, class);
	} else if (IS(from, ARRAY)) {
		type->id = TYPE_ARRAY;
		type->element = convert_type(
			schema, bt_field_class_array_borrow_element_field_class_const(class));
	} else if (IS(from, STRING)) {
		type->id = TYPE_TEXT;
	} else if (IS(from, REAL)) {
		type->id = TYPE_REAL;
	}
	return type;
}

const struct event_class *convert_class(struct schema *schema, const bt_event_class *from)
{
	const bt_stream_class *stream = bt_event_class_borrow_stream_class_const(from);
	struct event_class *class = schema_add_class(schema);

	class->name = keep_text(schema, bt_event_class_get_name(from) ?: "(unnamed)");
	class->channel = bt_stream_class_get_id(stream);
	class->id = bt_event_class_get_id(from);
	class->context = convert_type(
		schema, bt_stream_class_borrow_event_common_context_field_class_const(stream));
	class->own_context = convert_type(
		schema, bt_event_class_borrow_specific_context_field_class_const(from));
	class->payload = convert_type(schema,
				      bt_event_class_borrow_payload_field_class_const(from));
	return class;
}

static struct value convert_value(struct obstack *values, const struct type *type,
				  const struct bt_field *field);

static size_t count_members(const struct type *type)
{
	return type ? type->nr_members : 0;
}

static struct value *convert_members(struct obstack *values, struct value *items,
				     const struct type *type, const bt_field *field)
{
	for (size_t i = 0; i < count_members(type); i++)
		items[i] = convert_value(
			values, type->members[i].type,
			bt_field_structure_borrow_member_field_by_index_const(field, i));
	return items;
}

static struct value *new_values(struct obstack *values, size_t count)
{
	return obstack_alloc(values, count * sizeof(struct value));
}

static const struct value *convert_elements(struct obstack *values, const struct value *array,
					    const bt_field *field)
{
	struct value *items = new_values(values, array->length);

	for (size_t i = 0; i < array->length; i++)
		items[i] =
			convert_value(values, array->type->element,
				      bt_field_array_borrow_element_field_by_index_const(field, i));
	return items;
}

static uint64_t member_number(const struct value *value, const char *name)
{
	return value->items[type_member(value->type, name) - value->type->members].number;
}

static int64_t number_of(const bt_field *field)
{
	if (IS(bt_field_get_class_type(field), SIGNED_INTEGER))
		return bt_field_integer_signed_get_value(field);
	return bt_field_integer_unsigned_get_value(field);
}

static struct value convert_value(struct obstack *values, const struct type *type,
				  const bt_field *field)
{
	bt_field_class_type from = bt_field_get_class_type(field);
	struct value value = { type };

	if (IS(from, VARIANT))
		return convert_value(
			values,
			type->members[bt_field_variant_get_selected_option_index(field)].type,
			bt_field_variant_borrow_selected_option_field_const(field));
	if (type->id == TYPE_INTEGER) {
		value.number = number_of(field);
	} else if (type->id == TYPE_TEXT) {
		/* Past its length, libbabeltrace2 2.0 leaves the text of an earlier record. */
		value.length = bt_field_string_get_length(field);
		value.bytes = value.length ? bt_field_string_get_value(field) : "";
	} else if (type->id == TYPE_ARRAY) {
		value.length = bt_field_array_get_length(field);
		value.items = convert_elements(values, &value, field);
	} else if (type->id == TYPE_STRUCT) {
		value.length = type->nr_members;
		value.items = convert_members(values, new_values(values, value.length), type,
					      field);
		if (type_is_device(type))
			value.number = member_number(&value, "major") << DEVICE_MINOR_BITS |
				       member_number(&value, "minor");
	} else if (IS(from, SINGLE_PRECISION_REAL)) {
		value.real = bt_field_real_single_precision_get_value(field);
	} else if (IS(from, DOUBLE_PRECISION_REAL)) {
		value.real = bt_field_real_double_precision_get_value(field);
	}
	return value;
}

void convert_record(struct obstack *values, struct event *event, const struct event_class *class,
		    const bt_event *record)
{
	size_t shared = count_members(class->context);
	struct value *context = new_values(values, shared + count_members(class->own_context));
	struct value *payload = new_values(values, count_members(class->payload));

	convert_members(values, context, class->context,
			bt_event_borrow_common_context_field_const(record));
	convert_members(values, context + shared, class->own_context,
			bt_event_borrow_specific_context_field_const(record));
	convert_members(values, payload, class->payload,
			bt_event_borrow_payload_field_const(record));
	event->scopes[SCOPE_CONTEXT] = (const unsigned char *)context;
	event->scopes[SCOPE_PAYLOAD] = (const unsigned char *)payload;
}

int convert_cpu(const bt_packet *packet)
{
	const bt_field *context = bt_packet_borrow_context_field_const(packet);
	const bt_field *cpu =
		context ? bt_field_structure_borrow_member_field_by_name_const(context, "cpu_id") :
			  NULL;

	if (!cpu || !IS(bt_field_get_class_type(cpu), INTEGER))
		return NO_CPU;
	return (uint64_t)number_of(cpu) < MAX_CPUS ? (int)number_of(cpu) : NO_CPU;
}
