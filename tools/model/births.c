// SPDX-License-Identifier: GPL-2.0
/*
 * The scheduler's events tell of a child before it runs. Without them there is only the parent's
 * result, which may come after the child's first calls, and is an id in the parent's PID namespace.
 */
#include "tools/model/births.h"
#include "tools/model/descriptors.h"

void births_enter(const struct event *event, struct call *call)
{
	struct file_model *model = &event->machine->files;

	call->files.cloner = event->thread->tid;
	model->has_namespaces |= !!(call->files.arguments[0] & FLAG_CLONE_NEWPID);
	model->nr_cloning++;
	model->cloning += call->files.cloner;
}

void births_announce(const struct event *event)
{
	struct thread *parent = has_tid(event) ? event->thread : NULL, *child = event->target;
	const struct field *flags = event->kind->keyed[KEY(clone_flags)];
	struct machine *machine = event->machine;
	int64_t sharing = -1;

	if (!child || child->tid <= 0 || child == parent ||
	    (!flags && machine->files.births == BIRTHS_BY_NEW_TASK))
		return;
	if (flags)
		sharing = (uint32_t)field_number(event, flags);
	else if (parent && parent->call.name && parent->call.files.cloner &&
		 !parent->call.entry->filter &&
		 parent->call.time >= whole_since(&machine->coverage, parent->call.channel))
		sharing = parent->call.files.arguments[0];
	descriptors_inherit(machine, parent, child, sharing, event->time);
}

/* Among a command's descendants, a new thread is the child of the only one that is making any. */
void births_sight(const struct event *event)
{
	struct machine *machine = event->machine;
	struct file_model *model = &machine->files;
	struct thread *parent = threads_find(&machine->threads, model->cloning);

	if (model->births || model->nr_cloning != 1 || !parent || parent == event->thread ||
	    !machine->command_pid || descriptors_whole_since(machine) != ALWAYS ||
	    !model->sees_clones || model->has_namespaces || machine->in_namespace)
		return;
	descriptors_inherit(machine, parent, event->thread, parent->call.files.arguments[0],
			    event->time);
	descriptors_end_clone(machine, &parent->call);
}

static void take_result(const struct event *event, const struct call *call, struct thread *child)
{
	const struct fd_table *table = child->tables[TABLE_FILES];

	/* An older table is that of a thread whose end was not seen, or the id is of another namespace. */
	if (!table)
		descriptors_inherit(event->machine, event->thread, child, call->files.arguments[0],
				    event->time);
	else if (!table->loose && table->born < call->time)
		descriptors_inherit(event->machine, NULL, child, -1, event->time);
}

void births_leave(const struct event *event, const struct call *call, int result)
{
	struct machine *machine = event->machine;
	struct thread *child = threads_find(&machine->threads, result);

	if (!machine->files.births && !machine->in_namespace && call->files.cloner && child &&
	    child != event->thread && !child->exiting)
		take_result(event, call, child);
	descriptors_end_clone(machine, &event->thread->call);
}
