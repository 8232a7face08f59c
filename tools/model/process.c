// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "abi/spoor_ioctl.h"
#include "tools/model/lifecycle.h"
#include "tools/model/process.h"
#include "tools/model/sched.h"
#include "tools/model/vpid.h"

static bool is_named(struct text text, const char *name)
{
	return text.length == strlen(name) && !memcmp(text.bytes, name, text.length);
}

/*
 * In a trace without a statement, the state has the ids of the recorder's PID namespace. Those are
 * the kernel's only if the second thread is kthreadd, which a state of the whole system must list.
 */
static bool state_has_other_ids(const struct event *event, int tid)
{
	struct machine *machine = event->machine;
	struct thread *init = threads_find(&machine->threads, 1);

	if (machine->stated)
		return false;
	if (tid == KTHREADD_TID)
		machine->in_namespace = !is_named(event_text(event, KEY(name)), "kthreadd");
	else if (tid > KTHREADD_TID && !machine->scoped && machine->threads.count <= 1)
		machine->in_namespace = true;
	if (machine->in_namespace && init && !init->last_seen)
		machine_end_thread(machine, init);
	return machine->in_namespace;
}

/* What events have said of a thread is more exact than the state, which has no one time. */
void process_state(struct event *event)
{
	struct machine *machine = event->machine;
	int tid = event_number(event, KEY(tid));
	const char *command = machine->command;
	struct thread *thread;
	bool is_command;

	if (tid <= 0 || state_has_other_ids(event, tid))
		return;
	machine->has_state = true;
	thread = threads_find(&machine->threads, tid) ?: threads_add(&machine->threads, tid);
	event->target = thread;
	thread->pid = event_number(event, KEY(pid));
	if (thread->last_seen)
		return;
	thread_set_name(thread, event_text(event, KEY(name)));
	thread->may_be_running = is_named(event_text(event, KEY(state)), "R");

	/* The recorder's command was noted before its exec, which the trace may not hold. */
	is_command = machine->scoped && *command && !strcmp(thread->name, "spoor") &&
		     (!machine->stated || tid == machine->command_pid);
	if (is_command) {
		thread_name_after(thread, (struct text){ command, strcspn(command, " ") });
		machine->command_pid = tid;
		return;
	}
	/* The state has only the threads that are in scope. */
	thread->followed = true;
	thread->followed_since = ALWAYS;
}

static enum sharing sharing_of(const struct event *event, const struct field *flags)
{
	if (!flags || field_number(event, flags->status) != SPOOR_READ_OK)
		return SHARING_UNKNOWN;
	return field_number(event, flags) & FLAG_CLONE_THREAD ? SHARING_PROCESS : SHARING_NONE;
}

static void find_process(struct thread *child, const struct thread *parent, enum sharing sharing)
{
	if (sharing == SHARING_NONE)
		child->pid = child->tid;
	else if (sharing == SHARING_PROCESS && parent && parent->pid)
		child->pid = parent->pid;
}

static void inherit_exclusion(struct table *excluded, const struct thread *parent, int pid)
{
	bool *earlier = table_find(excluded, &pid, sizeof(pid));
	const bool *with_children;

	if (earlier)
		table_remove(excluded, earlier);
	with_children = parent ? table_find(excluded, &parent->pid, sizeof(parent->pid)) : NULL;
	if (with_children && *with_children)
		*(bool *)table_get(excluded, &pid, sizeof(pid), sizeof(bool)) = true;
}

static void give_birth(struct event *event, enum key tid, enum key name, enum sharing sharing)
{
	struct machine *machine = event->machine;
	struct thread *child = threads_find(&machine->threads, event_number(event, tid));

	/* The id has been used before, by a thread whose end was not seen. */
	if (child && child->last_seen && !child->newborn && child != event->thread)
		machine_end_thread(machine, child);
	child = machine_named_thread(event, tid, name);
	event->target = child;
	if (!child || !child->tid)
		return;
	child->newborn = true;
	child->may_be_running = false;
	child->off_since = event->time;
	child->followed = true;
	child->followed_since = ALWAYS;
	find_process(child, event->thread, sharing);
	if (machine->excluded.count && child->pid == child->tid)
		inherit_exclusion(&machine->excluded, event->thread, child->pid);
	vpid_birth(event, child);
	/* A parent outside a cgroup can make its child inside it. */
	if (has_tid(event) && !machine->by_cgroup)
		machine_follow(machine, event->thread, event->time);
}

void process_new_task(struct event *event)
{
	give_birth(event, KEY(pid), KEY(comm),
		   sharing_of(event, event->kind->keyed[KEY(clone_flags)]));
}

void process_fork(struct event *event)
{
	const struct thread *parent = event->thread;
	bool in_call = parent && parent->call.name &&
		       parent->call.time >=
			       whole_since(&event->machine->coverage, parent->call.channel);

	give_birth(event, KEY(child_pid), KEY(child_comm),
		   in_call && !parent->call.entry->filter ? parent->clone : SHARING_UNKNOWN);
}

/* Without a path that tells the new name, the old one must go, unless something has replaced it. */
static void name_after_exec(const struct event *event, struct thread *thread, struct text path)
{
	const struct machine *machine = event->machine;

	if (event->kind->procname || thread_name_after(thread, path))
		return;
	if (whole_since(&machine->coverage, machine->renames) == NEVER)
		*thread->name = 0;
}

/* A thread that is not the leader takes the leader's id in the middle of its exec. */
static void take_over(const struct event *event, struct cpu *cpu, struct thread *leader,
		      struct thread *old)
{
	if (!is_in_exec_of(leader, old->tid))
		threads_swap_calls(leader, old);
	leader->exiting = false;
	if (old->followed)
		machine_follow(event->machine, leader, event->time);
	if (cpu->current == old)
		sched_replace(event, cpu, leader);
	event->machine->ending = old;
}

void process_exec(struct event *event, struct cpu *cpu)
{
	struct thread *thread = machine_thread(event, event_number(event, KEY(pid)));
	struct thread *old = machine_thread(event, event_number(event, KEY(old_pid)));

	if (!thread || !old || !thread->tid || !old->tid)
		return;
	if (old != thread)
		take_over(event, cpu, thread, old);
	event->thread = thread;
	thread->pid = thread->tid;
	name_after_exec(event, thread, event_text(event, KEY(filename)));
}

/*
 * Some kernels leave the pid out. A thread can rename another only by a write to /proc, and then
 * the old name is seldom its own.
 */
void process_rename(struct event *event)
{
	struct thread *thread = event->thread;

	if (event->kind->keyed[KEY(pid)]) {
		event->target = machine_named_thread(event, KEY(pid), KEY(newcomm));
		return;
	}
	if (!thread || thread->tid <= 0 ||
	    (thread->call.name && strstr(thread->call.name, "write")))
		return;
	if (*thread->name && thread->tid != event->machine->command_pid &&
	    !is_named(event_text(event, KEY(oldcomm)), thread->name))
		return;
	event->target = thread;
	thread_set_name(thread, event_text(event, KEY(newcomm)));
}

/* This comes a while after the end, when the id may be a new thread's. */
void process_free(const struct event *event)
{
	struct thread *thread = threads_find(&event->machine->threads,
					     event_number(event, KEY(pid)));

	if (thread && !thread->cpu && !thread->newborn)
		event->machine->ending = thread;
}

/* Only a move into the scope is recorded. Whatever was under way may have ended outside it. */
void process_attach(const struct event *event)
{
	struct machine *machine = event->machine;
	int pid = event_number(event, KEY(pid));
	struct thread **all;

	if (!machine->by_cgroup)
		return;
	all = threads_list(&machine->threads);
	for (struct thread **each = all; *each; each++) {
		struct thread *thread = *each;

		if (!thread->followed || (thread->tid != pid && thread->pid && thread->pid != pid))
			continue;
		thread->call.name = NULL;
		thread->wait.cause = WAIT_NONE;
		if (thread->tid == pid || thread->pid == pid)
			thread->followed_since = event->time;
	}
	free(all);
}

/* Other events follow a thread's last call, so it is forgotten only after many more have exited. */
static void begin_exit(struct machine *machine, struct thread *thread)
{
	int *oldest = &machine->exiting[machine->nr_exiting++ % MAX_EXITING];
	struct thread *old = threads_find(&machine->threads, *oldest);

	if (old && old->exiting && old != thread && !old->cpu)
		machine->ending = old;
	*oldest = thread->tid;
	thread->exiting = true;
}

void process_call_entry(const struct event *event)
{
	const struct kind *kind = event->kind;
	struct thread *thread = event->thread;

	vpid_call_entry(event);
	if (kind->call_role == CALL_FORK)
		thread->clone = SHARING_NONE;
	else if (kind->call_role == CALL_CLONE)
		thread->clone = sharing_of(event, kind->keyed[KEY(clone_flags)] ?:
							  kind->keyed[KEY(flags)]);
	else if (kind->call_role == CALL_EXEC && thread->pid && thread->pid != thread->tid)
		event->machine->executing = thread->tid;
	else if (kind->call_role == CALL_EXIT)
		begin_exit(event->machine, thread);
}

/* Without sched_process_exec, only the exit shows that a thread has taken its leader's id. */
void process_before_exit(const struct event *event, struct cpu *cpu)
{
	struct machine *machine = event->machine;
	struct thread *old = threads_find(&machine->threads, machine->executing);
	struct thread *thread = event->thread;

	if (event->kind->call_role == CALL_EXEC && old && old != thread &&
	    old->pid == thread->tid && old->call.name == event->kind->call &&
	    !event_number(event, KEY(ret)))
		take_over(event, cpu, thread, old);
}

static void end_exec(const struct event *event)
{
	const struct call *call = event->call;
	struct text path = { "", 0 };

	event->thread->pid = event->thread->tid;
	if (whole_since(&event->machine->coverage, event->machine->execs) != NEVER)
		return;
	if (call && !call->unsure && call->has_path && !call->path_cut)
		path = (struct text){ call->path, strlen(call->path) };
	name_after_exec(event, event->thread, path);
}

/* The result is an id in the caller's PID namespace, so it is used only where nothing else tells. */
static void end_clone(const struct event *event, int tid)
{
	struct machine *machine = event->machine;
	const struct thread *parent = event->thread;
	struct thread *child = threads_find(&machine->threads, tid);

	if (machine->forks || machine->in_namespace || !event->call || event->call->unsure ||
	    (child && child->pid))
		return;
	child = machine_thread(event, tid);
	find_process(child, parent, parent->clone);
	if (!*child->name && !machine->switches)
		memcpy(child->name, parent->name, sizeof(child->name));
}

void process_call_exit(const struct event *event)
{
	int64_t result = event_number(event, KEY(ret));
	enum call_role role = event->kind->call_role;

	vpid_call_exit(event);
	if (role == CALL_EXEC && !result)
		end_exec(event);
	else if ((role == CALL_CLONE || role == CALL_FORK) && result > 0 && result <= INT32_MAX)
		end_clone(event, result);
}
