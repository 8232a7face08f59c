// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>
#include <inttypes.h>
#include <math.h>

#include "abi/spoor_ioctl.h"
#include "tools/common/format.h"
#include "tools/decode/trace.h"
#include "tools/model/file_name.h"
#include "tools/model/value.h"
#include "tools/model/vpid.h"

#define SOCKADDR_IN6_SIZE 28
#define MAC_ADDRESS_SIZE  6

/* For the members of a structure, of which nothing more is known. */
static const struct field plain_field;

static bool is_empty(struct value value)
{
	return (value_is(value, TYPE_ARRAY) || value_is(value, TYPE_TEXT)) && !value.length;
}

bool field_is_telling(const struct event *event, const struct field *field)
{
	struct value value;
	int status;

	if (field->style == STYLE_STATUS) {
		status = field_number(event, field);
		return status == SPOOR_READ_CUT ||
		       (status == SPOOR_READ_UNREADABLE && !event->kind->function);
	}
	if (field->style == STYLE_HIDDEN || field->is_fetched)
		return field->style != STYLE_HIDDEN;
	/* An exit that has found its entry is told with the time between them. */
	if (field->style == STYLE_TIMING)
		return !event->call;
	if (!field->status)
		return field->style != STYLE_LENGTH && field->style != STYLE_USER_STACK &&
		       field != event->kind->stack;

	value = field_value(event, field);
	status = field_number(event, field->status);
	if (status == SPOOR_READ_OK || status == SPOOR_READ_CUT)
		return !is_empty(value) && (value.number || !field->only_if_set);
	return field->style == STYLE_TEXT && !is_empty(value) && status != SPOOR_READ_UNREADABLE;
}

static bool spell_label(FILE *out, struct value value)
{
	const char *label = value_label(value);

	if (!label || !strcmp(label, "unnamed"))
		return false;
	put_text(out, label);
	return true;
}

/* The address in the @length bytes from @start. */
static bool spell_one_address(FILE *out, struct value value, uint64_t start, uint64_t length)
{
	unsigned char bytes[SOCKADDR_IN6_SIZE] = {};
	char text[INET6_ADDRSTRLEN];
	int family;

	for (uint64_t i = 0; i < length && i < sizeof(bytes); i++)
		bytes[i] = value_item(value, start + i).number;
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

/* A batch of messages has a whole socket address for each. */
static bool spell_address(FILE *out, struct value value)
{
	if (!value.length || value.length % SOCKADDR_IN6_SIZE)
		return spell_one_address(out, value, 0, value.length);
	if (!spell_one_address(out, value, 0, SOCKADDR_IN6_SIZE))
		return false;
	for (uint64_t at = SOCKADDR_IN6_SIZE; at < value.length; at += SOCKADDR_IN6_SIZE) {
		putc(',', out);
		if (!spell_one_address(out, value, at, SOCKADDR_IN6_SIZE))
			putc('?', out);
	}
	return true;
}

void value_put_data(FILE *out, struct value data)
{
	for (uint64_t i = 0; i < data.length; i++) {
		unsigned char byte = value_item(data, i).number;

		if (is_plain_ascii(byte))
			putc(byte, out);
		else if (byte == '"' || byte == '\\')
			fprintf(out, "\\%c", byte);
		else if (byte == '\n' || byte == '\t' || byte == '\r')
			fprintf(out, "\\%c", byte == '\n' ? 'n' : byte == '\t' ? 't' : 'r');
		else
			fprintf(out, "\\x%02x", byte);
	}
}

static bool spell_mac_address(FILE *out, struct value value)
{
	for (size_t i = 0; i < value.length; i++)
		fprintf(out, "%s%02x", i ? ":" : "", (unsigned char)value_item(value, i).number);
	return true;
}

static void put_decimal(FILE *out, struct value value)
{
	if (value.type->is_signed)
		put_signed(out, value.number);
	else
		put_unsigned(out, value.number);
}

static bool spell_case(FILE *out, const struct event *event, const struct field *field,
		       struct value value)
{
	for (size_t i = 0; i < field->nr_cases; i++) {
		const struct names_case *each = &field->cases[i];
		uint64_t selector;

		if (each->selector)
			selector = field_number(event, each->selector);
		else if (event->call && !event->call->unsure && !is_error(value.number))
			selector = event->call->selector;
		else
			return false;
		if ((selector & each->mask) == each->value)
			return names_spell(out, each->names, value_bits(value), 16);
	}
	return false;
}

static bool spell_vpid(FILE *out, const struct event *event, struct value value)
{
	const char *name;
	int tid = vpid_find(event, value.number, &name);

	if (!tid)
		return false;
	put_decimal(out, value);
	putc('<', out);
	put_text(out, name);
	fprintf(out, "[%d]>", tid);
	return true;
}

static void put_jiffies(FILE *out, const struct event *event, const struct field *field,
			struct value value)
{
	uint64_t hz = schema_number(&event->trace->schema, "hz");
	int64_t length = value.number;
	const char *before = "", *after = "";

	put_decimal(out, value);
	fputs(" jiffies", out);
	if (field->form == FORM_JIFFIES_AT) {
		unsigned int spare = 64 - value.type->bits;

		if (!field->now || field->now == field)
			return;
		/* The count wraps round at the width of its field. */
		length = (int64_t)((value_bits(value) - field_number(event, field->now))
				   << spare) >>
			 spare;
		before = length < 0 ? "" : "in ";
		after = length < 0 ? " ago" : "";
		length = length < 0 ? ~length + (length > INT64_MIN) : length;
	}
	if (hz && length >= 0 && length <= UINT32_MAX)
		fprintf(out, " (%s%s%s)", before, DURATION(length * NSEC_PER_SEC / hz), after);
}

/* A set that is more than half full is written as what it lacks. */
static void put_signal_set(FILE *out, enum abi abi, uint64_t set)
{
	if (__builtin_popcountll(set) > 32) {
		putc('~', out);
		set = ~set;
	}
	putc('[', out);
	while (set) {
		int signal = __builtin_ctzll(set) + 1;
		const char *name = dictionary_signal(abi, signal);

		if (name)
			fputs(name, out);
		else
			fprintf(out, "SIG%d", signal);
		set &= set - 1;
		fputs(set ? "," : "", out);
	}
	putc(']', out);
}

static bool spell_form(FILE *out, const struct event *event, const struct field *field,
		       struct value value)
{
	char status[WAIT_STATUS_SIZE];
	uint32_t bits = value.number;

	switch (field->form) {
	case FORM_CASES:
		return spell_case(out, event, field, value);
	case FORM_WAIT_STATUS:
		fputs(format_wait_status(status, event->trace->abi, value.number), out);
		return true;
	case FORM_SIGNAL_SET:
		put_signal_set(out, event->trace->abi, value_bits(value));
		return true;
	case FORM_IPV4:
		fprintf(out, "%u.%u.%u.%u", bits >> 24, bits >> 16 & 0xff, bits >> 8 & 0xff,
			bits & 0xff);
		return true;
	case FORM_VPID:
		return spell_vpid(out, event, value);
	case FORM_UNIT:
		put_decimal(out, value);
		put_text(out, field->unit);
		return true;
	case FORM_JIFFIES:
	case FORM_JIFFIES_AT:
		put_jiffies(out, event, field, value);
		return true;
	case FORM_DURATION:
		fputs(DURATION(value_bits(value)), out);
		return true;
	case FORM_CLOCK:
		fprintf(out, "%s earlier",
			DURATION(event->clock - MIN(value_bits(value), event->clock)));
		return true;
	default:
		return false;
	}
}

/* The zero in a field that could not be read stands for nothing. */
static bool was_read(const struct event *event, const struct field *field)
{
	int status = field_number(event, field->status);

	return status == SPOOR_READ_OK || status == SPOOR_READ_CUT;
}

static bool spell_integer(FILE *out, const struct event *event, const struct field *field,
			  struct value value)
{
	const char *error;

	if (field->style == STYLE_SYMBOL)
		return symbols_spell(out, &event->trace->symbols, value_bits(value));
	if (spell_label(out, value))
		return true;
	if (field->names && was_read(event, field) &&
	    names_spell(out, field->names, value_bits(value), value.type->base))
		return true;
	if (field->form && was_read(event, field) && spell_form(out, event, field, value))
		return true;
	error = field->style == STYLE_RESULT ? dictionary_error(event->trace->abi, value.number) :
					       NULL;
	if (error)
		fputs(error, out);
	return error;
}

static void put_array(FILE *out, const struct event *event, const struct field *field,
		      struct value value)
{
	putc('[', out);
	for (uint64_t i = 0; i < value.length; i++) {
		fputs(i ? "," : "", out);
		value_put(out, event, field, value_item(value, i));
	}
	putc(']', out);
}

bool value_spell(FILE *out, const struct event *event, const struct field *field,
		 struct value value)
{
	if (value_is(value, TYPE_INTEGER))
		return spell_integer(out, event, field, value);
	if (field->style == STYLE_ADDRESS && value_is(value, TYPE_ARRAY))
		return value.length == MAC_ADDRESS_SIZE && !event->kind->call ?
			       spell_mac_address(out, value) :
			       spell_address(out, value);
	if (field->style == STYLE_DATA && value.length) {
		value_put_data(out, value);
		return true;
	}
	if (field->names && value_is(value, TYPE_ARRAY) && value.length) {
		put_array(out, event, field, value);
		return true;
	}
	if (field->style != STYLE_DEVICE)
		return false;
	put_unsigned(out, value.number >> DEVICE_MINOR_BITS);
	putc(',', out);
	put_unsigned(out, value.number & ((1U << DEVICE_MINOR_BITS) - 1));
	return true;
}

static void put_integer(FILE *out, struct value value)
{
	switch (value.type->base) {
	case 16:
		put_hex(out, value_bits(value));
		break;
	case 8:
		fprintf(out, "%#" PRIo64, value_bits(value));
		break;
	default:
		put_decimal(out, value);
	}
}

static void put_string(FILE *out, const struct event *event, const struct field *field,
		       struct value value)
{
	int status = field_number(event, field->status);
	struct text text = value_text(value);

	if (status == SPOOR_READ_NULL)
		fputs("NULL", out);
	else
		put_quoted(out, text.bytes, status == SPOOR_READ_EMPTY ? 0 : text.length);
}

static void put_unfetched(FILE *out, const struct event *event, const struct field *field)
{
	int status = field_number(event, field->status);

	if (status == SPOOR_READ_NULL)
		fputs(field->style == STYLE_TEXT ? "NULL" : "<null>", out);
	else
		fputs(status == SPOOR_READ_UNREADABLE ? "<unreadable>" : "<unknown>", out);
}

/* What is written the same way for people and in JSON. */
static void put_other(FILE *out, struct value value)
{
	if (value_is(value, TYPE_REAL) && isfinite(value.real))
		fprintf(out, "%.15g", value.real);
	else
		fputs("null", out);
}

void value_put(FILE *out, const struct event *event, const struct field *field, struct value value)
{
	const char *string = field->form == FORM_STRING ?
				     names_find(field->names, value_bits(value)) :
				     NULL;

	if (is_unfetched(event, field)) {
		put_unfetched(out, event, field);
		return;
	}
	if (string) {
		put_quoted(out, string, strlen(string));
		return;
	}
	if (field->style == STYLE_DATA) {
		putc('"', out);
		value_put_data(out, value);
		putc('"', out);
		return;
	}
	if (value_spell(out, event, field, value))
		return;
	if (value_is(value, TYPE_INTEGER)) {
		put_integer(out, value);
		put_file_name(out, file_name_of(event, field, value));
	} else if (value_is(value, TYPE_TEXT)) {
		put_string(out, event, field, value);
		put_file_name(out, file_name_of(event, field, value));
	} else if (value_is(value, TYPE_ARRAY)) {
		put_array(out, event, field, value);
	} else if (value_is(value, TYPE_STRUCT)) {
		putc('{', out);
		for (uint64_t i = 0; i < value.length; i++) {
			fputs(i ? " " : "", out);
			put_text(out, value.type->members[i].name);
			putc('=', out);
			value_put(out, event, &plain_field, value_item(value, i));
		}
		putc('}', out);
	} else {
		put_other(out, value);
	}
}

void value_put_json(FILE *out, struct value value)
{
	if (value_is(value, TYPE_INTEGER)) {
		put_decimal(out, value);
	} else if (value_is(value, TYPE_TEXT)) {
		put_json(out, value_text(value).bytes, value_text(value).length);
	} else if (value_is(value, TYPE_ARRAY)) {
		putc('[', out);
		for (uint64_t i = 0; i < value.length; i++) {
			fputs(i ? "," : "", out);
			value_put_json(out, value_item(value, i));
		}
		putc(']', out);
	} else if (value_is(value, TYPE_STRUCT)) {
		putc('{', out);
		for (uint64_t i = 0; i < value.length; i++) {
			fputs(i ? "," : "", out);
			put_json_text(out, value.type->members[i].name);
			putc(':', out);
			value_put_json(out, value_item(value, i));
		}
		putc('}', out);
	} else {
		put_other(out, value);
	}
}
