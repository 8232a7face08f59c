// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "tools/model/call.h"
#include "tools/model/descriptors.h"
#include "tools/model/echo.h"
#include "tools/model/file_calls.h"
#include "tools/model/lifecycle.h"
#include "tools/model/process.h"
#include "tools/model/replay.h"
#include "tools/model/sched.h"
#include "tools/model/vpid.h"

static void tell_of_hole(const struct machine *machine, const struct stream_coverage *stream,
			 enum hole hole, int64_t from, int64_t to)
{
	if (hole && from <= to && machine->observer.hole)
		machine->observer.hole(machine->observer.data, stream, hole, from, to);
}

static void apply_change(struct machine *machine, struct coverage_change change)
{
	tell_of_hole(machine, change.stream, change.hole, change.hole_since, change.time);
	sched_check_coverage(machine, machine_cpu(machine, change.stream->cpu), change.time);
}

static void advance_coverage(struct machine *machine, int64_t time)
{
	struct coverage_change change;

	while (coverage_advance(&machine->coverage, time, &change))
		apply_change(machine, change);
}

/* Nothing says in advance which streams another tracer has. */
static struct stream_coverage *add_stream(const struct event *event, unsigned int channel, int cpu)
{
	struct coverage *coverage = &event->machine->coverage;
	struct stream_coverage *stream = coverage_stream(coverage, channel, cpu);
	int64_t since = event->trace->part->spoor ? event->time : ALWAYS;

	coverage_add_span(coverage, stream, since, NEVER);
	advance_coverage(event->machine, event->time);
	return stream;
}

/* A loss is told a little after it began, so the hole begins with the stream's latest record. */
static void begin_loss(struct machine *machine, struct stream_coverage *stream)
{
	if (stream && !stream->hole)
		apply_change(machine,
			     coverage_set_hole(&machine->coverage, stream, HOLE_LOSS,
					       MAX(stream->last_record, stream->whole_since)));
}

static void on_loss(const struct event *event, const struct cpu *cpu)
{
	const struct spoor_packet *packet = event->trace->packet;
	struct machine *machine = event->machine;

	/* The spans already leave out what was overwritten. */
	if (event->trace->part->spoor && event->type != EVENT_DROPPED)
		return;
	for (unsigned int i = 0; i < NR_CHANNELS; i++)
		if (!packet || i == channel_index(packet->stream_id))
			begin_loss(machine, coverage_find(&machine->coverage, i, cpu->number));
}

/* The drops that it tells of were over by its time. Any later ones will begin a hole of their own. */
void replay_empty_packet(struct machine *machine, const struct event *event)
{
	const struct spoor_packet *packet = event->trace->packet;
	struct stream_coverage *stream =
		coverage_find(&machine->coverage, channel_index(packet->stream_id), event->cpu);

	if (!stream || stream->hole != HOLE_LOSS || event->time <= stream->hole_since)
		return;
	advance_coverage(machine, event->time);
	if (stream->hole == HOLE_LOSS)
		apply_change(machine,
			     coverage_set_hole(&machine->coverage, stream, HOLE_NONE, event->time));
}

static void note_record(const struct event *event, const struct cpu *cpu)
{
	unsigned int channel = channel_index(event->kind->channel);
	struct machine *machine = event->machine;
	struct stream_coverage *stream = coverage_find(&machine->coverage, channel, cpu->number) ?:
						 add_stream(event, channel, cpu->number);

	stream->last_record = event->time;
	if (stream->hole == HOLE_LOSS)
		apply_change(machine,
			     coverage_set_hole(&machine->coverage, stream, HOLE_NONE, event->time));
}

/* Whatever on_record() acts on is essential, and so are block requests, which the report follows. */
static enum weight weigh(const struct kind *kind, const struct declared *declared)
{
	if (is_repeated(declared) || kind->call_role || kind->file_binding)
		return WEIGHT_ESSENTIAL;
	switch (kind->role) {
	case ROLE_CALL_ENTRY:
	case ROLE_CALL_EXIT:
		return WEIGHT_CALL;
	case ROLE_NONE:
	case ROLE_MARK:
	case ROLE_IRQ_ENTRY ... ROLE_SOFTIRQ_EXIT:
		return kind->any_task ? WEIGHT_SIGHTING : WEIGHT_IN_SCOPE;
	default:
		return WEIGHT_ESSENTIAL;
	}
}

bool replay_needs_past(struct machine *machine, struct trace *trace)
{
	const struct event_class *first = NULL;
	bool needed = false;

	for (size_t i = 0; i < trace->schema.nr_classes && !needed; i++) {
		const struct event_class *class = trace->schema.classes[i];
		struct kind *kind = kind_new(trace, class);

		if (!is_state(kind)) {
			first = first ?: class;
			/* One channel's context may name the threads of another. */
			needed = kind->call || class->channel != first->channel ||
				 !weigh(kind, declared_get(&machine->declared, kind->name));
		}
		kind_free(kind);
	}
	return needed;
}

static void bind_kind(struct machine *machine, struct kind *kind)
{
	const struct field *field;

	kind->declared = declared_get(&machine->declared, kind->name);
	if (machine->files.followed)
		file_calls_bind(kind);
	if (kind->tid)
		kind->weight = weigh(kind, kind->declared);
	for_each_field(field, &kind->payload)
		if (field->style == STYLE_TEXT)
			table_get(&kind->declared->texts, field->name, strlen(field->name), 0);
}

static void forget_quiet_threads(struct machine *machine)
{
	struct thread **all = threads_list(&machine->threads);

	for (struct thread **each = all; each < all + MAX_THREADS / 2; each++) {
		if ((*each)->cpu)
			continue;
		machine_end_thread(machine, *each);
		machine->nr_forgotten++;
	}
	free(all);
}

static struct thread *thread_by_id(const struct event *event, struct cpu *cpu)
{
	struct machine *machine = event->machine;
	int tid = field_number(event, event->kind->tid);
	struct thread *thread = cpu->current;

	if (!thread || thread->tid != tid)
		thread = threads_find(&machine->threads, tid);
	/* A thread that makes a call after its exit is a new one with the same id. */
	if (thread && thread->exiting && event->kind->call && !event->echo) {
		machine_end_thread(machine, thread);
		thread = NULL;
	}
	if (thread) {
		thread->last_seen = event->time;
		return thread;
	}
	/* Neither an echo of a thread's last switch nor an event within it brings the thread back. */
	if (tid > 0 && tid == cpu->dead.tid && (event->echo || event->kind->role == ROLE_NONE))
		return &cpu->dead;
	return tid > 0 && event->echo ? NULL : machine_thread(event, tid);
}

/* Under a scope, the thread that the latest switch put on is sure to be there only if it is followed. */
static struct thread *thread_by_switch(const struct event *event, struct cpu *cpu)
{
	const struct machine *machine = event->machine;
	const struct kind *kind = event->kind;
	struct thread *thread = cpu->switched ? cpu->current : NULL;

	if (thread && !switches_look_filtered(machine) &&
	    (is_in_scope(machine, thread) ||
	     (thread->tid && !kind->any_task && !machine->by_cgroup)))
		return thread;
	if (!kind->pid && !kind->procname)
		return NULL;
	cpu->anonymous.tid = NO_TID;
	cpu->anonymous.pid = 0;
	*cpu->anonymous.name = 0;
	return &cpu->anonymous;
}

static void find_thread(struct event *event, struct cpu *cpu)
{
	const struct kind *kind = event->kind;
	struct thread *thread = kind->tid ? thread_by_id(event, cpu) : thread_by_switch(event, cpu);

	event->thread = thread;
	if (!thread || thread == &cpu->dead)
		return;
	if (kind->pid)
		thread->pid = field_number(event, kind->pid);
	if (kind->procname)
		thread_set_name(thread, field_text(event, kind->procname));
	if (thread->tid == NO_TID)
		return;
	if (kind->pid_ns)
		vpid_context(event);
	thread->newborn = false;
	if (!kind->any_task && !thread->followed)
		machine_follow(event->machine, thread, event->time);
	if (thread != cpu->current && kind->role != ROLE_SWITCH && !event->echo)
		sched_sighting(event, cpu);
}

static void on_call_exit(struct event *event, struct cpu *cpu, bool has_thread)
{
	bool has_role = event->kind->call_role;

	event->first_return = has_role && is_first_return(event);
	if (!has_thread || event->first_return)
		return;
	if (has_role)
		process_before_exit(event, cpu);
	call_exit(event, cpu);
	if (has_role)
		process_call_exit(event);
}

static void on_record(struct event *event, struct cpu *cpu)
{
	bool has_thread = has_tid(event);

	switch (event->kind->role) {
	case ROLE_CALL_ENTRY:
		if (has_thread)
			call_enter(event);
		if (has_thread && event->kind->call_role)
			process_call_entry(event);
		break;
	case ROLE_CALL_EXIT:
		on_call_exit(event, cpu, has_thread);
		break;
	case ROLE_SWITCH:
		sched_switch(event, cpu);
		break;
	case ROLE_WAKEUP:
		sched_wakeup(event);
		break;
	case ROLE_NEW_TASK:
		process_new_task(event);
		break;
	case ROLE_FORK:
		process_fork(event);
		break;
	case ROLE_EXEC:
		process_exec(event, cpu);
		break;
	case ROLE_RENAME:
		process_rename(event);
		break;
	case ROLE_FREE:
		process_free(event);
		break;
	case ROLE_SAMPLE:
	case ROLE_WAIT:
		if (has_thread)
			thread_set_name(event->thread, event_text(event, KEY(comm)));
		break;
	case ROLE_CGROUP_ATTACH:
		process_attach(event);
		break;
	default:
		break;
	}
}

static void on_state(struct event *event)
{
	uint32_t device = event_number(event, KEY(dev));
	struct text name = event_text(event, KEY(name));
	char **known;

	if (event->kind->role == ROLE_STATE_THREAD)
		process_state(event);
	if (event->target && event->machine->files.followed)
		descriptors_state(event);
	if (event->kind->role != ROLE_STATE_DEVICE)
		return;
	known = table_get(&event->machine->devices, &device, sizeof(device), sizeof(*known));
	free(*known);
	*known = xstrndup(name.bytes, name.length);
}

void replay_event(struct machine *machine, struct event *event)
{
	struct cpu *cpu = machine_cpu(machine, event->cpu);
	struct kind *kind = event->kind;

	event->machine = machine;
	event->first_return = false;
	if (machine->ending)
		machine_end_thread(machine, machine->ending);
	machine->ending = NULL;
	if (machine->threads.count >= MAX_THREADS)
		forget_quiet_threads(machine);
	if (event->time >= machine->coverage.next_edge)
		advance_coverage(machine, event->time);

	if (event->type != EVENT_RECORD) {
		on_loss(event, cpu);
		return;
	}
	if (!kind->declared)
		bind_kind(machine, kind);
	if (is_state(kind)) {
		on_state(event);
		return;
	}
	note_record(event, cpu);
	if (machine->files.nr_listed)
		descriptors_take_listed(machine, event->time);
	event->echo = is_repeated(kind->declared) && is_echo(event, cpu);
	find_thread(event, cpu);
	if (event->echo)
		return;
	on_record(event, cpu);
	if (machine->files.followed)
		file_calls_follow(event);
}

static void tell_of_open_holes(const struct machine *machine, int64_t time)
{
	for (size_t i = 0; i < NR_CHANNELS; i++) {
		const struct channel_coverage *channel = &machine->coverage.channels[i];

		for (int cpu = 0; cpu < channel->nr_streams; cpu++) {
			const struct stream_coverage *stream = channel->streams[cpu];

			if (stream)
				tell_of_hole(machine, stream, stream->hole, stream->hole_since,
					     time);
		}
	}
}

void replay_until(struct machine *machine, int64_t time)
{
	advance_coverage(machine, time);
	sched_tell_of_open_runs(machine, time);
	tell_of_open_holes(machine, time);
}
