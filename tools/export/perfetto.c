// SPDX-License-Identifier: GPL-2.0
/*
 * A trace for Perfetto. The viewer pairs whatever entries and exits it is given, and has no way to
 * show a doubt. So every event is listed, but it draws only those that the model is sure of.
 */
#include <stdlib.h>

#include "tools/export/export.h"
#include "tools/export/perfetto_samples.h"
#include "tools/export/perfetto_sched.h"
#include "tools/model/call.h"
#include "tools/model/function_call.h"
#include "tools/model/interrupt.h"
#include "tools/model/output_file.h"

/* Version 47 of the viewer has names up to this number. */
#define LAST_KNOWN_CALL 456

struct held_interrupt {
	struct interrupt interrupt;
	struct native_event entry;
};

struct exporter {
	struct machine *machine;
	struct perfetto_writer writer;
	struct sample_writer samples;
	struct schedule schedule;
	struct table interrupts; /* struct held_interrupt, by CPU and level */
	int *parents;		 /* a pid, 0 or UNKNOWN_PARENT, by the tid of its child */
	bool knows_calls;	 /* the viewer has this architecture's names for them */
	bool has_switches, has_waking;
};

static uint64_t clock_of(const struct exporter *exporter, int64_t time)
{
	return time - exporter->machine->epoch_offset;
}

/*
 * The viewer cuts a write short at a mark, gives no length to a return from a signal handler, has
 * another name for newfstatat on arm64, and has none for uprobe and uretprobe.
 */
static bool is_native_call(const struct exporter *exporter, const struct call *call)
{
	static const char *const others[] = { "write", "rt_sigreturn", "newfstatat", "uprobe",
					      "uretprobe" };

	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		if (!strcmp(call->name, others[i]))
			return false;
	return exporter->knows_calls && !call->compat && call->number >= 0 &&
	       call->number <= LAST_KNOWN_CALL;
}

static void write_call_slice(struct exporter *exporter, struct stamp stamp, char phase,
			     const struct call *call)
{
	write_slice(&exporter->writer, stamp, phase, exporter->knows_calls ? "sys_" : "",
		    (struct text){ call->name, strlen(call->name) });
}

/* @exit is NULL for a call that is under way at the end. */
static void draw_call(struct exporter *exporter, const struct call *call, const struct event *exit)
{
	struct stamp stamp = { clock_of(exporter, call->time), call->cpu, call->tid };
	bool native = is_native_call(exporter, call);

	if (native)
		write_call_entry(&exporter->writer, stamp, call->number);
	else
		write_call_slice(exporter, stamp, 'B', call);
	if (!exit)
		return;
	stamp = (struct stamp){ exit->clock, exit->cpu, call->tid };
	if (native)
		write_call_exit(&exporter->writer, stamp, call->number,
				event_number(exit, KEY(ret)));
	else
		write_call_slice(exporter, stamp, 'E', call);
}

static void draw_function(struct exporter *exporter, const struct event *event)
{
	const char *prefix = left_by_tail_call(event) ? "the beginning of " : "";
	struct text name = { event->kind->function, strlen(event->kind->function) };
	struct stamp stamp = stamp_of(event);

	stamp.clock = clock_of(exporter, function_began(event));
	write_slice(&exporter->writer, stamp, 'B', prefix, name);
	stamp.clock = clock_of(exporter, function_ended(event));
	write_slice(&exporter->writer, stamp, 'E', prefix, name);
}

static void drop_interrupt(struct exporter *exporter, struct held_interrupt *held)
{
	if (held->entry.type)
		write_native_as_generic(&exporter->writer, &held->entry);
	held->entry.type = NULL;
}

static void export_interrupt(struct exporter *exporter, const struct event *event,
			     const struct native_event *copy)
{
	int key[] = { event->cpu, interrupt_level(event->kind) };
	struct held_interrupt *held = table_get(&exporter->interrupts, key, sizeof(key),
						sizeof(*held));

	if (!is_interrupt_exit(event->kind)) {
		drop_interrupt(exporter, held);
		*held = (struct held_interrupt){ interrupt_enter(event), *copy };
	} else if (held->entry.type && ends_interrupt(&held->interrupt, event)) {
		write_native(&exporter->writer, &held->entry);
		write_native(&exporter->writer, copy);
		held->entry.type = NULL;
	} else {
		drop_interrupt(exporter, held);
		write_native_as_generic(&exporter->writer, copy);
	}
}

/* Whether the viewer can be left to draw its own conclusions from an event that needs no pairing. */
static bool is_drawn(const struct event *event)
{
	switch (event->kind->role) {
	case ROLE_RENAME:
		return event->target;
	case ROLE_FREE:
		/* The slice of an exec ends on the thread that began it, whose id may be freed before. */
		return event_number(event, KEY(pid)) != event->machine->executing;
	case ROLE_NONE:
		/* A counter keeps its value until the next event. */
		return event->kind->declared->unfiltered && !event->machine->scoped;
	default:
		return false;
	}
}

/* Threads' states come from sched_waking alone, so the next best thing stands in for it. */
static bool makes_ready(const struct exporter *exporter, const struct event *event)
{
	const struct kind *kind = event->kind;

	if (kind->role == ROLE_NEW_TASK)
		return has_tid(event);
	return kind->role == ROLE_WAKEUP &&
	       (!exporter->has_waking || !strcmp(kind->name, "sched_waking"));
}

static void export_native(struct exporter *exporter, const struct event *event,
			  const struct native_type *type)
{
	bool is_scheduled = exporter->has_switches && event->target;
	enum role role = event->kind->role;
	struct native_event copy;

	native_copy(&copy, type, event);
	/* Some kernels leave the pid out, and the viewer would then rename the idle task. */
	if (role == ROLE_RENAME && event->target)
		native_set_number(&copy.fields[RENAME_PID], event->target->tid);

	if (is_interrupt(event->kind)) {
		export_interrupt(exporter, event, &copy);
	} else if (is_scheduled && role == ROLE_SWITCH) {
		schedule_switch(&exporter->schedule, event, &copy);
	} else if (is_scheduled && event->target->tid && makes_ready(exporter, event)) {
		if (role == ROLE_WAKEUP)
			copy.type = native_type("sched_waking");
		schedule_wakeup(&exporter->schedule, event, &copy);
	} else if (is_drawn(event)) {
		write_native(&exporter->writer, &copy);
	} else {
		write_native_as_generic(&exporter->writer, &copy);
	}
}

static int *parent_of(const struct exporter *exporter, int tid)
{
	return &exporter->parents[(unsigned int)tid < PID_LIMIT ? tid : 0];
}

/* The viewer takes a process whose parent changes for a new one, so the first parent stays. */
static void note_parent(struct exporter *exporter, const struct event *event)
{
	enum role role = event->kind->role;
	int *parent = parent_of(exporter, event->target ? event->target->tid : 0);

	if (role == ROLE_FORK || role == ROLE_NEW_TASK)
		*parent = has_tid(event) && event->thread->pid ? event->thread->pid :
								 UNKNOWN_PARENT;
	else if (role == ROLE_STATE_THREAD && !*parent)
		*parent = event_number(event, KEY(ppid));
}

static void export_record(struct exporter *exporter, const struct event *event)
{
	const struct kind *kind = event->kind;
	const struct native_type *type = kind->call ? NULL : native_type(kind->name);
	const struct call *call = event->call;

	if (type) {
		export_native(exporter, event, type);
		if (has_stack(kind))
			write_stack(&exporter->writer, event);
		return;
	}
	if (kind->role == ROLE_SAMPLE) {
		write_sample(&exporter->samples, exporter->writer.out, event, stamp_of(event).tid);
		return;
	}
	/* A slice has neither named arguments nor exact text, so the event itself goes too. */
	if (call && !call->unsure && !call->late)
		draw_call(exporter, call, event);
	else if (kind->function_event == FUNCTION_RETURN && has_tid(event))
		draw_function(exporter, event);
	else if (kind->role == ROLE_MARK)
		write_slice(&exporter->writer, stamp_of(event), 'I', "",
			    event_text(event, KEY(text)));
	write_generic(&exporter->writer, event);
}

static void export_event(struct exporter *exporter, const struct event *event)
{
	warn_if_missing(event);
	if (event->type != EVENT_RECORD) {
		if (event->cpu != NO_CPU && (is_loss(event) || event->type == EVENT_MISSING))
			write_loss(&exporter->writer, event->cpu);
		return;
	}
	if (event->echo)
		return;
	note_parent(exporter, event);
	if (!is_state(event->kind) && event->cpu != NO_CPU)
		export_record(exporter, event);
}

/* The process tree cannot name a thread without placing it in a process. */
static void name_by_rename(struct exporter *exporter, const struct thread *thread, uint64_t clock)
{
	struct native_event rename = { native_type("task_rename"), { clock, 0, thread->tid } };

	native_set_number(&rename.fields[RENAME_PID], thread->tid);
	native_set_text(&rename.fields[RENAME_OLDCOMM], thread->name);
	native_set_text(&rename.fields[RENAME_NEWCOMM], thread->name);
	write_native(&exporter->writer, &rename);
}

/*
 * The viewer keeps one name for a thread, so it gets the last. That is dated just after the thread's
 * last event, because a later thread may have the same id.
 */
static void describe_thread(struct exporter *exporter, const struct thread *thread)
{
	uint64_t clock = clock_of(exporter, thread->last_seen ?: exporter->schedule.begin) + 1;

	if (thread->pid)
		write_thread(&exporter->writer, clock, thread, *parent_of(exporter, thread->tid));
	else if (*thread->name)
		name_by_rename(exporter, thread, clock);
}

static void on_run(void *data, const struct run *run)
{
	struct exporter *exporter = data;

	if (exporter->has_switches)
		schedule_run(&exporter->schedule, run);
}

static void on_thread_end(void *data, struct thread *thread)
{
	struct exporter *exporter = data;

	schedule_end_thread(&exporter->schedule, thread, false);
	describe_thread(exporter, thread);
}

static void finish(struct exporter *exporter, int64_t time)
{
	struct held_interrupt **interrupts = table_values(&exporter->interrupts, NULL);
	struct thread **threads = threads_list(&exporter->machine->threads);

	replay_until(exporter->machine, time);
	for (struct thread **each = threads; *each; each++) {
		if (is_still_in_call(exporter->machine, *each) && (*each)->call.time < time)
			draw_call(exporter, &(*each)->call, NULL);
		schedule_end_thread(&exporter->schedule, *each, true);
		describe_thread(exporter, *each);
	}
	if (exporter->has_switches)
		schedule_finish(&exporter->schedule);
	for (struct held_interrupt **each = interrupts; *each; each++)
		drop_interrupt(exporter, *each);
	writer_finish(&exporter->writer);
	free(interrupts);
	free(threads);
}

/* A trace that does not state its filters has to be read to its end to find them. */
static bool find_all_switches(const struct machine *machine, char *const paths[])
{
	static struct input trial;

	if (machine->stated || !machine->switches)
		return machine->switches;
	input_open(&trial, paths, true);
	while (input_next(&trial))
		;
	input_close(&trial);
	return has_all_switches(&trial.sources->machine);
}

static void write_trace(struct exporter *exporter, struct input *input)
{
	struct machine *machine = exporter->machine;
	int64_t last = input->begin;
	const struct event *event;

	machine->observer =
		(struct observer){ .run = on_run, .thread_end = on_thread_end, .data = exporter };
	write_system(&exporter->writer, machine);
	while (!ferror(exporter->writer.out) && (event = input_next(input))) {
		if (event->type == EVENT_RECORD && !event->echo && !is_state(event->kind))
			last = event->time;
		export_event(exporter, event);
	}
	/* Without a statement, only the last event shows that the trace had not yet stopped. */
	finish(exporter, machine->stated ? input->end : MIN(last, input->end));
	input_close(input);
}

int export_perfetto(const struct export_request *request)
{
	static struct exporter exporter;
	static struct input input;
	struct machine *machine;
	struct output_file output;

	input_open(&input, request->paths, true);
	input_stop_at_cut(&input);
	machine = &input.sources->machine;
	exporter.machine = machine;
	exporter.knows_calls = like(machine->architecture, "@(x86_64|aarch64)");
	exporter.has_switches = find_all_switches(machine, request->paths);
	exporter.parents = xcalloc(PID_LIMIT, sizeof(*exporter.parents));
	exporter.has_waking = machine_records(machine, "sched_waking");
	exporter.schedule = (struct schedule){ &exporter.writer, machine, input.begin, input.end };

	output_open(&output, request->output, &input);
	exporter.writer.out = output.file;
	write_trace(&exporter, &input);
	return output_close(&output);
}
