// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <inttypes.h>

#include "tools/export/layout.h"
#include "tools/common/format.h"
#include "tools/model/file_name.h"
#include "tools/model/value.h"

#define REALTIME_LEVELS 100

/* In lttng_statedump_process_state */
enum status {
	STATUS_UNNAMED,
	STATUS_WAIT_CPU = 2,
	STATUS_ZOMBIE = 4,
	STATUS_WAIT,
	STATUS_DEAD = 7
};

static const char *const event_names[][2] = {
	{ "state_thread", "lttng_statedump_process_state" },
	{ "state_file", "lttng_statedump_file_descriptor" },
	{ "state_cwd", "lttng_statedump_cwd" },
	{ "state_socket", "lttng_statedump_socket" },
	{ "state_block_device", "lttng_statedump_block_device" },
	{ "state_irq", "lttng_statedump_interrupt" },
	{ "mark", "lttng_logger" },
	{ "cpu_frequency", "power_cpu_frequency" },
	{ "cpu_idle", "power_cpu_idle" },
	{ "netif_receive_skb", "net_if_receive_skb" },
	{ "netif_rx", "net_if_rx" },
	{},
};

/* LTTng goes by the names of the kernel's functions. */
static const char *const call_names[][2] = {
	{ "stat", "newstat" },
	{ "fstat", "newfstat" },
	{ "lstat", "newlstat" },
	{ "uname", "newuname" },
	{ "sendfile", "sendfile64" },
	{ "umount2", "umount" },
	{},
};

static const struct {
	const char *event, *from, *to;
} field_names[] = {
	{ "sched_", "pid", "tid" },
	{ "sched_", "prev_pid", "prev_tid" },
	{ "sched_", "next_pid", "next_tid" },
	{ "sched_", "old_pid", "old_tid" },
	{ "sched_", "parent_pid", "parent_tid" },
	{ "sched_", "child_pid", "child_tid" },
	{ "state_file", "path", "filename" },
	{ "state_block_device", "name", "diskname" },
	{ "state_irq", "name", "action" },
	{ "mark", "text", "msg" },
};

static const char *look_up(const char *const pairs[][2], const char *name)
{
	for (; (*pairs)[0]; pairs++)
		if (!strcmp((*pairs)[0], name))
			return (*pairs)[1];
	return name;
}

static void make_identifier(char *name)
{
	for (; *name; name++)
		if (!isascii(*name) || !isalnum(*name))
			*name = '_';
}

static bool is_of_system(const struct kind *kind, const char *system)
{
	return kind->system && !strcmp(kind->system, system);
}

static const char *prefix_of(const struct kind *kind)
{
	if (starts_with(kind->name, "softirq_"))
		return "irq_";
	if (starts_with(kind->name, "hrtimer_") || starts_with(kind->name, "itimer_"))
		return "timer_";
	if (is_of_system(kind, "kmem") && !starts_with(kind->name, "kmem_"))
		return "kmem_";
	return is_of_system(kind, "irq_vectors") ? "x86_irq_vectors_" : "";
}

void layout_names(const struct kind *kind, char name[LAYOUT_NAME_SIZE],
		  char older_name[LAYOUT_NAME_SIZE])
{
	*older_name = '\0';
	/* Trace Compass knows only the new names of these, and lttng-analyses only the old. */
	if (starts_with(kind->name, "softirq_") || !strcmp(kind->name, "netif_receive_skb"))
		snprintf(older_name, LAYOUT_NAME_SIZE, "%s", kind->name);

	if (kind->call)
		snprintf(name, LAYOUT_NAME_SIZE, "%.*s%s", (int)(call_of(kind->name) - kind->name),
			 kind->name, look_up(call_names, kind->call));
	else
		snprintf(name, LAYOUT_NAME_SIZE, "%s%s", prefix_of(kind),
			 look_up(event_names, kind->name));
	make_identifier(name);
	make_identifier(older_name);
}

static void declare(const struct layout *layout, const char *type, const char *name,
		    const char *tail)
{
	if (layout->declarations)
		fprintf(layout->declarations, "\t\t%s _%s%s;\n", type, name, tail);
}

static void add_s32(const struct layout *layout, const char *name, int64_t number)
{
	declare(layout, "s32", name, "");
	bytes_add_integer(layout->bytes, number, sizeof(int32_t));
}

static void add_text(const struct layout *layout, const char *name, struct text text)
{
	declare(layout, "string", name, "");
	bytes_add(layout->bytes, text.bytes, text.length);
	bytes_add(layout->bytes, "", 1);
}

/* Returns the size of a value. Enumerations and devices become plain integers. */
static size_t declare_integer(const struct layout *layout, const struct type *type,
			      const char *name, const char *tail)
{
	uint64_t bits = 32;
	char text[96];
	int base = 10;

	if (type->id == TYPE_INTEGER) {
		bits = (type->bits + 7) & ~7;
		base = type->base;
	}
	if (layout->declarations) {
		snprintf(text, sizeof(text),
			 "integer { size = %" PRIu64 "; align = 8; signed = %d; base = %d; }", bits,
			 type->is_signed, base);
		declare(layout, text, name, tail);
	}
	return bits / 8;
}

static void add_array(const struct layout *layout, const char *name, struct value array)
{
	uint64_t length = array.length;
	char count[LAYOUT_NAME_SIZE], tail[LAYOUT_NAME_SIZE + 8];
	size_t size;

	snprintf(count, sizeof(count), "_%s_length", name);
	snprintf(tail, sizeof(tail), "[_%s]", count);
	declare(layout, "u32", count, "");
	bytes_add_integer(layout->bytes, length, sizeof(uint32_t));
	size = declare_integer(layout, array.type->element, name, tail);
	for (uint64_t i = 0; i < length; i++)
		bytes_add_integer(layout->bytes, value_item(array, i).number, size);
}

static void add_data(const struct layout *layout, const char *name, struct value data)
{
	static struct scratch escaped;

	value_put_data(scratch_begin(&escaped), data);
	scratch_end(&escaped);
	add_text(layout, name, (struct text){ escaped.text, escaped.length });
}

static void add_value(const struct layout *layout, const struct field *field, const char *name,
		      struct value value)
{
	if (field->style == STYLE_TEXT)
		add_text(layout, name, value_text(value));
	else if (field->style == STYLE_DATA)
		add_data(layout, name, value);
	else if (value_is(value, TYPE_ARRAY))
		add_array(layout, name, value);
	else
		bytes_add_integer(layout->bytes, value.number,
				  declare_integer(layout, field->type, name, ""));
}

static bool is_optional_text(const struct field *field)
{
	return (field->style == STYLE_TEXT || field->style == STYLE_DATA) && field->status;
}

/* Optional text that is empty is left out: babeltrace2 would show an earlier record's. */
static bool is_absent(const struct event *event, const struct field *field)
{
	return field->style == STYLE_LENGTH ||
	       (is_optional_text(field) && !field_value(event, field).length);
}

uint64_t layout_variant(const struct event *event)
{
	const struct field *field;
	uint64_t variant = 0;

	for_each_field(field, &event->kind->payload) {
		if (is_optional_text(field))
			variant = variant << 1 | is_absent(event, field);
		if (field->is_fd || field->is_path)
			variant = variant << 1 |
				  !file_name_of(event, field, field_value(event, field));
	}
	return variant;
}

void layout_common(struct bytes *bytes, const struct thread *thread)
{
	const char *name = thread && *thread->name ? thread->name : "-";

	bytes_add_integer(bytes, thread ? thread->tid : -1, sizeof(int32_t));
	bytes_add(bytes, name, strlen(name) + 1);
}

void layout_context(const struct layout *layout, const struct event *event)
{
	const struct kind *kind = event->kind;
	const struct field *field;

	for_each_field(field, &kind->context)
		if (field != kind->tid && field != kind->procname && field->style != STYLE_LENGTH &&
		    field->style != STYLE_SYMBOL && field->style != STYLE_USER_STACK)
			add_value(layout, field, field->name, field_value(event, field));
}

static unsigned int request_mask(struct text letters)
{
	static const unsigned int bits[128] = {
		['W'] = 1, ['D'] = 2, ['R'] = 4, ['A'] = 8, ['S'] = 32, ['M'] = 64
	};
	unsigned int mask = 0;

	/* An F is a flush as the operation or before it, and forced unit access after it. */
	for (size_t i = 0; i < letters.length; i++) {
		if (letters.bytes[i] == 'F')
			mask |= mask & ~256 ? 512 : 256;
		mask |= bits[letters.bytes[i] & 127];
	}
	return mask;
}

static enum status status_of(struct text state)
{
	switch (state.length ? *state.bytes : 0) {
	case 0:
		return STATUS_UNNAMED;
	case 'R':
		return STATUS_WAIT_CPU;
	case 'Z':
		return STATUS_ZOMBIE;
	case 'X':
		return STATUS_DEAD;
	default:
		return STATUS_WAIT;
	}
}

/* Trace Compass would take both of the kernel's newer states for an unknown wait. */
static struct value older_state(struct value state)
{
	if (state.number == STATE_PREEMPTED)
		state.number = STATE_RUNNABLE;
	else if (state.number == STATE_IDLE)
		state.number = STATE_UNINTERRUPTIBLE;
	return state;
}

static void add_field(const struct layout *layout, const struct event *event,
		      const struct field *field)
{
	struct value value = field_value(event, field);
	const char *kind = event->kind->name, *name = field->identifier ?: field->name;

	for (size_t i = 0; !event->kind->call && i < ARRAY_SIZE(field_names); i++)
		if (!strcmp(field_names[i].from, field->name) &&
		    starts_with(kind, field_names[i].event))
			name = field_names[i].to;

	if (starts_with(kind, "sched_") && strstr(name, "prio"))
		add_s32(layout, name, value.number - REALTIME_LEVELS);
	else if (event->kind->role == ROLE_SWITCH && !strcmp(name, "prev_state"))
		add_value(layout, field, name, older_state(value));
	else if (starts_with(kind, "block_") && !strcmp(name, "rwbs"))
		add_s32(layout, name, request_mask(value_text(value)));
	else if (event->kind->role == ROLE_STATE_THREAD && !strcmp(name, "state"))
		add_s32(layout, "status", status_of(value_text(value)));
	else
		add_value(layout, field, name, value);
}

static int process_of(const struct thread *thread)
{
	return thread ? thread->pid ?: thread->tid : -1;
}

static void add_peer(const struct layout *layout, const struct event *event)
{
	struct value address = field_value(event, event->kind->keyed[KEY(uservaddr_addr)]);
	int family = event_number(event, KEY(uservaddr_family));
	bool known = family == FAMILY_INET && value_is(address, TYPE_ARRAY) && address.length == 4;

	add_s32(layout, "family", family);
	add_s32(layout, "dport", event_number(event, KEY(uservaddr_port)));
	declare(layout, "u8", "v4addr", "[4]");
	for (int i = 0; i < 4; i++)
		bytes_add_integer(layout->bytes, known ? value_item(address, i).number : 0, 1);
}

/* What LTTng's version of an event has, and the kernel's has not. */
static void add_extras(const struct layout *layout, const struct event *event)
{
	const struct kind *kind = event->kind;

	if (kind->role == ROLE_FORK) {
		add_s32(layout, "parent_pid",
			event->thread ? process_of(event->thread) :
					event_number(event, KEY(parent_pid)));
		add_s32(layout, "child_pid", process_of(event->target));
	} else if (starts_with(kind->name, "block_") && kind->keyed[KEY(comm)]) {
		add_s32(layout, "tid", event->thread ? event->thread->tid : -1);
	} else if (!strcmp(kind->name, "state_file") && !kind->keyed[KEY(flags)]) {
		add_s32(layout, "flags", 0);
	} else if (!strcmp(kind->name, "syscall_entry_connect")) {
		add_peer(layout, event);
	}
}

static void add_file_name(const struct layout *layout, const struct event *event,
			  const struct field *field)
{
	const char *file = file_name_of(event, field, field_value(event, field));
	char name[LAYOUT_NAME_SIZE];

	if (!file)
		return;
	snprintf(name, sizeof(name), "%s" FILE_NAME_SUFFIX, field->name);
	add_text(layout, name, (struct text){ file, strlen(file) });
}

/* The stack goes among the fields: babeltrace2 2.0 aborts on a sequence in an event's context. */
void layout_fields(const struct layout *layout, const struct event *event)
{
	const struct field *field;

	for_each_field(field, &event->kind->payload)
		if (!is_absent(event, field) && field->style != STYLE_USER_STACK)
			add_field(layout, event, field);
	add_extras(layout, event);
	for_each_field(field, &event->kind->payload)
		add_file_name(layout, event, field);
	for_each_field(field, &event->kind->context)
		if (field->style == STYLE_SYMBOL)
			add_value(layout, field, "callstack_kernel", field_value(event, field));
}
