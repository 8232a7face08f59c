// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>
#include <inttypes.h>
#include <math.h>

#include "abi/spoor_ioctl.h"
#include "tools/common/format.h"
#include "tools/decode/trace.h"
#include "tools/model/value.h"

#define SOCKADDR_IN6_SIZE 28

/* For the members of a structure, of which nothing more is known. */
static const struct field plain_field;

static bool is_empty(const bt_field *value)
{
	if (value_is(value, BT_FIELD_CLASS_TYPE_ARRAY))
		return !bt_field_array_get_length(value);
	return value_is(value, BT_FIELD_CLASS_TYPE_STRING) && !value_text(value).length;
}

bool field_is_telling(const struct event *event, const struct field *field)
{
	const bt_field *value;
	int status;

	if (field->style == STYLE_STATUS) {
		status = value_number(event_value(event, field));
		return status == SPOOR_READ_UNREADABLE || status == SPOOR_READ_CUT;
	}
	if (!field->status)
		return field->style != STYLE_LENGTH;

	value = event_value(event, field);
	status = value_number(event_value(event, field->status));
	if (status == SPOOR_READ_OK || status == SPOOR_READ_CUT)
		return !is_empty(value) && (value_number(value) || !strstr(field->name, "_port"));
	return field->style == STYLE_TEXT && !is_empty(value) && status != SPOOR_READ_UNREADABLE;
}

/* A negative number's bits, as wide as its field. */
static uint64_t bits_of(const bt_field *value)
{
	uint64_t width =
		bt_field_class_integer_get_field_value_range(bt_field_borrow_class_const(value));

	return value_number(value) & (UINT64_MAX >> (64 - width));
}

static bool spell_label(FILE *out, const bt_field *value)
{
	bt_field_class_enumeration_mapping_label_array labels;
	uint64_t count = 0;

	if (value_is(value, BT_FIELD_CLASS_TYPE_SIGNED_ENUMERATION))
		bt_field_enumeration_signed_get_mapping_labels(value, &labels, &count);
	else if (value_is(value, BT_FIELD_CLASS_TYPE_UNSIGNED_ENUMERATION))
		bt_field_enumeration_unsigned_get_mapping_labels(value, &labels, &count);
	if (!count || !strcmp(*labels, "unnamed"))
		return false;
	put_text(out, *labels);
	return true;
}

static bool spell_address(FILE *out, const bt_field *value)
{
	uint64_t length = bt_field_array_get_length(value);
	unsigned char bytes[SOCKADDR_IN6_SIZE] = {};
	char text[INET6_ADDRSTRLEN];
	int family;

	for (uint64_t i = 0; i < length && i < sizeof(bytes); i++)
		bytes[i] = value_number(value_element(value, i));
	if (length == sizeof(struct in_addr) || length == sizeof(struct in6_addr)) {
		family = length == sizeof(struct in_addr) ? AF_INET : AF_INET6;
		fputs(inet_ntop(family, bytes, text, sizeof(text)), out);
		return true;
	}

	/* TCP's tracepoints keep a whole socket address, with the family in either byte order. */
	family = length == SOCKADDR_IN6_SIZE ? bytes[0] | bytes[1] : 0;
	if (family == FAMILY_INET)
		fputs(inet_ntop(AF_INET, bytes + 4, text, sizeof(text)), out);
	else if (family == FAMILY_INET6)
		fprintf(out, "[%s]", inet_ntop(AF_INET6, bytes + 8, text, sizeof(text)));
	else
		return false;
	fprintf(out, ":%u", bytes[2] << 8 | bytes[3]);
	return true;
}

static bool spell_integer(FILE *out, const struct event *event, const struct field *field,
			  const bt_field *value)
{
	const char *error;

	if (field->style == STYLE_SYMBOL)
		return symbols_spell(out, &event->trace->symbols, bits_of(value));
	if (spell_label(out, value) ||
	    (field->names && names_spell(out, field->names, bits_of(value))))
		return true;
	error = field->style == STYLE_RESULT ?
			dictionary_error(event->trace->abi, value_number(value)) :
			NULL;
	if (error)
		fputs(error, out);
	return error;
}

bool value_spell(FILE *out, const struct event *event, const struct field *field,
		 const bt_field *value)
{
	if (value_is(value, BT_FIELD_CLASS_TYPE_INTEGER))
		return spell_integer(out, event, field, value);
	if (field->style == STYLE_ADDRESS && value_is(value, BT_FIELD_CLASS_TYPE_ARRAY))
		return spell_address(out, value);
	if (field->style != STYLE_DEVICE)
		return false;
	put_unsigned(out, value_number(value) >> DEVICE_MINOR_BITS);
	putc(',', out);
	put_unsigned(out, value_number(value) & ((1U << DEVICE_MINOR_BITS) - 1));
	return true;
}

static void put_decimal(FILE *out, const bt_field *value)
{
	if (value_is(value, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER))
		put_signed(out, value_number(value));
	else
		put_unsigned(out, value_number(value));
}

static void put_integer(FILE *out, const bt_field *value)
{
	switch (bt_field_class_integer_get_preferred_display_base(
		bt_field_borrow_class_const(value))) {
	case BT_FIELD_CLASS_INTEGER_PREFERRED_DISPLAY_BASE_HEXADECIMAL:
		put_hex(out, bits_of(value));
		break;
	case BT_FIELD_CLASS_INTEGER_PREFERRED_DISPLAY_BASE_OCTAL:
		fprintf(out, "%#" PRIo64, bits_of(value));
		break;
	default:
		put_decimal(out, value);
	}
}

static void put_string(FILE *out, const struct event *event, const struct field *field,
		       const bt_field *value)
{
	int status = value_number(event_value(event, field->status));
	struct text text = value_text(value);

	if (status == SPOOR_READ_NULL)
		fputs("NULL", out);
	else
		put_quoted(out, text.bytes, status == SPOOR_READ_EMPTY ? 0 : text.length);
}

static const char *member_name(const bt_field *structure, uint64_t index)
{
	const bt_field_class *class = bt_field_borrow_class_const(structure);

	if (index == bt_field_class_structure_get_member_count(class))
		return NULL;
	return bt_field_class_structure_member_get_name(
		bt_field_class_structure_borrow_member_by_index_const(class, index));
}

static const bt_field *member_value(const bt_field *structure, uint64_t index)
{
	return value_unwrap(
		bt_field_structure_borrow_member_field_by_index_const(structure, index));
}

/* What is written the same way for people and in JSON. */
static void put_other(FILE *out, const bt_field *value)
{
	double real = NAN;

	if (value_is(value, BT_FIELD_CLASS_TYPE_SINGLE_PRECISION_REAL))
		real = bt_field_real_single_precision_get_value(value);
	else if (value_is(value, BT_FIELD_CLASS_TYPE_DOUBLE_PRECISION_REAL))
		real = bt_field_real_double_precision_get_value(value);

	if (value_is(value, BT_FIELD_CLASS_TYPE_BOOL))
		fputs(bt_field_bool_get_value(value) ? "true" : "false", out);
	else if (value_is(value, BT_FIELD_CLASS_TYPE_BIT_ARRAY))
		put_unsigned(out, bt_field_bit_array_get_value_as_integer(value));
	else if (isfinite(real))
		fprintf(out, "%.15g", real);
	else
		fputs("null", out);
}

void value_put(FILE *out, const struct event *event, const struct field *field,
	       const bt_field *value)
{
	if (value_spell(out, event, field, value))
		return;
	if (value_is(value, BT_FIELD_CLASS_TYPE_INTEGER)) {
		put_integer(out, value);
	} else if (value_is(value, BT_FIELD_CLASS_TYPE_STRING)) {
		put_string(out, event, field, value);
	} else if (value_is(value, BT_FIELD_CLASS_TYPE_ARRAY)) {
		putc('[', out);
		for (uint64_t i = 0; i < bt_field_array_get_length(value); i++) {
			fputs(i ? "," : "", out);
			value_put(out, event, field, value_element(value, i));
		}
		putc(']', out);
	} else if (value_is(value, BT_FIELD_CLASS_TYPE_STRUCTURE)) {
		putc('{', out);
		for (uint64_t i = 0; member_name(value, i); i++) {
			fputs(i ? " " : "", out);
			put_text(out, member_name(value, i));
			putc('=', out);
			value_put(out, event, &plain_field, member_value(value, i));
		}
		putc('}', out);
	} else {
		put_other(out, value);
	}
}

void value_put_json(FILE *out, const bt_field *value)
{
	if (value_is(value, BT_FIELD_CLASS_TYPE_INTEGER)) {
		put_decimal(out, value);
	} else if (value_is(value, BT_FIELD_CLASS_TYPE_STRING)) {
		put_json(out, value_text(value).bytes, value_text(value).length);
	} else if (value_is(value, BT_FIELD_CLASS_TYPE_ARRAY)) {
		putc('[', out);
		for (uint64_t i = 0; i < bt_field_array_get_length(value); i++) {
			fputs(i ? "," : "", out);
			value_put_json(out, value_element(value, i));
		}
		putc(']', out);
	} else if (value_is(value, BT_FIELD_CLASS_TYPE_STRUCTURE)) {
		putc('{', out);
		for (uint64_t i = 0; member_name(value, i); i++) {
			fputs(i ? "," : "", out);
			put_json_text(out, member_name(value, i));
			putc(':', out);
			value_put_json(out, member_value(value, i));
		}
		putc('}', out);
	} else {
		put_other(out, value);
	}
}
