// SPDX-License-Identifier: GPL-2.0
/* Events are gathered in a bundle for each CPU. tests/read/perfetto.proto names the field numbers. */
#include <stdlib.h>

#include "tools/export/perfetto_writer.h"
#include "tools/model/file_name.h"
#include "tools/model/value.h"
#include "tools/stack/stack.h"

#define BUNDLE_SIZE (32 << 10)

enum {
	TRACE_PACKET = 1
};
enum {
	PACKET_BUNDLE = 1,
	PACKET_PROCESSES = 2,
	PACKET_TIME = 8,
	PACKET_SEQUENCE = 10,
	PACKET_SYSTEM = 45
};
enum {
	SYSTEM_UTSNAME = 1
};
enum {
	UTSNAME_SYSTEM = 1,
	UTSNAME_VERSION,
	UTSNAME_RELEASE,
	UTSNAME_MACHINE
};
enum {
	PROCESSES_PROCESS = 1,
	PROCESSES_THREAD
};
enum {
	PROCESS_PID = 1,
	PROCESS_PPID,
	PROCESS_COMMAND
};
enum {
	THREAD_TID = 1,
	THREAD_NAME,
	THREAD_PID
};
enum {
	BUNDLE_CPU = 1,
	BUNDLE_EVENT,
	BUNDLE_LOST
};
enum {
	FTRACE_TIME = 1,
	FTRACE_TID,
	FTRACE_PRINT,
	FTRACE_GENERIC = 327,
	FTRACE_ENTER = 329,
	FTRACE_EXIT
};
enum {
	PRINT_TEXT = 2
};
enum {
	CALL_NUMBER = 1,
	CALL_RESULT
};
enum {
	GENERIC_NAME = 1,
	GENERIC_FIELD
};
enum {
	FIELD_NAME = 1,
	FIELD_TEXT = 3,
	FIELD_SIGNED,
	FIELD_UNSIGNED
};

/* The fields of each are numbered from 1, in this order. */
static const struct native_type {
	const char *name;
	unsigned int number;
	const char *fields[MAX_NATIVE_FIELDS + 1];
} native_types[] = {
	{ "sched_switch",
	  4,
	  { "prev_comm", "prev_pid", "prev_prio", "prev_state", "next_comm", "next_pid",
	    "next_prio" } },
	{ "sched_waking", 20, { "comm", "pid", "prio", "success", "target_cpu" } },
	{ "sched_wakeup", 17, { "comm", "pid", "prio", "success", "target_cpu" } },
	{ "sched_wakeup_new", 114, { "comm", "pid", "prio", "success", "target_cpu" } },
	{ "sched_process_free", 240, { "comm", "pid", "prio" } },
	{ "softirq_entry", 24, { "vec" } },
	{ "softirq_exit", 25, { "vec" } },
	{ "irq_handler_entry", 36, { "irq", "name" } },
	{ "irq_handler_exit", 37, { "irq", "ret" } },
	{ "task_newtask", 235, { "pid", "comm", "clone_flags", "oom_score_adj" } },
	{ "task_rename", 236, { "pid", "oldcomm", "newcomm", "oom_score_adj" } },
	{ "cpu_frequency", 11, { "state", "cpu_id" } },
	{ "cpu_idle", 13, { "state", "cpu_id" } },
};

struct bundle {
	int cpu;
	bool lost;	  /* before its first event */
	bool has_unknown; /* the CPU's unknown thread has occurred */
	struct bytes events;
};

const struct native_type *native_type(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(native_types); i++)
		if (!strcmp(native_types[i].name, name))
			return &native_types[i];
	return NULL;
}

struct stamp stamp_of(const struct event *event)
{
	bool known = event->thread && event->thread->tid != NO_TID;

	return (struct stamp){ event->clock, event->cpu,
			       known ? event->thread->tid : UNKNOWN_TID(event->cpu) };
}

static void copy_text(struct native_field *field, struct text text)
{
	field->type = NATIVE_TEXT;
	*(char *)mempcpy(field->text, text.bytes, MIN(text.length, sizeof(field->text) - 1)) = 0;
}

void native_set_text(struct native_field *field, const char *text)
{
	copy_text(field, (struct text){ text, strlen(text) });
}

void native_copy(struct native_event *copy, const struct native_type *type,
		 const struct event *event)
{
	*copy = (struct native_event){ type, stamp_of(event) };
	for (size_t i = 0; type->fields[i]; i++) {
		struct value value =
			field_value(event, fields_find(&event->kind->payload, type->fields[i]));
		struct native_field *field = &copy->fields[i];

		if (value_is(value, TYPE_TEXT)) {
			copy_text(field, value_text(value));
		} else if (value.type) {
			field->type = value.type->is_signed ? NATIVE_SIGNED : NATIVE_UNSIGNED;
			field->number = value.number;
		}
	}
}

/* A protobuf's string must be valid UTF-8. */
static void add_text(struct perfetto_writer *writer, struct bytes *bytes, unsigned int field,
		     struct text text)
{
	put_safe(scratch_begin(&writer->text), text.bytes, text.length);
	scratch_end(&writer->text);
	proto_bytes(bytes, field, writer->text.text, writer->text.length);
}

static void add_string(struct perfetto_writer *writer, struct bytes *bytes, unsigned int field,
		       const char *string)
{
	add_text(writer, bytes, field, (struct text){ string, strlen(string) });
}

static size_t begin_packet(struct perfetto_writer *writer)
{
	size_t begin = proto_begin(&writer->packet, TRACE_PACKET);

	proto_number(&writer->packet, PACKET_SEQUENCE, 1);
	return begin;
}

static void end_packet(struct perfetto_writer *writer, size_t begin)
{
	proto_end(&writer->packet, begin);
	fwrite(writer->packet.data, 1, writer->packet.size, writer->out);
	writer->packet.size = 0;
}

void write_system(struct perfetto_writer *writer, const struct machine *machine)
{
	struct bytes *bytes = &writer->packet;
	size_t packet = begin_packet(writer), system = proto_begin(bytes, PACKET_SYSTEM);
	size_t utsname = proto_begin(bytes, SYSTEM_UTSNAME);

	add_string(writer, bytes, UTSNAME_SYSTEM, "Linux");
	add_string(writer, bytes, UTSNAME_VERSION, machine->version);
	add_string(writer, bytes, UTSNAME_RELEASE, machine->release);
	add_string(writer, bytes, UTSNAME_MACHINE, machine->architecture);
	proto_end(bytes, utsname);
	proto_end(bytes, system);
	end_packet(writer, packet);
}

void write_thread(struct perfetto_writer *writer, uint64_t clock, const struct thread *thread,
		  int ppid)
{
	struct bytes *bytes = &writer->packet;
	size_t packet = begin_packet(writer), processes, entry;

	proto_number(bytes, PACKET_TIME, clock);
	processes = proto_begin(bytes, PACKET_PROCESSES);
	if (thread->pid == thread->tid && ppid != UNKNOWN_PARENT) {
		entry = proto_begin(bytes, PROCESSES_PROCESS);
		proto_number(bytes, PROCESS_PID, thread->pid);
		proto_number(bytes, PROCESS_PPID, ppid);
		add_string(writer, bytes, PROCESS_COMMAND, thread->name);
		/* The viewer would split a lone argument at its spaces. */
		add_string(writer, bytes, PROCESS_COMMAND, "");
		proto_end(bytes, entry);
	}
	entry = proto_begin(bytes, PROCESSES_THREAD);
	proto_number(bytes, THREAD_TID, thread->tid);
	add_string(writer, bytes, THREAD_NAME, thread->name);
	proto_number(bytes, THREAD_PID, thread->pid);
	proto_end(bytes, entry);
	proto_end(bytes, processes);
	end_packet(writer, packet);
}

static void write_bundle(struct perfetto_writer *writer, struct bundle *bundle)
{
	struct bytes *bytes = &writer->packet;
	size_t packet = begin_packet(writer), begin = proto_begin(bytes, PACKET_BUNDLE);

	proto_number(bytes, BUNDLE_CPU, bundle->cpu);
	if (bundle->events.size)
		bytes_add(bytes, bundle->events.data, bundle->events.size);
	if (bundle->lost)
		proto_number(bytes, BUNDLE_LOST, true);
	proto_end(bytes, begin);
	end_packet(writer, packet);
	bundle->events.size = 0;
	bundle->lost = false;
}

static struct bundle *bundle_of(struct perfetto_writer *writer, int cpu)
{
	struct bundle *bundle = table_get(&writer->bundles, &cpu, sizeof(cpu), sizeof(*bundle));

	bundle->cpu = cpu;
	return bundle;
}

void write_loss(struct perfetto_writer *writer, int cpu)
{
	struct bundle *bundle = bundle_of(writer, cpu);

	if (bundle->events.size)
		write_bundle(writer, bundle);
	bundle->lost = true;
}

/* Where an event and its body begin in a bundle. */
struct nest {
	struct bytes *bytes;
	size_t event, body;
};

static struct nest begin_event(struct perfetto_writer *writer, struct stamp stamp,
			       unsigned int number)
{
	struct bundle *bundle = bundle_of(writer, stamp.cpu);
	struct nest nest = { &bundle->events };

	if (bundle->events.size >= BUNDLE_SIZE)
		write_bundle(writer, bundle);
	bundle->has_unknown |= stamp.tid == UNKNOWN_TID(stamp.cpu);
	nest.event = proto_begin(nest.bytes, BUNDLE_EVENT);
	proto_number(nest.bytes, FTRACE_TIME, stamp.clock);
	proto_number(nest.bytes, FTRACE_TID, stamp.tid);
	nest.body = proto_begin(nest.bytes, number);
	return nest;
}

static void end_event(struct nest nest)
{
	proto_end(nest.bytes, nest.body);
	proto_end(nest.bytes, nest.event);
}

void write_native(struct perfetto_writer *writer, const struct native_event *event)
{
	struct nest nest = begin_event(writer, event->stamp, event->type->number);

	for (unsigned int i = 0; i < MAX_NATIVE_FIELDS; i++) {
		const struct native_field *field = &event->fields[i];

		if (field->type == NATIVE_TEXT)
			add_string(writer, nest.bytes, i + 1, field->text);
		else if (field->type)
			proto_number(nest.bytes, i + 1, field->number);
	}
	end_event(nest);
}

/* The viewer formats an event of a name that it knows by its own rules, so no value is spelt. */
void write_native_as_generic(struct perfetto_writer *writer, const struct native_event *event)
{
	struct nest nest = begin_event(writer, event->stamp, FTRACE_GENERIC);

	add_string(writer, nest.bytes, GENERIC_NAME, event->type->name);
	for (unsigned int i = 0; i < MAX_NATIVE_FIELDS; i++) {
		const struct native_field *field = &event->fields[i];
		size_t begin;

		if (!field->type)
			continue;
		begin = proto_begin(nest.bytes, GENERIC_FIELD);
		add_string(writer, nest.bytes, FIELD_NAME, event->type->fields[i]);
		if (field->type == NATIVE_TEXT)
			add_string(writer, nest.bytes, FIELD_TEXT, field->text);
		else
			proto_number(nest.bytes,
				     field->type == NATIVE_SIGNED ? FIELD_SIGNED : FIELD_UNSIGNED,
				     field->number);
		proto_end(nest.bytes, begin);
	}
	end_event(nest);
}

static void add_field(struct perfetto_writer *writer, struct bytes *bytes,
		      const struct event *event, const struct field *field)
{
	struct value value = field_value(event, field);
	size_t begin = proto_begin(bytes, GENERIC_FIELD);
	FILE *spelling = scratch_begin(&writer->spelling);

	add_string(writer, bytes, FIELD_NAME, field->name);
	if (value_is(value, TYPE_TEXT)) {
		add_text(writer, bytes, FIELD_TEXT, value_text(value));
	} else if (!value_is(value, TYPE_INTEGER)) {
		value_put(spelling, event, field, value);
		add_string(writer, bytes, FIELD_TEXT, scratch_end(&writer->spelling));
	} else if (field->form < FORM_VPID && value_spell(spelling, event, field, value)) {
		add_string(writer, bytes, FIELD_TEXT, scratch_end(&writer->spelling));
	} else {
		proto_number(bytes, value.type->is_signed ? FIELD_SIGNED : FIELD_UNSIGNED,
			     value.number);
	}
	proto_end(bytes, begin);
}

/* The name has a field of its own, so that the descriptor stays a number. */
static void add_file_name(struct perfetto_writer *writer, struct bytes *bytes,
			  const struct event *event, const struct field *field)
{
	const char *name = file_name_of(event, field, field_value(event, field));
	size_t begin;

	if (!name)
		return;
	begin = proto_begin(bytes, GENERIC_FIELD);
	fprintf(scratch_begin(&writer->spelling), "%s" FILE_NAME_SUFFIX, field->name);
	add_string(writer, bytes, FIELD_NAME, scratch_end(&writer->spelling));
	add_string(writer, bytes, FIELD_TEXT, name);
	proto_end(bytes, begin);
}

static void add_stack(struct perfetto_writer *writer, struct bytes *bytes,
		      const struct event *event)
{
	const struct stack *stack = stack_of(event);
	size_t begin = proto_begin(bytes, GENERIC_FIELD);
	FILE *frames = scratch_begin(&writer->spelling);

	for (size_t i = 0; i < stack->count; i++) {
		fputs(i ? " <- " : "", frames);
		stack_put_frame(frames, stack, i);
	}
	add_string(writer, bytes, FIELD_NAME, "stack");
	add_string(writer, bytes, FIELD_TEXT, scratch_end(&writer->spelling));
	proto_end(bytes, begin);
}

void write_stack(struct perfetto_writer *writer, const struct event *event)
{
	struct nest nest = begin_event(writer, stamp_of(event), FTRACE_GENERIC);

	fprintf(scratch_begin(&writer->spelling), "stack_of_%s", event->kind->name);
	add_string(writer, nest.bytes, GENERIC_NAME, scratch_end(&writer->spelling));
	add_stack(writer, nest.bytes, event);
	end_event(nest);
}

void write_generic(struct perfetto_writer *writer, const struct event *event)
{
	struct nest nest = begin_event(writer, stamp_of(event), FTRACE_GENERIC);
	const struct kind *kind = event->kind;
	const struct field *field;

	add_string(writer, nest.bytes, GENERIC_NAME, kind->name);
	for_each_field(field, &kind->payload) {
		if (field_is_telling(event, field))
			add_field(writer, nest.bytes, event, field);
		add_file_name(writer, nest.bytes, event, field);
	}
	for_each_field(field, &kind->context)
		if (field != kind->tid && field_is_telling(event, field) &&
		    !fields_find(&kind->payload, field->name))
			add_field(writer, nest.bytes, event, field);
	if (has_stack(kind))
		add_stack(writer, nest.bytes, event);
	end_event(nest);
}

void write_call_entry(struct perfetto_writer *writer, struct stamp stamp, int number)
{
	struct nest nest = begin_event(writer, stamp, FTRACE_ENTER);

	proto_number(nest.bytes, CALL_NUMBER, number);
	end_event(nest);
}

void write_call_exit(struct perfetto_writer *writer, struct stamp stamp, int number, int64_t result)
{
	struct nest nest = begin_event(writer, stamp, FTRACE_EXIT);

	proto_number(nest.bytes, CALL_NUMBER, number);
	proto_number(nest.bytes, CALL_RESULT, result);
	end_event(nest);
}

/* The text is "phase|pid|name". A pid of 0 leaves the thread in the process that it has. */
void write_slice(struct perfetto_writer *writer, struct stamp stamp, char phase, const char *prefix,
		 struct text name)
{
	struct nest nest = begin_event(writer, stamp, FTRACE_PRINT);
	FILE *out = scratch_begin(&writer->text);
	const char *end = name.bytes + name.length, *bar;

	fprintf(out, "%c|0|%s", phase, prefix);
	for (; (bar = memchr(name.bytes, '|', end - name.bytes)); name.bytes = bar + 1) {
		put_safe(out, name.bytes, bar - name.bytes);
		fputs("\\x7c", out);
	}
	put_safe(out, name.bytes, end - name.bytes);
	putc('\n', out);
	scratch_end(&writer->text);
	proto_bytes(nest.bytes, PRINT_TEXT, writer->text.text, writer->text.length);
	end_event(nest);
}

void writer_finish(struct perfetto_writer *writer)
{
	struct bundle **bundles = table_values(&writer->bundles, NULL);

	for (struct bundle **each = bundles; *each; each++) {
		int tid = UNKNOWN_TID((*each)->cpu);
		struct thread unknown = { .tid = tid, .pid = tid, .name = UNKNOWN_NAME };

		write_bundle(writer, *each);
		if ((*each)->has_unknown)
			write_thread(writer, 0, &unknown, 0);
	}
	free(bundles);
}
