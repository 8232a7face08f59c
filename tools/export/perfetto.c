// SPDX-License-Identifier: GPL-2.0
/*
 * A trace as Perfetto's own recorder would have written it from ftrace: bundles of events for each
 * CPU, from which the viewer builds its tracks. tests/read/perfetto.proto names the field numbers.
 */
#include <fnmatch.h>
#include <stdlib.h>

#include "tools/export/bytes.h"
#include "tools/export/export.h"
#include "tools/common/format.h"
#include "tools/model/output_file.h"
#include "tools/model/value.h"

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

/* The events that the viewer makes tracks of. Their fields are numbered from 1, in this order. */
static const struct native {
	const char *name;
	unsigned int number;
	const char *fields[8];
} natives[] = {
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
	bool lost; /* before its first event */
	struct bytes events;
};

struct exporter {
	FILE *out;
	struct table bundles; /* by CPU */
	struct bytes packet;
	struct scratch text, spelling;
	bool knows_calls; /* the viewer has this architecture's names for them */
	bool has_waking;
};

/* A protobuf's string must be valid UTF-8. */
static void add_text(struct exporter *exporter, struct bytes *bytes, unsigned int field,
		     struct text text)
{
	put_safe(scratch_begin(&exporter->text), text.bytes, text.length);
	scratch_end(&exporter->text);
	proto_bytes(bytes, field, exporter->text.text, exporter->text.length);
}

static void add_string(struct exporter *exporter, struct bytes *bytes, unsigned int field,
		       const char *string)
{
	add_text(exporter, bytes, field, (struct text){ string, strlen(string) });
}

static size_t begin_packet(struct exporter *exporter)
{
	size_t begin = proto_begin(&exporter->packet, TRACE_PACKET);

	proto_number(&exporter->packet, PACKET_SEQUENCE, 1);
	return begin;
}

static void end_packet(struct exporter *exporter, size_t begin)
{
	proto_end(&exporter->packet, begin);
	fwrite(exporter->packet.data, 1, exporter->packet.size, exporter->out);
	exporter->packet.size = 0;
}

static void write_system(struct exporter *exporter, const struct machine *machine)
{
	struct bytes *bytes = &exporter->packet;
	size_t packet = begin_packet(exporter), system = proto_begin(bytes, PACKET_SYSTEM);
	size_t utsname = proto_begin(bytes, SYSTEM_UTSNAME);

	add_string(exporter, bytes, UTSNAME_SYSTEM, "Linux");
	add_string(exporter, bytes, UTSNAME_VERSION, machine->version);
	add_string(exporter, bytes, UTSNAME_RELEASE, machine->release);
	add_string(exporter, bytes, UTSNAME_MACHINE, machine->architecture);
	proto_end(bytes, utsname);
	proto_end(bytes, system);
	end_packet(exporter, packet);
}

static void write_thread(struct exporter *exporter, const struct event *event, int parent)
{
	const struct thread *thread = event->target;
	struct bytes *bytes = &exporter->packet;
	size_t packet = begin_packet(exporter), processes, entry;

	proto_number(bytes, PACKET_TIME, event->clock);
	processes = proto_begin(bytes, PACKET_PROCESSES);
	if (thread->pid == thread->tid) {
		entry = proto_begin(bytes, PROCESSES_PROCESS);
		proto_number(bytes, PROCESS_PID, thread->pid);
		proto_number(bytes, PROCESS_PPID, parent);
		add_string(exporter, bytes, PROCESS_COMMAND, thread->name);
		proto_end(bytes, entry);
	}
	entry = proto_begin(bytes, PROCESSES_THREAD);
	proto_number(bytes, THREAD_TID, thread->tid);
	add_string(exporter, bytes, THREAD_NAME, thread->name);
	proto_number(bytes, THREAD_PID, thread->pid);
	proto_end(bytes, entry);
	proto_end(bytes, processes);
	end_packet(exporter, packet);
}

static void write_bundle(struct exporter *exporter, struct bundle *bundle)
{
	struct bytes *bytes = &exporter->packet;
	size_t packet = begin_packet(exporter), begin = proto_begin(bytes, PACKET_BUNDLE);

	proto_number(bytes, BUNDLE_CPU, bundle->cpu);
	if (bundle->events.size)
		bytes_add(bytes, bundle->events.data, bundle->events.size);
	if (bundle->lost)
		proto_number(bytes, BUNDLE_LOST, true);
	proto_end(bytes, begin);
	end_packet(exporter, packet);
	bundle->events.size = 0;
	bundle->lost = false;
}

/* Where an event and its body begin in a bundle. */
struct nest {
	size_t event, body;
};

static struct nest begin_event(struct bytes *bytes, const struct event *event, unsigned int number)
{
	struct nest nest = { proto_begin(bytes, BUNDLE_EVENT) };

	proto_number(bytes, FTRACE_TIME, event->clock);
	proto_number(bytes, FTRACE_TID, event->thread ? MAX(event->thread->tid, 0) : 0);
	nest.body = proto_begin(bytes, number);
	return nest;
}

static void end_event(struct bytes *bytes, struct nest nest)
{
	proto_end(bytes, nest.body);
	proto_end(bytes, nest.event);
}

static void add_native(struct exporter *exporter, struct bytes *bytes, const struct event *event,
		       const struct native *native)
{
	struct nest nest = begin_event(bytes, event, native->number);

	for (unsigned int i = 0; native->fields[i]; i++) {
		struct value value =
			field_value(event, fields_find(&event->kind->payload, native->fields[i]));

		if (value_is(value, TYPE_TEXT))
			add_text(exporter, bytes, i + 1, value_text(value));
		else if (value.type)
			proto_number(bytes, i + 1, value.number);
	}
	end_event(bytes, nest);
}

static void add_field(struct exporter *exporter, struct bytes *bytes, const struct event *event,
		      const struct field *field)
{
	struct value value = field_value(event, field);
	size_t begin = proto_begin(bytes, GENERIC_FIELD);
	FILE *spelling = scratch_begin(&exporter->spelling);

	add_string(exporter, bytes, FIELD_NAME, field->name);
	if (value_is(value, TYPE_TEXT)) {
		add_text(exporter, bytes, FIELD_TEXT, value_text(value));
	} else if (!value_is(value, TYPE_INTEGER)) {
		value_put(spelling, event, field, value);
		add_string(exporter, bytes, FIELD_TEXT, scratch_end(&exporter->spelling));
	} else if (value_spell(spelling, event, field, value)) {
		add_string(exporter, bytes, FIELD_TEXT, scratch_end(&exporter->spelling));
	} else {
		proto_number(bytes, value.type->is_signed ? FIELD_SIGNED : FIELD_UNSIGNED,
			     value.number);
	}
	proto_end(bytes, begin);
}

static void add_generic(struct exporter *exporter, struct bytes *bytes, const struct event *event)
{
	struct nest nest = begin_event(bytes, event, FTRACE_GENERIC);
	const struct kind *kind = event->kind;
	const struct field *field;

	add_string(exporter, bytes, GENERIC_NAME, kind->name);
	for_each_field(field, &kind->payload)
		if (field_is_telling(event, field))
			add_field(exporter, bytes, event, field);
	for_each_field(field, &kind->context)
		if (field != kind->tid && field_is_telling(event, field) &&
		    !fields_find(&kind->payload, field->name))
			add_field(exporter, bytes, event, field);
	end_event(bytes, nest);
}

/* The viewer takes "B|pid|name" and "E|pid|name" as a slice's ends, and "I" as an instant. */
static void add_slice(struct exporter *exporter, struct bytes *bytes, const struct event *event,
		      char phase, struct text name)
{
	struct nest nest = begin_event(bytes, event, FTRACE_PRINT);
	FILE *out = scratch_begin(&exporter->text);
	const struct thread *thread = event->thread;
	const char *end = name.bytes + name.length, *bar;

	fprintf(out, "%c|%d|", phase, thread ? thread->pid ?: MAX(thread->tid, 0) : 0);
	for (; (bar = memchr(name.bytes, '|', end - name.bytes)); name.bytes = bar + 1) {
		put_safe(out, name.bytes, bar - name.bytes);
		fputs("\\x7c", out);
	}
	put_safe(out, name.bytes, end - name.bytes);
	putc('\n', out);
	scratch_end(&exporter->text);
	proto_bytes(bytes, PRINT_TEXT, exporter->text.text, exporter->text.length);
	end_event(bytes, nest);
}

static void add_call(struct exporter *exporter, struct bytes *bytes, const struct event *event)
{
	bool entry = event->kind->role == ROLE_CALL_ENTRY;
	const struct call *call = entry ? &event->thread->call : event->call;
	struct nest nest;

	if (!exporter->knows_calls || call->compat || call->number < 0) {
		add_slice(exporter, bytes, event, entry ? 'B' : 'E',
			  (struct text){ call->name, strlen(call->name) });
		return;
	}
	nest = begin_event(bytes, event, entry ? FTRACE_ENTER : FTRACE_EXIT);
	proto_number(bytes, CALL_NUMBER, call->number);
	if (!entry)
		proto_number(bytes, CALL_RESULT, event_number(event, KEY(ret)));
	end_event(bytes, nest);
}

static const struct native *native_of(const struct exporter *exporter, const struct kind *kind)
{
	/* Threads' states come from sched_waking alone, so the next best thing stands in for it. */
	const char *name = kind->role == ROLE_WAKEUP && !exporter->has_waking ? "sched_waking" :
										kind->name;

	for (size_t i = 0; !kind->call && i < ARRAY_SIZE(natives); i++)
		if (!strcmp(natives[i].name, name))
			return &natives[i];
	return NULL;
}

static void add_record(struct exporter *exporter, struct bytes *bytes, const struct event *event)
{
	const struct native *native = native_of(exporter, event->kind);

	if (native) {
		add_native(exporter, bytes, event, native);
		return;
	}
	/* A slice has neither named arguments nor exact text, so the event itself goes too. */
	if (event->call || (event->kind->role == ROLE_CALL_ENTRY && has_tid(event)))
		add_call(exporter, bytes, event);
	else if (event->kind->role == ROLE_MARK)
		add_slice(exporter, bytes, event, 'I', event_text(event, KEY(text)));
	add_generic(exporter, bytes, event);
}

static void export_event(struct exporter *exporter, const struct event *event)
{
	struct bundle *bundle;

	if (event->type == EVENT_RECORD && is_state(event->kind)) {
		if (event->target)
			write_thread(exporter, event, event_number(event, KEY(ppid)));
		return;
	}
	if (event->cpu == NO_CPU || event->echo)
		return;
	bundle = table_get(&exporter->bundles, &event->cpu, sizeof(event->cpu), sizeof(*bundle));
	bundle->cpu = event->cpu;
	if (bundle->events.size >= BUNDLE_SIZE || (is_loss(event) && bundle->events.size))
		write_bundle(exporter, bundle);
	bundle->lost |= is_loss(event);
	if (event->type == EVENT_RECORD)
		add_record(exporter, &bundle->events, event);
}

static int write_trace(struct input *input, const char *path)
{
	const struct machine *machine = &input->sources->machine;
	static struct exporter exporter;
	const struct event *event;
	struct bundle **bundles;
	struct output output;

	output_open(&output, path, input);
	exporter.out = output.file;
	exporter.knows_calls = !fnmatch("@(x86_64|aarch64)", machine->architecture, FNM_EXTMATCH);
	exporter.has_waking = machine_records(machine, "sched_waking");
	write_system(&exporter, machine);
	while (!ferror(exporter.out) && (event = input_next(input)))
		export_event(&exporter, event);

	bundles = table_values(&exporter.bundles, NULL);
	for (struct bundle **bundle = bundles; *bundle; bundle++)
		write_bundle(&exporter, *bundle);
	free(bundles);
	input_close(input);
	return output_close(&output);
}

int export_perfetto(char *const paths[], const char *output)
{
	static struct input input;

	input_open(&input, paths, true);
	return write_trace(&input, output);
}
