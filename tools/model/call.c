// SPDX-License-Identifier: GPL-2.0
/*
 * A filter never parts an exit from its entry: it keeps both, or the entry alone. A hole can, and
 * one on any CPU will do, since the thread may have gone there and come back.
 */
#include <stdlib.h>

#include "abi/spoor_ioctl.h"
#include "tools/model/call.h"

static void take_path(struct call *call, const struct event *event)
{
	const struct field *field = event->kind->path;
	int status = field_number(event, field->status);
	struct text path = field_text(event, status == SPOOR_READ_EMPTY ? NULL : field);

	if (status == SPOOR_READ_NONE || status == SPOOR_READ_NULL ||
	    (status == SPOOR_READ_UNREADABLE && call->has_path))
		return;
	if (call->path_room <= path.length) {
		call->path_room = path.length + 64;
		call->path = xreallocarray(call->path, call->path_room, 1);
	}
	*(char *)mempcpy(call->path, path.bytes, path.length) = 0;
	call->has_path = true;
	call->path_cut = status == SPOOR_READ_CUT || status == SPOOR_READ_UNREADABLE;
}

static bool has_unread_text(const struct event *event)
{
	const struct field *field;

	for_each_field(field, &event->kind->payload)
		if (field->style == STYLE_TEXT &&
		    field_number(event, field->status) == SPOOR_READ_UNREADABLE)
			return true;
	return false;
}

/* The entry of a timed call is written at its exit, and says when the call began. */
static int64_t held_back_for(const struct event *entry)
{
	return entry->clock - MIN((uint64_t)event_number(entry, KEY(began)), entry->clock);
}

void call_enter(const struct event *event)
{
	const struct kind *kind = event->kind;
	struct call *call = &event->thread->call;

	call->name = kind->call;
	call->entry = kind->declared;
	call->time = event->time;
	call->date = event->date;
	call->held_back = kind->keyed[KEY(began)] ? held_back_for(event) : 0;
	call->channel = channel_of(event);
	call->cpu = event->cpu;
	call->tid = event->thread->tid;
	call->number = kind->call_number;
	call->fd = kind->fd ? field_number(event, kind->fd) : -1;
	call->selector = field_number(event, kind->selector);
	call->compat = kind->compat;
	call->has_path = false;
	call->unsure = false;
	if (kind->path)
		take_path(call, event);
	if (kind->declared->filter)
		call->unread = has_unread_text(event);
}

/* An exit repeats a text only if the entry could not read it, and then a filter may have waited. */
static bool entry_was_late(const struct call *call, const struct event *event)
{
	const struct field *field;

	if (!call->entry->filter || call->unread)
		return false;
	for_each_field(field, &event->kind->payload)
		if (field->status && field_number(event, field->status) != SPOOR_READ_NONE &&
		    table_find(&call->entry->texts, field->name, strlen(field->name)))
			return true;
	return false;
}

static bool was_seen_throughout(const struct event *event, const struct cpu *cpu, uint64_t channel)
{
	const struct coverage *coverage = &event->machine->coverage;
	const struct thread *thread = event->thread;

	if (thread->call.time >= whole_since(coverage, channel))
		return true;
	return thread->cpu == cpu && thread->call.time >= cpu->since &&
	       thread->call.time >= whole_on_cpu_since(coverage, channel, cpu->number);
}

static bool ends_call(const struct call *call, const struct kind *kind)
{
	/* A return from a signal handler leaves under no number at all. */
	return call->name == kind->call ||
	       (call->name && kind->call_role == CALL_UNKNOWN && strstr(call->name, "sigreturn"));
}

void call_exit(struct event *event, const struct cpu *cpu)
{
	struct call *call = &event->thread->call;
	uint64_t channel = channel_of(event);

	if (ends_call(call, event->kind)) {
		call->unsure = !was_seen_throughout(event, cpu, channel) ||
			       (call->channel != channel &&
				!was_seen_throughout(event, cpu, call->channel));
		if (call->unsure) {
			call->has_path = false;
			call->fd = -1;
		}
		if (event->kind->path)
			take_path(call, event);
		call->late = !call->held_back && entry_was_late(call, event);
		call->time -= call->held_back;
		call->date -= call->held_back;
		event->machine->ended_call = *call;
		if (call->unsure)
			event->machine->ended_call.file = NULL;
		event->call = &event->machine->ended_call;
	}
	call->name = NULL;
}

/* On s390x that return has lost the call's number. */
bool is_first_return(const struct event *event)
{
	enum call_role role = event->kind->call_role;

	if (role == CALL_UNKNOWN)
		return event_number(event, KEY(nr)) == -1 && !event_number(event, KEY(ret)) &&
		       !(event->thread && event->thread->call.name);
	return (role == CALL_CLONE || role == CALL_FORK) && !event_number(event, KEY(ret));
}

bool is_still_in_call(const struct machine *machine, const struct thread *thread)
{
	const struct call *call = &thread->call;
	const struct declared *exit;
	char *name;

	/* These end under another name, or in another thread. */
	if (!call->name || like(call->name, "@(*sigreturn|execve*)") || thread->exiting ||
	    !machine->stated)
		return false;
	name = xasprintf("%ssyscall_exit_%s", call->compat ? "compat_" : "", call->name);
	exit = table_find(&machine->declared, name, strlen(name));
	free(name);
	return exit && call->time >= whole_since(&machine->coverage, exit->unfiltered);
}
